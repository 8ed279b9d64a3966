import numpy as np
import pytest

from peshkar.annotations import LABELS
from peshkar.models.boundaries import fix_entity_boundaries
from peshkar.models.crf import TagSpans
from peshkar.models.words import split_words
from peshkar.pipeline import Annotator


def fix_marked_spans(marked_text, label="COURT", sentence_ends=()):
    """Return the corrected text of each span that "|" delimits in `marked_text`."""
    parts = marked_text.split("|")
    words = split_words("".join(parts))
    starts, ends = words.get_word_ranges(np.cumsum([*map(len, parts)])[:-1].reshape(-1, 2)).T
    spans = TagSpans(starts, ends, np.full(len(starts), LABELS.index(label)), np.ones(len(starts)))
    spans = fix_entity_boundaries(spans, words, sentence_ends)
    offsets = zip(words.start[spans.start_word], words.end[spans.end_word - 1], strict=True)
    return [words.text[start:end] for start, end in offsets]


@pytest.mark.parametrize(
    ("marked_text", "expected"),
    [
        ("by |Arvan Teloo,| who", ["Arvan Teloo"]),
        ("by |Teloo &| Sons", ["Teloo"]),
        ("|Belgarh (|North", ["Belgarh"]),
        ("(|UAP Act),| and", ["UAP Act"]),
        ("[|A v. B, (2004) 10 SCC 201]|", ["A v. B, (2004) 10 SCC 201"]),
        ("at |Belgarh (M.P.|) on", ["Belgarh (M.P.)"]),
        ("(see |Section 3(1)(a|))", ["Section 3(1)(a)"]),
        ("(see |Section 3(1)|)", ["Section 3(1)"]),
        ("|Teloo & Co.| and |Rule 4(a)|", ["Teloo & Co.", "Rule 4(a)"]),
        ("|Rule 4(a||) Act|", ["Rule 4(a)", "Act"]),
        ("|Rule 4(a||)|", ["Rule 4(a", ")"]),
        ("|Rule 4(a|", ["Rule 4(a"]),
        ("a |,| b", [","]),
    ],
)
def test_entity_loses_trailing_punctuation_and_gains_a_missing_bracket(marked_text, expected):
    assert fix_marked_spans(marked_text) == expected


def test_entity_is_not_extended_across_a_sentence_end():
    assert fix_marked_spans("|Rule 4(a|) holds", sentence_ends=[4]) == ["Rule 4(a"]


@pytest.mark.parametrize(
    ("label", "marked_text", "expected"),
    [
        ("DATE", "order |dt.28.11.1996| was", "28.11.1996"),
        ("DATE", "memo |Dtd:29/9/2011|", "29/9/2011"),
        ("DATE", "|dated 4th May, 2001|", "4th May, 2001"),
        ("DATE", "|dt28.11.1996|", "28.11.1996"),
        ("DATE", "|12.March.2001|", "12.March.2001"),
        ("GPE", "Place|:Belgarh|", "Belgarh"),
        ("RESPONDENT", "|2.Annamalar|", "Annamalar"),
        ("RESPONDENT", "|(12) K.Teloo|", "K.Teloo"),
        ("PETITIONER", "|7.Smt.Mira Teloo|", "Mira Teloo"),
        ("PETITIONER", "|Dr.Teloo Laboratories Ltd.|", "Dr.Teloo Laboratories Ltd."),
        ("PETITIONER", "|Sri Teloo Builders|", "Sri Teloo Builders"),
        ("PETITIONER", "|3M Belgarh|", "3M Belgarh"),
        ("JUDGE", "|Mr.Justice A.Korde|", "A.Korde"),
        ("LAWYER", "|M.S.Korde|", "M.S.Korde"),
        ("STATUTE", "|1. P. C.|", "1. P. C."),
        ("PRECEDENT", "|Teloo v. Ramanlal Salvi3| and", "Teloo v. Ramanlal Salvi"),
        ("PRECEDENT", "|Teloo v. Salvi & Ors.12|", "Teloo v. Salvi & Ors."),
        ("PRECEDENT", "|Teloo v. State of U.P.27|", "Teloo v. State of U.P."),
        ("PRECEDENT", "|Teloo v. State of UP4|", "Teloo v. State of UP"),
        ("PRECEDENT", "|4.Teloo v. Salvi9|", "Teloo v. Salvi"),
        ("PRECEDENT", "|Teloo v. Salvi, 1985 S.C.R.70|", "Teloo v. Salvi, 1985 S.C.R.70"),
        ("ORG", "|TV9|", "TV9"),
        ("RESPONDENT", "|Ward No.3|", "Ward No.3"),
    ],
)
def test_entity_loses_attached_prefix_and_footnote_marker(label, marked_text, expected):
    assert fix_marked_spans(marked_text, label) == [expected]


@pytest.mark.parametrize(
    ("marked_text", "expected"),
    [
        ("in |I.T.A. No. 41|/Del/2017.", ["I.T.A. No. 41/Del/2017"]),
        ("in |I.T.A. No. 41/Del|/|2017|.", ["I.T.A. No. 41/Del/2017"]),
        ("in |Appeal No.| 430-DB of 2009 the", ["Appeal No. 430-DB of 2009"]),
        ("|Writ Petition| No. 12 of\n2020", ["Writ Petition No. 12 of\n2020"]),
        ("|C.A. Nos. 12|-14 and 17 of 1999", ["C.A. Nos. 12-14 and 17 of 1999"]),
        ("|C.A. No. 12 of 1999| and |14 of 2001|", ["C.A. No. 12 of 1999", "14 of 2001"]),
        ("|I.A. No. 2| of the appellant", ["I.A. No. 2"]),
        ("|I.A. No. 2|, 4/11/2017", ["I.A. No. 2"]),
        ("|File No. 134| of 10-7-06", ["File No. 134"]),
    ],
)
def test_case_number_is_extended_to_its_year(marked_text, expected):
    assert fix_marked_spans(marked_text, "CASE_NUMBER") == expected


def test_case_number_is_not_extended_across_a_sentence_end():
    assert fix_marked_spans("|Suit 4| of 1999", "CASE_NUMBER", sentence_ends=[2]) == ["Suit 4"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("section 11, section 12 or section 13", ["section 11", "section 12", "section 13"]),
        ("Art. 32 and/or Art. 226", ["Art. 32", "Art. 226"]),
        ("Rule 8(ii), and Rule 15", ["Rule 8(ii)", "Rule 15"]),
        ("Order 41 Rule 27 and Order 6, Rule 17", ["Order 41 Rule 27", "Order 6, Rule 17"]),
        ("Order XXI, Rule 2", ["Order XXI, Rule 2"]),
        ("Sections 11, 12 and 13", ["Sections 11, 12 and 13"]),
        ("Section 302 read with Section 34", ["Section 302 read with Section 34"]),
        ("Rule 32 to Rule 44", ["Rule 32 to Rule 44"]),
        ("sub-section (2), Section 4", ["sub-section (2), Section 4"]),
    ],
)
def test_provisions_with_their_own_keywords_are_split(text, expected):
    assert fix_marked_spans(f"under |{text}| of the Act", "PROVISION") == expected


@pytest.fixture(scope="module", params=["fast", "accurate"])
def builtin_annotator(request):
    return Annotator(request.param, device="cpu", threads=1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The Tahsildar passed an order dt.28.11.1996 against him.", {("28.11.1996", "DATE")}),
        (
            "This follows from Deccan SRTC v. Ramanlal Salvi3 and the cases cited there.",
            {("Deccan SRTC v. Ramanlal Salvi", "PRECEDENT")},
        ),
        (
            "In The High Court Of Judicature At Madras\nDated: 14.03.2022\nCoram\n"
            "The Honourable Mr.Justice A.Korde\nS.A.No.9412 of 2021\nTarun Velkar ... Appellant\n"
            "Vs.\n1.Velusami\n2.Annamalar\n3.Muthuvel ... Respondents",
            {("Annamalar", "RESPONDENT")},
        ),
        (
            "The assessee impugns the order of the Appellate Tribunal dated 12 January 2019 in "
            "I.T.A. No. 41/Del/2017.",
            {("12 January 2019", "DATE"), ("I.T.A. No. 41/Del/2017", "CASE_NUMBER")},
        ),
        (
            "No suit lies under section 11, section 12 or section 13 of the Rent Act.",
            {(f"section {number}", "PROVISION") for number in (11, 12, 13)},
        ),
    ],
    ids=["date prefix", "footnote", "list number", "case number", "provision list"],
)
def test_builtin_model_returns_bare_and_complete_mentions(builtin_annotator, text, expected):
    entities = builtin_annotator.annotate(text + "\n", record=False).entities
    assert expected <= {(entity.text, entity.label) for entity in entities}
