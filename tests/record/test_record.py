import dataclasses
import random
import subprocess
import sys
from itertools import islice
from typing import get_args, get_origin

import pytest

from peshkar.annotations import LABELS, ROLES, Entity, Record, Sentence
from peshkar.annotations.record import AppealFrom, Fact, Opinion, OpinionKind, Quotation
from peshkar.annotations.request import Request
from peshkar.errors import InvalidInputError
from peshkar.record import build_record, build_requested_record
from peshkar.record.tables import TABLES, build_table_rows
from peshkar.wire.record import decode_record, encode_record
from tests.support.corpora import EXAMPLE, needs_data, read_unlabelled_texts

TEXT = EXAMPLE.read_text("utf-8")


@pytest.fixture(scope="module")
def sentences(annotator):
    return annotator.annotate(TEXT, record=False).sentences


@pytest.fixture(scope="module")
def full_record(sentences):
    """The record of the example, with the parts that the example lacks."""
    record = build_record(TEXT, sentences)
    fact = Fact("granted", 1, 5)
    return dataclasses.replace(
        record,
        case=dataclasses.replace(record.case, citations=(fact,), appeal_from=AppealFrom(fact)),
        outcome=dataclasses.replace(record.outcome, on_merits=False),
        opinions=(Opinion(None, OpinionKind.DISSENTING, 1, 5),),
        quotations=(Quotation(1, 5),),
        bail=fact,
    )


def find_spans(value):
    if isinstance(value, tuple):
        for item in value:
            yield from find_spans(item)
    elif dataclasses.is_dataclass(value):
        if getattr(value, "start", None) is not None:
            yield value.start, value.end
        for field in dataclasses.fields(value):
            yield from find_spans(getattr(value, field.name))


def assert_record_invariants(text, record):
    assert all(0 <= start < end <= len(text) for start, end in find_spans(record))
    assert decode_record(encode_record(record)) == record


def annotate_randomly(text, seed):
    """Split `text` into random sentences with random roles and entities."""
    generator, sentences, start = random.Random(seed), [], 0
    while start < len(text):
        end = min(start + generator.randint(1, 600), len(text))
        boundaries = sorted(generator.sample(range(start, end + 1), 2 * min(3, (end - start) // 2)))
        entities = tuple(
            Entity(left, right, generator.choice(LABELS), text[left:right], 0.5)
            for left, right in zip(boundaries[::2], boundaries[1::2], strict=True)
        )
        role = "PREAMBLE" if start < 700 else generator.choice(ROLES)
        sentences.append(
            Sentence(start, end, text[start:end], ROLES[ROLES.index(role)], 0.5, None, entities)
        )
        start = end
    return sentences


def test_record_of_blank_text_is_empty():
    assert build_record("", ()) == build_record(" \n", ()) == Record()
    assert decode_record(encode_record(Record())) == Record()


@pytest.mark.parametrize("length", [0, 1, 5, 9])
def test_brief_has_requested_number_of_source_sentences(sentences, length):
    brief = build_record(TEXT, sentences, brief=length).brief
    assert len(brief) == length
    assert {(excerpt.start, excerpt.end) for excerpt in brief} <= {
        (sentence.start, sentence.end) for sentence in sentences
    }
    assert all(
        excerpt.text.split() == TEXT[excerpt.start : excerpt.end].split() for excerpt in brief
    )


def test_brief_of_five_has_every_heading_and_operative_sentence(sentences):
    record = build_record(TEXT, sentences, brief=5)
    headings = [excerpt.heading for excerpt in record.brief]
    assert headings == ["facts", "issues", "arguments", "reasoning", "ruling"]
    assert record.brief[-1].text == record.outcome.text == "9. The appeal is allowed."


def test_build_record_raises_for_negative_brief():
    with pytest.raises(InvalidInputError, match=r"brief.*-1"):
        build_record(TEXT, (), brief=-1)


def test_record_without_roles_lacks_only_brief(sentences):
    sentences_without_roles = [
        dataclasses.replace(sentence, role=None, confidence=None) for sentence in sentences
    ]
    record = build_record(TEXT, sentences_without_roles)
    assert (record.brief, record.outcome.label) == ((), "allowed")
    assert record.case == build_record(TEXT, sentences).case
    assert_record_invariants(TEXT, record)


def test_record_with_every_part_is_unchanged_by_protobuf_round_trip(full_record):
    record = full_record
    assert all(getattr(record, field.name) for field in dataclasses.fields(record))
    sent = encode_record(record)
    received = type(sent).FromString(sent.SerializeToString())
    assert received.case.court.value == "Punjab and Haryana High Court"
    assert received.outcome.text == "9. The appeal is allowed."
    # Unlike ==, repr distinguishes an enum member from its string value.
    assert repr(decode_record(received)) == repr(record)


def test_requested_record_uses_options_of_request(sentences):
    assert len(build_requested_record(TEXT, sentences, Request(brief=3)).brief) == 3
    assert build_requested_record(TEXT, sentences, Request(record=False)) is None


def test_table_rows_have_declared_columns_and_types(full_record):
    tables = build_table_rows(full_record)
    assert tables.keys() == TABLES.keys()
    for name, columns in TABLES.items():
        assert tables[name]
        for row in tables[name]:
            assert row.keys() == columns.keys()
            for column, column_type in columns.items():
                if get_origin(column_type):
                    assert all(type(item) is get_args(column_type)[0] for item in row[column])
                else:
                    assert row[column] is None or type(row[column]) is column_type


@pytest.mark.parametrize("seed", range(40))
def test_record_offsets_are_in_range_for_random_annotations(seed):
    assert_record_invariants(TEXT, build_record(TEXT, annotate_randomly(TEXT, seed)))


@needs_data
def test_record_offsets_are_in_range_for_real_judgments():
    for seed, text in enumerate(islice(read_unlabelled_texts(), 60)):
        assert_record_invariants(text, build_record(text, annotate_randomly(text, seed)))


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    "unit",
    [
        *'1.( \nA"',
        "(1)",
        "302/",
        "Section 3 and ",
        "sub-section (1) of ",
        "A. ",
        "A v. B ",
        "2009 ",
    ],
)
def test_build_record_finishes_on_long_repetitive_text(unit):
    text = "Section 1" + unit * (200_000 // len(unit)) + " IPC."
    assert_record_invariants(text, build_record(text, annotate_randomly(text, 0)))


def test_record_imports_no_model_and_tables_import_no_builder():
    script = (
        "import sys, peshkar.record.tables; assert 'peshkar.record.build' not in sys.modules;"
        "from peshkar.record import build_record; build_record('Section 3 IPC', ());"
        "print({'numpy', 'openvino', 'tokenizers', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
