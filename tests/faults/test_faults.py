"""Regression tests: each row of expected.jsonl names a file in inputs/ and its expected values."""

import json
import re
from pathlib import Path

import pytest

from peshkar.documents import annotate_file
from peshkar.export.sentence_text import get_visible_text
from peshkar.text.whitespace import make_word_set, normalise_whitespace

DIRECTORY = Path(__file__).parent
ROWS = [*map(json.loads, (DIRECTORY / "expected.jsonl").read_text("utf-8").splitlines())]
NAME_STOP_WORDS = make_word_set("the of and mr mrs smt shri ors anr others another ltd justice")


def tokenise_name(name):
    return [word for word in re.findall("[a-z0-9]+", name.lower()) if word not in NAME_STOP_WORDS]


def extract_numbers(text):
    return set(map(int, re.findall(r"\d+", text)))


def get_values(facts):
    return [fact.value for fact in facts if fact]


def check_court(document, expected):
    assert get_values([document.record.case.court]) == [expected]


def check_date(document, expected):
    assert get_values([document.record.case.date]) == [expected]


def check_case_number(document, expected):
    values = get_values(document.record.case.case_numbers)
    assert any(extract_numbers(expected) <= extract_numbers(value) for value in values), values


def assert_first_party(parties, expected):
    """The first party's name starts with `expected`. A description or a place may follow it."""
    expected_words = tokenise_name(expected)
    words = tokenise_name("".join(get_values(parties)[:1]))
    assert words[: len(expected_words)] == expected_words
    assert len(words) <= len(expected_words) + 8


def check_petitioner(document, expected):
    assert_first_party(document.record.case.petitioners, expected)


def check_respondent(document, expected):
    assert_first_party(document.record.case.respondents, expected)


def check_bench(document, expected):
    assert get_values(document.record.case.bench) == expected


def check_outcome(document, expected):
    assert document.record.outcome.label == expected


def check_statutes(document, expected):
    assert sorted(statute.name for statute in document.record.statutes) == sorted(expected)


def check_provisions(document, expected):
    assert sorted(item.provision for item in document.record.provisions) == sorted(expected)


def check_precedents(document, expected):
    assert len(document.record.precedents) == expected


def check_citations(document, expected):
    precedents = document.record.precedents
    assert set(expected) <= {citation for item in precedents for citation in item.citations}


def check_entities(document, expected):
    assert set(map(tuple, expected)) <= {(item.text, item.label) for item in document.entities}


def check_text_has(document, expected):
    assert normalise_whitespace(expected) in normalise_whitespace(document.text)


def check_sentences_lack(document, pattern):
    texts = [normalise_whitespace(get_visible_text(sentence)) for sentence in document.sentences]
    assert not [text for text in texts if re.search(pattern, text)]


def check_brief_lacks(document, phrase):
    texts = [normalise_whitespace(excerpt.text) for excerpt in document.record.brief]
    assert not [text for text in texts if phrase in text]


@pytest.mark.parametrize(
    ("file_name", "expected_values"),
    [pytest.param(row["file"], row["expect"], id=row["file"]) for row in ROWS],
)
def test_input_yields_expected_values(annotator, file_name, expected_values):
    document = annotate_file(annotator, DIRECTORY / "inputs" / file_name)
    for key, expected in expected_values.items():
        globals()[f"check_{key}"](document, expected)


def test_every_input_has_expected_values():
    assert sorted(row["file"] for row in ROWS) == sorted(
        path.name for path in (DIRECTORY / "inputs").iterdir()
    )
