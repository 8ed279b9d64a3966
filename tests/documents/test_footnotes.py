import pytest
from docx.oxml.ns import nsdecls

from peshkar.documents import preprocess_document
from peshkar.text.footnotes import find_footnote_links
from peshkar.text.whitespace import normalise_whitespace
from tests.documents.builders import draw_text, make_docx, make_pdf, make_run

BODY = "1. We follow Rane v. State of Goa{}, and apply the Limitation Act{} to the appeal."
CITATION, REMARK = "(1997) 16 SCC 721", "As it then stood."


def make_docx_with_footnotes():
    reference = '</w:t><w:footnoteReference w:id="{}"/><w:t xml:space="preserve">'
    notes = "".join(
        f'<w:footnote w:id="{index}"><w:p>{make_run(text)}</w:p></w:footnote>'
        for index, text in enumerate((CITATION, REMARK))
    )
    part = (
        "footnotes.xml",
        "text/xml",
        f"<w:footnotes {nsdecls('w')}>{notes}</w:footnotes>".encode(),
    )
    return make_docx(f"<w:p>{make_run(BODY.format(*map(reference.format, (0, 1))))}</w:p>", [part])


def make_html(marker, note):
    notes = note.format(1, CITATION) + note.format(2, REMARK)
    return (
        f"<html><p>{BODY.format(marker.format(1), marker.format(2))}</p><ol>{notes}</ol>".encode()
    )


CONTENTS = {
    "pdf": make_pdf([[BODY.format("^{1}", "^{2}"), f"^{{1}} {CITATION}", f"^{{2}} {REMARK}"]]),
    "docx": make_docx_with_footnotes(),
    "html": make_html("\n<sup>{}</sup>", "<p><sup>{}</sup> {}</p>"),
    "html from Word": make_html(
        '<a href="#_ftn{0}">[{0}]</a>', '<p><a href="#_ftnref{0}">[{0}]</a> {1}</p>'
    ),
    "html list": make_html('<sup><a href="#n{0}">{0}</a></sup>', '<li id="n{}">{}</li>'),
    "text": f"{BODY.format(1, 2)}\n\n1 {CITATION}\n2 {REMARK}".encode(),
    "text with brackets": f"{BODY.format('[1]', '[2]')}\n\n[1] {CITATION}\n[2] {REMARK}".encode(),
}


@pytest.mark.parametrize("format_name", CONTENTS)
def test_footnotes_are_linked_to_their_markers(format_name):
    preprocessed = preprocess_document(CONTENTS[format_name])
    text, clean_text = preprocessed.text, preprocessed.clean_text
    assert normalise_whitespace(clean_text) == f"{BODY.format('¹', '')} ¹ {CITATION} ² {REMARK}"
    [link] = find_footnote_links(clean_text)
    assert clean_text[: link.marker[0]].endswith("Goa")
    assert clean_text[slice(*link.footnote)] == CITATION
    for footnote, number, word, content in zip(
        preprocessed.footnotes, (1, 2), ("Goa", "Act"), (CITATION, REMARK), strict=True
    ):
        [span] = footnote.spans
        assert footnote.number == number
        assert text[: footnote.marker.start].rstrip("[").endswith(word)
        assert text[span.start : span.end].endswith(content)


FIRST_PAGE = [
    "1. The appeal is under the Limitation Act{}. The petitioner holds a",
    "licence to run a fair price shop, and the Collector has cancelled the",
]
SECOND_PAGE = [
    "licence without any notice to him or to the other dealers of the place.",
    "2. We have heard the parties at length, and the appeal is allowed.",
]
FOOTNOTE_PARTS = "The Act applies to every suit that is brought in", "any civil court of the State."


def draw_small_print(line):
    return draw_text(0, 0, line, "0.75 0 0 0.75 60 100 cm")


@pytest.mark.parametrize(
    "content",
    [
        make_pdf(
            [
                [
                    FIRST_PAGE[0].format("^{1}"),
                    FIRST_PAGE[1],
                    draw_small_print(f"^{{1}} {FOOTNOTE_PARTS[0]}"),
                ],
                [*SECOND_PAGE, draw_small_print(FOOTNOTE_PARTS[1])],
            ]
        ),
        "{}\n\n1 {}\f{}\n\n{}".format(
            "\n".join(FIRST_PAGE).format(1),
            FOOTNOTE_PARTS[0],
            "\n".join(SECOND_PAGE),
            FOOTNOTE_PARTS[1],
        ),
    ],
    ids=["pdf", "text"],
)
def test_footnote_that_runs_on_to_next_page_stays_one_footnote(content):
    preprocessed = preprocess_document(content)
    [footnote] = preprocessed.footnotes
    assert len(footnote.spans) == 2
    assert normalise_whitespace(preprocessed.clean_text) == " ".join(
        [*FIRST_PAGE, SECOND_PAGE[0], "¹", *FOOTNOTE_PARTS, SECOND_PAGE[1]]
    ).format("")
