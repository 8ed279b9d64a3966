import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peshkar.documents import PreprocessedDocument, preprocess_document
from peshkar.documents.extracted import ExtractedText
from peshkar.text.footnotes import TO_SUPERSCRIPT, find_footnote_links
from peshkar.text.spans import mask_spans
from peshkar.text.whitespace import normalise_whitespace
from tests.documents.builders import JUDGMENT, make_pdf, wrap_into_pages

PAGES = wrap_into_pages()
SIGNATURE_STAMP = "Digitally signed by\nTara Velkar\nDate: 2024.03.15\n17:57:57 IST\nReason:\n"
SIGNATURE_STAMP += "Signature Not Verified"
# The (header, footer) of page {page} of {total}, in styles that real courts use.
BOILERPLATE_STYLES = {
    "page of": ("CRA 4172/2022 Page {page} of {total}", ""),
    "header apart from its number": ("Crl. Appeal No. 4172 of 2022\n \nPage {page} of {total}", ""),
    "bare number above": ("{page}", ""),
    "bare number below": ("", "{page}"),
    "dashes and citation": ("- {page} -\nNC: 2024:KHC:90417-DB\nCRL.A No. 4172 of 2022", ""),
    "number in the header": ("{page} CRA-4172-2022.odt", ""),
    "fraction": ("Crl.A.No.4172 of 2022", "{page}/{total}\nhttps://www.mhc.tn.gov.in/judis"),
    "Word's footer": ("", "{page} | P a g e"),
    "download stamp": (
        "kvs CRA-4172-22.doc",
        "{page} of {total}\n::: Uploaded on - 15/03/2024 ::: "
        "Downloaded on - 16/03/2024 22:21:40 :::",
    ),
    "signature on every page": (
        "",
        "Signature Not Verified\nDigitally Signed  CRA 4172/2022  Page {page} of {total}\n"
        "By:TARA VELKAR\nSigning Date:15.03.2024\n15:30:19",
    ),
    "Indian Kanoon": (
        "",
        "[An invented judgment vs State on 14 March, 2024\n"
        "Indian Kanoon - http://indiankanoon.org/doc/1/ {page}",
    ),
}


def add_boilerplate(style):
    return [
        "\n".join([BOILERPLATE_STYLES[style][0], *lines, BOILERPLATE_STYLES[style][1]])
        .format(page=number, total=len(PAGES))
        .strip()
        for number, lines in enumerate(PAGES, 1)
    ]


PAGE_ENCODERS = {
    "pdf": lambda pages: make_pdf([page.split("\n") for page in pages]),
    "text with form feeds": "\f".join,
    "text without form feeds": "\n".join,
}


@pytest.mark.parametrize("encoder_name", PAGE_ENCODERS)
@pytest.mark.parametrize("style", BOILERPLATE_STYLES)
def test_clean_text_excludes_headers_and_footers(style, encoder_name):
    preprocessed = preprocess_document(PAGE_ENCODERS[encoder_name](add_boilerplate(style)))
    assert normalise_whitespace(preprocessed.clean_text) == normalise_whitespace(JUDGMENT)
    assert {page for _, page in preprocessed.page_starts} >= set(range(1, len(PAGES) + 1))


@pytest.mark.parametrize(
    "stamp",
    [
        f"\n{SIGNATURE_STAMP}\n",
        " Digitally signed TARA by\nTARA VELKAR VELKAR Date: 2024.03.15 12:58:52 +0530 ",
        " TARA by TARA VELKAR VELKAR\n13:01:47 Date: 2024.03.15 +0530 ",
        " TARA VELKAR Date: 2024.03.15 18:16:59 IST Reason:\n",
        "\nDigitally signed\nby TARA V\nLocation: HIGH\nCOURT OF\nKARNATAKA\n",
        "\nTARA V\n2024.03.15 13:46\nI attest to the accuracy and integrity of this document\n",
        " (Downloaded on 16/03/2024 at 08:42:32 PM) ",
    ],
)
def test_stamp_inside_sentence_is_removed(stamp):
    preprocessed = preprocess_document(JUDGMENT.replace("found dead", f"found{stamp}dead"))
    assert normalise_whitespace(preprocessed.clean_text) == normalise_whitespace(JUDGMENT)


def test_body_lines_interleaved_with_stamp_are_preserved():
    text = "It was held\nSignature Not Verified\nthat the deed\nDigitally signed by\nTARA VELKAR\n"
    text += "was forged by the\nDate: 2024.03.15\n13:34:36 IST\nReason:\nrespondent."
    assert normalise_whitespace(preprocess_document(text).clean_text).replace(
        "TARA VELKAR ", ""
    ) == ("It was held that the deed was forged by the respondent.")


def test_page_number_adjacent_to_paragraph_number_is_split():
    footer = "A vs B on 1 May, 1996\nIndian Kanoon - http://indiankanoon.org/doc/7/ "
    text = f"A vs B on 1 May, 1996\nWe heard the{footer}1parties.{footer}21. It is so.{footer}3"
    assert (
        normalise_whitespace(preprocess_document(text).clean_text)
        == "A vs B on 1 May, 1996 We heard the parties. 1. It is so."
    )


def test_header_reflowed_into_paragraph_is_removed():
    first, *rest = (" ".join(page) for page in PAGES)
    pages = [
        f"{page} Crl. Appeal No. 9 of 2021 Page {number} of 4"
        for number, page in enumerate(rest, 2)
    ]
    assert normalise_whitespace(
        preprocess_document(" ".join([first, *pages])).clean_text
    ) == normalise_whitespace(JUDGMENT)


@pytest.mark.parametrize(
    "body",
    [
        "The witness says so at Page 3 of 13 of the deposition, and again (Page 4 of 13).",
        "Digitally signed copies of this order be sent. The portal said Signature Not Verified.",
        "The shares are as under:\nAsha\n1/3\nBina\n2/3\nThe suit is decreed in those terms.",
        "The marks were:\n1\nAsha\n40\n2\nBina\n41\n3\nChitra\n42\nThe list is quashed.",
        "PW1 and PW2 proved Ex.3.\n1 Date of the accident\n2 Name of the injured",
        "We follow the decision in Anil v. State,\n2023 INSC 412\nand dismiss the appeal.",
        "The plot measures 40 m² in all.",
    ],
)
def test_body_text_resembling_boilerplate_is_preserved(body):
    assert preprocess_document(f"{JUDGMENT}\n{body}").clean_text == f"{JUDGMENT}\n{body}"


def test_case_list_across_pages_is_preserved():
    cases = [f"C.A. No. {number} OF 2019" for number in range(6100, 6160)]
    text = (
        "\f".join("\n".join(cases[start : start + 12]) for start in range(0, 60, 12))
        + "\n"
        + JUDGMENT
    )
    assert normalise_whitespace(preprocess_document(text).clean_text) == normalise_whitespace(text)


def test_sentence_ending_every_page_is_preserved():
    text = "\f".join("\n".join([*page, "The objection is overruled."]) for page in PAGES)
    assert normalise_whitespace(preprocess_document(text).clean_text) == normalise_whitespace(text)


def test_header_identifiers_are_stored_in_metadata():
    assert preprocess_document("\f".join(add_boilerplate("dashes and citation"))).metadata == {
        "neutral_citation": "2024:KHC:90417-DB",
        "case_number": "CRL.A No. 4172 of 2022",
    }


PAGES_WITH_FOOTNOTES = [
    [
        "1. The appeal is under the Income Tax Act, 1961^{1}. It follows Nathu v. State^{2}, in",
        "which the Court held that the",
        "^{1} the Act",
        "^{2} (2011) 19 SCC 904",
        "Page 1 of 2",
    ],
    ["burden is on the Revenue. We agree with that view.", "Page 2 of 2"],
]


@pytest.mark.parametrize(
    "content",
    [
        make_pdf(PAGES_WITH_FOOTNOTES),
        "\n".join("\n".join(page) for page in PAGES_WITH_FOOTNOTES)
        .replace("^{", "")
        .replace("}", ""),
    ],
    ids=["pdf", "text"],
)
def test_footnote_is_moved_after_interrupted_sentence(content):
    assert normalise_whitespace(preprocess_document(content).clean_text) == (
        "1. The appeal is under the Income Tax Act, 1961. It follows Nathu v. State², in which the "
        "Court held that the burden is on the Revenue. ¹ the Act ² (2011) 19 SCC 904 "
        "We agree with that view."
    )


FRAGMENTS = [
    *("\n", "\n\n", "\r\n", "\f", " ", "\ufeff", ". ", "1", "2", "\n1 ", "\n2\n", "¹", "\n¹ Act"),
    *("the Act1", "held that", "We agree.", "\nPage 1 of 2\n", "\nPage 2 of 2", "\n- 2 -\n"),
    *(
        SIGNATURE_STAMP,
        "\nCRA 41/2022\n",
        "2024:KHC:9",
        "Indian Kanoon - http://indiankanoon.org/doc/1/ ",
    ),
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join))
def test_every_visible_character_is_in_clean_text_or_omitted(text):
    preprocessed = PreprocessedDocument.from_extracted_text(ExtractedText(text, is_plain_text=True))
    omitted = "".join(text[start:end] for start, end in preprocessed.omitted)
    # A linked marker is both in the clean text and in `omitted`.
    markers = [link.marker for link in find_footnote_links(preprocessed.clean_text)]
    body = mask_spans(preprocessed.clean_text, markers)
    assert sort_visible_characters(body + omitted) == sort_visible_characters(text)


def sort_visible_characters(text):
    return sorted("".join(text.replace("\ufeff", "").translate(TO_SUPERSCRIPT).split()))


@pytest.mark.parametrize(
    "header",
    [
        " {} A/4172/2022 ",
        " Crl.A. No.4172 of 2022 {} ",
        " {} of 4 and other connected cases ",
        "{}. High Court Bench At Indore\nMCRC No.4172/2022\n",
    ],
)
def test_numbered_header_inside_lines_is_removed(header):
    first, *rest = (" ".join(page) for page in PAGES)
    text = first + "".join(header.format(number) + page for number, page in enumerate(rest, 2))
    assert normalise_whitespace(preprocess_document(text).clean_text) == normalise_whitespace(
        JUDGMENT
    )


def test_running_header_that_is_the_only_cause_title_is_kept_once():
    header = "THE HIGH COURT OF MADHYA PRADESH\nM.Cr.C. No.4172/2022\nVelkar Vs. State of M.P."
    pages = [f"{number}\n{header}\n" + "\n".join(page) for number, page in enumerate(PAGES[1:], 1)]
    clean_text = preprocess_document("\f".join(pages)).clean_text
    assert clean_text.startswith(header)
    assert clean_text.count("Velkar Vs.") == 1


@pytest.mark.parametrize("encoder_name", PAGE_ENCODERS)
def test_law_report_heads_and_margin_letters_are_removed(encoder_name):
    heads = [
        "[2011] 11 S.C.R. 136",
        "VELKAR v. STATE OF GOA 137\n[A. B. KORDE, J.]",
        "138 SUPREME COURT REPORTS [2011] 11 S.C.R.",
        "VELKAR v. STATE OF GOA 139",
    ]
    pages = []
    for index, (head, lines) in enumerate(zip(heads, map(list, PAGES), strict=True)):
        for letter, row in zip("ABCDEFGH", (0, 2, 4, 6, 8, 10, 12, 13), strict=True):
            if row < len(lines):
                lines[row] = f"{lines[row]} {letter}" if index % 2 else f"{letter} {lines[row]}"
        pages.append("\n".join([head, *lines]))
    preprocessed = preprocess_document(PAGE_ENCODERS[encoder_name](pages))
    assert normalise_whitespace(preprocessed.clean_text) == normalise_whitespace(
        f"{heads[0]} {JUDGMENT}"
    )
    assert [page for _, page in preprocessed.page_starts] == [1, 2, 3, 4]


def test_date_that_ends_every_page_is_preserved():
    text = "\f".join("\n".join([*page, "August 11, 2015"]) for page in PAGES)
    assert preprocess_document(text).clean_text.count("August 11, 2015") == len(PAGES)
