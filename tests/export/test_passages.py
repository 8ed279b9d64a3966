import dataclasses
import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from peshkar.annotations import Document, Role, Sentence, Span
from peshkar.annotations.record import Opinion, OpinionKind, Quotation
from peshkar.errors import InvalidInputError
from peshkar.export import split_passages
from tests.export.builders import export_to_string, make_long_document, replace_record
from tests.record.markup import parse_markup
from tests.support.corpora import EXAMPLE
from tests.support.services import PESHKAR


def make_document(*roles_and_lengths):
    text, sentences = "", []
    for role, length in roles_and_lengths:
        sentences.append(Sentence(len(text), len(text) + length, "x" * length, Role(role)))
        text += "x" * length + " "
    return Document(text, tuple(sentences), "fast", "1")


def get_sentence_counts(passages):
    return [len(passage.sentences) for passage in passages]


@given(
    st.lists(st.tuples(st.sampled_from(["FAC", "RATIO", "RPC"]), st.integers(1, 900)), max_size=40),
    st.integers(1, 3000),
)
def test_passages_cover_each_sentence_once_within_limit(roles_and_lengths, max_characters):
    document = make_document(*roles_and_lengths)
    passages = split_passages(document, max_characters)
    assert [sentence.start for passage in passages for sentence in passage.sentences] == [
        sentence.start for sentence in document.sentences
    ]
    assert len({passage.id for passage in passages}) == len(passages)
    for passage in passages:
        assert passage.text == document.text[passage.start : passage.end]
        assert len(passage.text) <= max_characters or len(passage.sentences) == 1


def test_long_runs_of_different_roles_are_not_merged():
    passages = split_passages(make_document(("FAC", 300), ("FAC", 300), ("RATIO", 250)))
    assert [(passage.role, len(passage.sentences)) for passage in passages] == [
        ("FAC", 2),
        ("RATIO", 1),
    ]


def test_short_run_is_merged_and_keeps_its_sentence_role():
    (passage,) = split_passages(make_document(("RATIO", 600), ("RPC", 30)))
    assert passage.role == "RATIO"
    assert [sentence.role for sentence in passage.sentences] == ["RATIO", "RPC"]


def test_long_run_is_split_evenly():
    assert get_sentence_counts(split_passages(make_document(*[("FAC", 199)] * 12))) == [6, 6]


def test_long_run_is_split_between_paragraphs():
    document = make_document(*[("FAC", 199)] * 12)
    sentences = tuple(
        dataclasses.replace(sentence, paragraph="1" if index < 4 else "2")
        for index, sentence in enumerate(document.sentences)
    )
    passages = split_passages(dataclasses.replace(document, sentences=sentences))
    assert [passage.paragraphs for passage in passages] == [("1",), ("2",)]


def test_passages_separate_opinions_and_quotations():
    document = parse_markup(*["ANALYSIS " + "We have read the record. " * 10] * 3, "ANALYSIS No.")
    _, _, quoted, last = document.sentences
    majority = Opinion("A. Rao", OpinionKind.MAJORITY, 0, quoted.end)
    dissent = Opinion("B. Sen", OpinionKind.DISSENTING, last.start, last.end)
    document = replace_record(
        document, opinions=(majority, dissent), quotations=(Quotation(quoted.start, quoted.end),)
    )
    assert [(passage.opinion, passage.quoted) for passage in split_passages(document)] == [
        (majority, False),
        (majority, True),
        (dissent, False),
    ]


def test_passage_has_pages_case_and_its_own_authorities():
    document = make_long_document(12)
    lines = [json.loads(line) for line in export_to_string([document], "passages").splitlines()]
    for line in lines:
        start, end = line["start"], line["end"]
        sentences = [sentence for sentence in document.sentences if start <= sentence.start < end]
        assert line["pages"] == sorted({sentence.page for sentence in sentences})
        assert set(line["paragraphs"]) == {sentence.paragraph for sentence in sentences} - {None}
        assert (line["case_name"], line["citation"]) == (
            "Harbhajan Tandel v. State of Haryana",
            "2024 INSC 9001",
        )
        assert {item["provision"] for item in line["provisions"]} == {
            name for name in ("Section 302", "Section 304") if name in line["text"]
        }
        assert bool(line["precedents"]) == ("Nathu Velkar" in line["text"])
    assert any(line["precedents"] for line in lines)
    assert any(line["provisions"] for line in lines)


def test_passage_id_depends_on_text_but_not_on_file_name(example):
    def get_ids(**changes):
        return {passage.id for passage in split_passages(dataclasses.replace(example, **changes))}

    assert get_ids() == get_ids(id="elsewhere/copy.txt", model_version="2")
    assert not get_ids() & get_ids(text=example.text + "P.S.")


def test_passage_text_excludes_boilerplate():
    text = "It was\nPage 3 of 9\nlate."
    sentence = Sentence(0, len(text), text, omitted=(Span(7, 18),))
    assert split_passages(Document(text, (sentence,), "fast", "1"))[0].text == "It was late."


def test_non_positive_limit_raises(example):
    with pytest.raises(InvalidInputError, match="max_characters must be at least 1, but is 0"):
        split_passages(example, 0)


def test_command_applies_passage_characters():
    command = [PESHKAR, "annotate", EXAMPLE, "--format", "passages", "--passage-characters", "300"]
    lines = [json.loads(line) for line in subprocess.check_output(command).splitlines()]
    assert 200 < max(len(line["text"]) for line in lines if len(line["sentences"]) > 1) <= 300
