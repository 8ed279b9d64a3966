import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from peshkar.documents import preprocess_document
from peshkar.documents.paragraphs import find_paragraph_starts
from tests.documents.builders import JUDGMENT, read_text

SENTENCE = "The counsel for the petitioner was heard on the point at some length."


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")), st.booleans())
@example("₹500 − €5 → № 3", False)
@example("<Page 1>", True)
@example("<Rs 500 <p and <div", True)
@example("A PDF starts with %PDF-1.4", True)
def test_valid_utf8_file_is_returned_unchanged(fragment, is_prefix):
    text = fragment + JUDGMENT if is_prefix else JUDGMENT + fragment
    assert preprocess_document(text.encode(), "a.txt").text == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It is dis\xadmissed under Section 304\xadA.", "It is dismissed under Section 304-A."),
        ("PW\xad1, PW\xad2, PW\xad3 and co\xadaccused", "PW-1, PW-2, PW-3 and co-accused"),
        (
            "The oﬃcer ﬁled it in Sec\u200btion\u202f5\u2011A.",
            "The officer filed it in Section 5-A.",
        ),
    ],
)
def test_typographic_characters_are_normalised_for_model_only(text, expected):
    preprocessed = preprocess_document(text.encode())
    assert (preprocessed.text, preprocessed.clean_text) == (text, expected)
    span = preprocessed.normalised_to_source.map_span((0, len(expected)))
    assert span == (0, len(text))


@pytest.mark.parametrize(
    "header",
    [
        "kvs 1 WP-4172-22.odt",
        "Patna High Court CR. MISC. No.412 of 2024(2) dt.05-03-2024",
        "R/CR.MA/412/2023 ORDER DATED: 05/03/2024",
        "Page No.# 1/1",
    ],
)
def test_known_header_of_one_page_order_is_removed(header):
    assert read_text(f"{header}\n{JUDGMENT}") == read_text(JUDGMENT)


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(f"{letter} Heading of the part\n{SENTENCE}" for letter in "ABCDEFGH"),
        "\n".join(
            f"The land is described in Schedule {letter}\nof the plaint." for letter in "ABCDEFGH"
        ),
    ],
    ids=["headings", "labels"],
)
def test_letters_of_body_are_not_margin_letters(text):
    assert preprocess_document(text).clean_text == text


def list_paragraphs(text):
    return [
        (start.label, text[start.offset :].split()[1]) for start in find_paragraph_starts(text, [])
    ]


@pytest.mark.parametrize("template", ["{}]", "{}.", "[{}]", "{})", "{}.]"])
def test_paragraph_numbers_are_found_after_headings(template):
    text = "\n".join(f"The heading\n{template.format(number)} {SENTENCE}" for number in range(1, 8))
    assert list_paragraphs(text) == [(str(number), "The") for number in range(1, 8)]


@pytest.mark.parametrize(
    "quotation",
    [
        f"“3. Quoted. {SENTENCE * 5}\n4. Quoted. {SENTENCE * 5}”",
        f"“… so it is.\n3. Quoted. {SENTENCE * 5}\n4. Quoted. {SENTENCE * 5}”",
        f"3. Quoted. {SENTENCE * 5}\n4. Quoted. {SENTENCE * 5}",
    ],
    ids=["quote before number", "quote before text", "no quotes"],
)
def test_quoted_numbers_that_continue_own_sequence_are_ignored(quotation):
    paragraphs = [f"{number}. {SENTENCE}" for number in range(1, 7)]
    paragraphs[1] += f" The Court held as under:\n{quotation}"
    assert list_paragraphs("\n".join(paragraphs)) == [
        (str(number), "The") for number in range(1, 7)
    ]
