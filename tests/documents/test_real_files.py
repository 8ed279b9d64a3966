"""Tests on real court files, with pdfium's raw text as the reference."""

import re
from collections import Counter

import pypdfium2
import pytest

from peshkar.documents import ErrorCode, UnreadableError, annotate_file, preprocess_document
from peshkar.documents.paragraphs import find_paragraph_starts
from peshkar.text.whitespace import normalise_whitespace
from tests.documents.builders import needs_tesseract
from tests.support.corpora import DATA, needs_data

pytestmark = needs_data

JUDGMENT_DIRECTORY = DATA / "judgments"
ENGLISH_PATHS = [
    path
    for path in sorted(JUDGMENT_DIRECTORY.glob("*/*"))
    if not re.search("hindi|image_only", path.name)
]
BOILERPLATE_PATTERN = re.compile(
    r"Page \d+ of \d+|Digitally [Ss]igned|Signature Not Verified|Indian Kanoon|downloaded from"
    r"|\d\d:\d\d:\d\d (IST|\+0530)|Skip to main|\ufffe"
)
STAMP_PATTERN = re.compile(r"Digitally|Date: 0\.0\.0|Date:$|Page 0 of 0|:KER:|mhc\.tn")


@pytest.mark.parametrize("path", ENGLISH_PATHS, ids=lambda path: path.name[:40])
def test_clean_text_of_real_file_has_no_boilerplate(path):
    assert not BOILERPLATE_PATTERN.search(
        preprocess_document(path.read_bytes(), path.name).clean_text
    )


@pytest.mark.parametrize(
    "path",
    [path for path in ENGLISH_PATHS if path.suffix == ".pdf"],
    ids=lambda path: path.name[:40],
)
def test_clean_text_of_real_pdf_has_every_body_word(path):
    raw = "\n".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path))
    lines = [re.sub(r"\d+", "0", normalise_whitespace(line)) for line in raw.split("\n")]
    body = " ".join(
        line
        for line, count in Counter(lines).items()
        if count == 1 and not STAMP_PATTERN.search(line)
    )
    signers = set(re.findall(r"\b([A-Z]{4,}) \1\b", raw))
    assert (
        set(count_words(body) - count_words(preprocess_document(path.read_bytes()).text)) <= signers
    )


def count_words(text):
    return Counter(re.findall("[A-Za-z]{3,}", text))


def test_paragraph_numbers_after_headings_are_found():
    preprocessed = preprocess_document((JUDGMENT_DIRECTORY / "pdf" / "sc__816.pdf").read_bytes())
    starts = find_paragraph_starts(preprocessed.clean_text, preprocessed.footnote_spans)
    assert [start.label for start in starts if "." not in start.label] == [*map(str, range(1, 173))]


def test_hindi_pdf_raises_not_english():
    [path] = JUDGMENT_DIRECTORY.glob("pdf/hindi*")
    with pytest.raises(UnreadableError, match="Devanagari") as exc_info:
        preprocess_document(path.read_bytes())
    assert exc_info.value.cause is ErrorCode.NOT_ENGLISH


@needs_tesseract
def test_scanned_pdf_yields_85_percent_of_original_entities(annotator):
    original, scanned = (
        annotate_file(annotator, JUDGMENT_DIRECTORY / "pdf" / f"sc__29{suffix}.pdf")
        for suffix in ("", "_image_only")
    )
    expected, actual = (
        Counter((entity.label, normalise_whitespace(entity.text)) for entity in document.entities)
        for document in (original, scanned)
    )
    assert scanned.ocr_pages == (1, 2, 3, 4, 5, 6)
    assert (expected & actual).total() >= 0.85 * expected.total()
