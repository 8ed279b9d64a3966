from dataclasses import astuple

import pytest

from peshkar.documents import (
    ErrorCode,
    UnreadableError,
    annotate_file,
    annotate_preprocessed,
    preprocess_document,
)
from peshkar.export.sentence_text import get_visible_text
from peshkar.text.whitespace import normalise_whitespace
from tests.documents.builders import JUDGMENT, make_pdf, wrap_into_pages
from tests.documents.test_boilerplate import PAGE_ENCODERS, PAGES_WITH_FOOTNOTES, add_boilerplate

NON_ASCII_JUDGMENT = JUDGMENT.replace("last seen,", "“last seen” –").replace(
    "counsel for", "counsel’s"
)


def get_annotations_without_offsets(document):
    return [
        (
            normalise_whitespace(sentence.text),
            sentence.role,
            sentence.confidence,
            sentence.paragraph,
            [astuple(entity)[2::2] for entity in sentence.entities],
        )
        for sentence in document.sentences
    ]


def assert_valid_offsets(document):
    """Assert that spans are sorted, match the text, and cover all of it except boilerplate."""
    uncovered, previous_end = list(document.text.replace("\ufeff", " ")), 0
    for sentence in document.sentences:
        assert previous_end <= sentence.start < sentence.end
        previous_end = sentence.end
        for span in (sentence, *sentence.entities):
            assert sentence.start <= span.start < span.end <= sentence.end
            assert document.text[span.start : span.end] == span.text
    for span in (*document.sentences, *document.omitted):
        uncovered[span.start : span.end] = " " * (span.end - span.start)
    assert not "".join(uncovered).strip()


@pytest.mark.parametrize(
    ("encoding", "line_ending"),
    [("utf-8-sig", "\n"), ("utf-16", "\r\n"), ("cp1252", "\n"), ("utf-8", "\r\n"), ("utf-8", "\r")],
)
def test_annotations_are_independent_of_encoding_and_line_ending(
    annotator, tmp_path, encoding, line_ending
):
    (tmp_path / "a.txt").write_text(NON_ASCII_JUDGMENT, encoding, newline=line_ending)
    document = annotate_file(annotator, tmp_path / "a.txt")
    assert document.text == NON_ASCII_JUDGMENT.replace("\n", line_ending)
    assert get_annotations_without_offsets(document) == get_annotations_without_offsets(
        annotate_preprocessed(annotator, preprocess_document(NON_ASCII_JUDGMENT))
    )
    assert_valid_offsets(document)


def test_plain_text_offsets_refer_to_source_and_list_boilerplate(annotator):
    text = "\n".join(add_boilerplate("page of")).replace("\n", "\r\n")
    document = annotate_preprocessed(annotator, preprocess_document(text.encode()))
    assert document.text == text
    assert_valid_offsets(document)
    assert [text[span.start : span.end] for span in document.omitted] == [
        f"CRA 4172/2022 Page {page} of 4" for page in (1, 2, 3, 4)
    ]
    assert any(sentence.omitted for sentence in document.sentences)
    assert normalise_whitespace(
        " ".join(map(get_visible_text, document.sentences))
    ) == normalise_whitespace(JUDGMENT)
    outcome, judge = document.record.outcome, document.record.case.bench[0]
    assert "allowed" in text[outcome.start : outcome.end]
    assert "KALSEKAR" in text[judge.start : judge.end]


@pytest.mark.parametrize("encoder_name", PAGE_ENCODERS)
def test_sentences_have_page_and_paragraph_numbers(annotator, encoder_name):
    document = annotate_preprocessed(
        annotator,
        preprocess_document(PAGE_ENCODERS[encoder_name](add_boilerplate("bare number below"))),
    )
    assert_valid_offsets(document)
    pages = [" ".join(page) for page in wrap_into_pages()]
    for prefix, paragraph in [("IN THE HIGH", None), ("He further", "3"), ("9. The appeal", "9")]:
        [sentence] = [
            sentence
            for sentence in document.sentences
            if normalise_whitespace(sentence.text).startswith(prefix)
        ]
        assert sentence.paragraph == paragraph
        assert prefix in pages[sentence.page - 1]


def test_quoted_and_list_numbers_do_not_start_paragraphs(annotator):
    quoted = "\n“25. The rule is an old one.\n26. It admits of no exception in such cases.”\n"
    listed = "\n1. The rod was not sealed.\n2. The watchman was not believed.\n"
    text = JUDGMENT.replace("\n7. We", f"{quoted}\n7. We").replace("\n8. We", f"{listed}\n8. We")
    sentences = annotate_preprocessed(annotator, preprocess_document(text)).sentences
    assert [sentence.paragraph for sentence in sentences if "admits of" in sentence.text] == ["6"]
    assert [sentence.paragraph for sentence in sentences if "not believed" in sentence.text] == [
        "7"
    ]


def test_form_rows_do_not_start_paragraphs(annotator):
    form = "".join(f"\n{row}. Name of the unit and its address" for row in range(1, 25))
    document = annotate_preprocessed(
        annotator, preprocess_document(JUDGMENT.replace("\n4. Per", f"{form}\n\n4. Per"))
    )
    assert [
        sentence.paragraph for sentence in document.sentences if "is allowed" in sentence.text
    ] == ["9"]


def test_pdf_sentence_is_not_split_by_page_break_or_footnotes(annotator):
    document = annotate_preprocessed(annotator, preprocess_document(make_pdf(PAGES_WITH_FOOTNOTES)))
    assert_valid_offsets(document)
    pages = {normalise_whitespace(sentence.text): sentence.page for sentence in document.sentences}
    crossing = (
        "It follows Nathu v. State², in which the Court held that the burden is on the Revenue."
    )
    assert pages[crossing] == pages["² (2011) 19 SCC 904"] == 1
    assert pages["We agree with that view."] == 2
    assert "Income Tax Act, 1961" in [entity.text for entity in document.entities]


def test_plain_text_sentence_span_includes_interrupting_footnote(annotator):
    text = (
        "\n".join("\n".join(page) for page in PAGES_WITH_FOOTNOTES)
        .replace("^{", "")
        .replace("}", "")
    )
    document = annotate_preprocessed(annotator, preprocess_document(text))
    assert_valid_offsets(document)
    [sentence] = [sentence for sentence in document.sentences if "It follows" in sentence.text]
    assert sentence.text.endswith("on the Revenue.")
    assert [text[span.start : span.end] for span in sentence.omitted] == ["2", "Page 1 of 2"]


def test_record_uses_neutral_citation_from_page_headers(annotator):
    document = annotate_preprocessed(
        annotator, preprocess_document(PAGE_ENCODERS["pdf"](add_boilerplate("dashes and citation")))
    )
    assert "KHC" not in document.text
    assert document.record.case.neutral_citation.value == "2024:KHC:90417-DB"


def test_annotate_file_error_names_missing_path(annotator, tmp_path):
    with pytest.raises(UnreadableError, match=r"absent\.pdf: cannot be opened") as exc_info:
        annotate_file(annotator, tmp_path / "absent.pdf")
    assert exc_info.value.cause is ErrorCode.MISSING
