import io
import random
import zipfile

import docx
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from peshkar.annotations import MAX_DOCUMENT_CHARACTERS
from peshkar.documents import ErrorCode, UnreadableError, preprocess_document
from peshkar.documents.limits import MAX_DOCX_BYTES
from peshkar.documents.parser_pool import ParserProcessPool
from peshkar.text.whitespace import normalise_whitespace
from tests.documents.builders import (
    HINDI,
    JUDGMENT,
    install_fake_tesseract,
    make_encrypted_pdf,
    make_pdf,
    make_scanned_image,
    needs_tesseract,
    serialise_docx,
    wrap_into_pages,
)

PAGES = wrap_into_pages()
FRENCH = "La cour rejette le pourvoi et condamne les demandeurs aux dépens de cette instance. " * 5
GARBLED_PAGES = [
    [line.translate({code: code - 29 for code in range(97, 123)}) for line in page]
    for page in PAGES
]


def test_docx_text_includes_numbers_notes_and_accepted_changes():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "2024:DHC:9041"
    document.add_table(1, 1).cell(0, 0).text = "IN THE HIGH COURT"
    first = document.add_paragraph("The appeal is under the Act, 1961", "List Number")
    for xml in (
        '<w:r {}><w:footnoteReference w:id="7"/></w:r>',
        "<w:del {}><w:r><w:delText> and is bad</w:delText></w:r></w:del>",
        "<w:ins {}><w:r><w:t>, and is late.</w:t></w:r></w:ins>",
    ):
        first._p.append(parse_xml(xml.format(nsdecls("w"))))
    document.add_paragraph("It is dismissed.", "List Number")
    notes = f'<w:footnotes {nsdecls("w")}><w:footnote w:id="7"><w:p><w:r><w:t>As amended.</w:t>'
    notes += "</w:r></w:p></w:footnote></w:footnotes>"
    part = Part(PackURI("/word/footnotes.xml"), "text/xml", notes.encode(), document.part.package)
    document.part.relate_to(part, docx.opc.constants.RELATIONSHIP_TYPE.FOOTNOTES)
    preprocessed = preprocess_document(serialise_docx(document))
    assert normalise_whitespace(preprocessed.text) == (
        "IN THE HIGH COURT 1. The appeal is under the Act, 1961, and is late. ¹ As amended. "
        "2. It is dismissed."
    )
    assert preprocessed.metadata == {"neutral_citation": "2024:DHC:9041"}


@pytest.mark.parametrize("container", ['div class="judgments"', "main", "form"])
def test_html_text_excludes_navigation(container):
    page = f"""<!DOCTYPE html><title>Search</title><header><h1>Law</h1><nav>Login</nav></header>
        <{container}><div class="covers">[Cites 4]</div><script>track()</script>
        <h2>A &amp; B vs C</h2><ol start="4"><li>Section <a href="/1">302</a> of the Code,
        1860<sup>2</sup> applies.<li><p>It is café law.</ol></{container.split()[0]}>
        <aside>Top tags</aside><footer>About</footer>"""
    assert normalise_whitespace(preprocess_document(page.encode("cp1252")).text) == (
        "A & B vs C 4. Section 302 of the Code, 1860 applies. 5. It is café law."
    )


def test_pdf_hyphen_at_line_end_is_preserved():
    assert (
        "sub-section"
        in preprocess_document(
            make_pdf([["The order is under sub-", "section 2 of the Act."]])
        ).text
    )


def test_english_text_with_long_hindi_quotation_is_accepted():
    text = JUDGMENT.replace("\n7. We", f"“{HINDI * 25}”\n7. We")
    assert preprocess_document(text.encode()).clean_text == text


def make_zip(name, size=1):
    with zipfile.ZipFile(
        file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        archive.writestr(name, bytes(size))
    return file.getvalue()


FAILURES = {
    "empty.txt": (bytes, ErrorCode.EMPTY, "empty"),
    "blank.txt": (lambda: b"\xef\xbb\xbf \r\n\f", ErrorCode.EMPTY, "empty"),
    "blank.pdf": (lambda: make_pdf([[]]), ErrorCode.EMPTY, "empty"),
    "locked.pdf": (make_encrypted_pdf, ErrorCode.ENCRYPTED, "password"),
    "locked.docx": (
        lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"),
        ErrorCode.ENCRYPTED,
        "password",
    ),
    "cut.pdf": (lambda: make_pdf(PAGES)[:3000], ErrorCode.CORRUPT, "corrupt"),
    "noise.pdf": (lambda: b"%PDF-1.4 and no more", ErrorCode.CORRUPT, "corrupt"),
    "404.pdf": (lambda: b"<html>The page was not found</html>", ErrorCode.CORRUPT, "download"),
    "cut.docx": (lambda: serialise_docx(docx.Document())[:9000], ErrorCode.CORRUPT, "corrupt"),
    "cut.txt": (lambda: "It is “bad”".encode()[:-1], ErrorCode.CORRUPT, "UTF-8"),
    "bomb.docx": (
        lambda: make_zip("word/a.xml", MAX_DOCX_BYTES + 1),
        ErrorCode.TOO_LARGE,
        "128 MiB",
    ),
    "long.txt": (lambda: b"a" * (MAX_DOCUMENT_CHARACTERS + 1), ErrorCode.TOO_LARGE, "20,000,000"),
    "sheet.xlsx": (lambda: make_zip("xl/a.xml"), ErrorCode.UNKNOWN_FORMAT, "not a DOCX"),
    "old.doc": (lambda: b"\xd0\xcf\x11\xe0\xa1\xb1", ErrorCode.UNKNOWN_FORMAT, "Word 97"),
    "noise": (lambda: random.Random(1).randbytes(3000), ErrorCode.UNKNOWN_FORMAT, "unknown format"),
    "meta.json": (lambda: b'{"title": "the appeal"}', ErrorCode.UNKNOWN_FORMAT, ".json"),
    "hindi.txt": ((HINDI * 9).encode, ErrorCode.NOT_ENGLISH, "Devanagari"),
    "french.txt": (FRENCH.encode, ErrorCode.NOT_ENGLISH, "not in English"),
    "shifted.pdf": (lambda: make_pdf(GARBLED_PAGES), ErrorCode.INVALID_TEXT_LAYER, "text layer"),
    "unmapped.txt": (
        lambda: b"(cid:12)(cid:7) (cid:3) " * 50,
        ErrorCode.INVALID_TEXT_LAYER,
        "text layer",
    ),
}


@pytest.mark.parametrize("name", FAILURES)
def test_unreadable_file_raises_with_its_error_code(name):
    make_content, expected_code, expected_message = FAILURES[name]
    with pytest.raises(UnreadableError, match=expected_message) as exc_info:
        preprocess_document(make_content(), name)
    assert exc_info.value.cause is expected_code


def make_partly_scanned_pdf():
    return make_pdf([PAGES[0], ["Page 2 of 4"], *PAGES[2:]], {1: make_scanned_image(PAGES[1])})


@needs_tesseract
def test_scanned_page_is_recognised_and_listed_in_ocr_pages():
    preprocessed = preprocess_document(make_partly_scanned_pdf())
    assert preprocessed.ocr_pages == (2,)
    assert normalise_whitespace(PAGES[1][3]) in normalise_whitespace(preprocessed.text)


def test_scanned_page_without_tesseract_raises_needs_ocr(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UnreadableError, match=r"page 2 .* install Tesseract") as exc_info:
        preprocess_document(make_partly_scanned_pdf())
    assert exc_info.value.cause is ErrorCode.NEEDS_OCR


def test_short_page_with_watermark_is_not_treated_as_scan(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    watermark = make_scanned_image(["COPY"])
    assert (
        preprocess_document(
            make_pdf([PAGES[1], ["Dismissed."]], {0: watermark, 1: watermark})
        ).ocr_pages
        == ()
    )


@pytest.mark.parametrize(
    ("script", "timeout_seconds", "expected_code"),
    [("kill -SEGV $PPID", 120, ErrorCode.CRASHED), ("sleep 300", 3, ErrorCode.TIMEOUT)],
)
def test_parser_pool_recovers_after_crash_or_timeout(
    monkeypatch, tmp_path, script, timeout_seconds, expected_code
):
    monkeypatch.setenv("PATH", install_fake_tesseract(tmp_path, script))
    with ParserProcessPool(timeout_seconds=timeout_seconds) as pool:
        with pytest.raises(UnreadableError) as exc_info:
            pool.preprocess_document(make_partly_scanned_pdf(), "bad.pdf")
        assert exc_info.value.cause is expected_code
        assert pool.preprocess_document(JUDGMENT, "good.txt").clean_text == JUDGMENT
