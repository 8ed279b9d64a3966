import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peshkar.annotations import MAX_DOCUMENT_CHARACTERS, MAX_SENTENCE_CHARACTERS, Label, Role
from peshkar.annotations.predictions import Passage
from peshkar.chunks.chunker import Chunk
from peshkar.chunks.merger import ChunkMerger
from peshkar.errors import InvalidInputError, TooLargeError
from peshkar.models.bundle import open_bundle
from peshkar.models.devices import choose_runtime
from peshkar.models.ensemble import Ensemble
from tests.support.compare import assert_identical, assert_invariants
from tests.support.corpora import load_cases, needs_data, read_unlabelled_texts
from tests.support.judgments import TEXT, UNUSUAL_CHARACTERS, generate_judgment, split_text

for_each_model = pytest.mark.parametrize("model", ["fast", "accurate"])


@for_each_model
def test_annotate_returns_expected_roles_and_entities_for_example(annotator, model):
    document = annotator.annotate(TEXT, model=model)
    assert_invariants(TEXT, document.sentences)
    roles = {sentence.text[:24]: sentence.role for sentence in document.sentences}
    assert roles["1. The appellant ran a r"] == Role.FAC
    assert roles["3. Learned counsel for t"] == Role.ARG_PETITIONER
    assert roles["5. The question that ari"] == Role.ISSUE
    assert roles["9. The appeal is allowed"] == Role.RPC
    assert {(entity.text, entity.label) for entity in document.entities} >= {
        ("Harbhajan Lal Tandel", Label.PETITIONER),
        ("Section 302", Label.PROVISION),
        ("Indian Penal Code, 1860", Label.STATUTE),
        ("04.05.2019", Label.DATE),
    }
    assert all(sentence.runner_up not in (None, sentence.role) for sentence in document.sentences)


@for_each_model
@pytest.mark.parametrize("case", load_cases("sentences"))
def test_regression_case_has_expected_sentences(annotator, model, case):
    sentences = annotator.annotate(case["text"], model=model).sentences
    assert [sentence.text for sentence in sentences] == case["sentences"]


@for_each_model
@pytest.mark.parametrize("case", load_cases("entities"))
def test_regression_case_has_expected_entities(annotator, model, case):
    entities = annotator.annotate(case["text"], model=model).entities
    assert {tuple(pair) for pair in case["entities"]} <= {
        (entity.text, entity.label) for entity in entities
    }


@pytest.mark.parametrize("number", ["7.", "12)", "(iv)", "3.2.1", "(a)", "“14.", "II.", "5 ."])
@pytest.mark.parametrize("separator", [" ", "\n", "\n\n"])
def test_paragraph_number_is_never_a_separate_sentence(annotator, number, separator):
    text = (
        f"{number}{separator}The suit was filed.\n\n{number}{separator}It was decreed.\n\n{number}"
    )
    sentences = annotator.annotate(text).sentences
    assert_invariants(text, sentences)
    assert all(re.search("filed|decreed", sentence.text) for sentence in sentences)


@pytest.mark.parametrize("text", ["", " ", "\r\n\t\n", "\ufeff", "\x00" * 50_000, " " * 100_000])
def test_annotate_returns_no_sentences_for_blank_text(annotator, text):
    document = annotator.annotate(text)
    assert (document.text, document.sentences) == (text, ())


@settings(max_examples=150)
@given(
    st.lists(
        st.sampled_from([*UNUSUAL_CHARACTERS.split(" "), *" \n.-"]) | st.text(max_size=8),
        max_size=60,
    )
)
def test_offsets_match_text_for_arbitrary_input(annotator, parts):
    text = "".join(parts)
    assert_invariants(text, annotator.annotate(text).sentences)


@pytest.mark.parametrize(
    "unit",
    ["the court held that ", "a", "-", ".", "7", "( ", "क", "a" + "\u200b" * 7, "w" + " " * 2600],
)
def test_sentence_length_is_bounded_for_text_without_sentence_ends(annotator, unit):
    text = unit * (40_000 // len(unit))
    sentences = annotator.annotate(text).sentences
    assert_invariants(text, sentences)
    assert len(sentences) >= len(text) // (2 * MAX_SENTENCE_CHARACTERS)


def test_crlf_and_byte_order_mark_change_only_offsets(annotator):
    def annotate_without_offsets(text):
        sentences = annotator.annotate(text).sentences
        return [
            (sentence.text.split(), sentence.role, [entity.text for entity in sentence.entities])
            for sentence in sentences
        ]

    text = generate_judgment(20_000)
    assert annotate_without_offsets(
        "\ufeff" + text.replace("\n", "\r\n")
    ) == annotate_without_offsets(text)


def test_single_task_result_equals_its_part_of_full_result(annotator):
    sentences = annotator.annotate(TEXT).sentences
    roles, entities = (
        annotator.annotate(TEXT, entities=False),
        annotator.annotate(TEXT, roles=False),
    )
    assert_identical(roles, [replace(sentence, entities=()) for sentence in sentences])
    assert_identical(
        entities, [replace(sentence, role=None, confidence=None) for sentence in sentences]
    )
    assert roles.record is None is entities.record


def test_sentence_spans_are_preserved_across_chunk_boundaries(annotator):
    text = generate_judgment(60_000)
    spans = [(0, 3), (3, 4), (10, 11_990), (11_990, 16_000), (16_000, 16_001)]
    spans += [match.span() for match in re.compile(r"[^\n]+").finditer(text, 17_000)]
    sentences = annotator.annotate(split_text(text, 999), sentences=spans).sentences
    assert [(sentence.start, sentence.end) for sentence in sentences] == spans
    assert all(sentence.role for sentence in sentences)
    assert all(
        sentence.start <= entity.start < entity.end <= sentence.end
        for sentence in sentences
        for entity in sentence.entities
    )


def test_sentence_spans_may_be_blank_or_split_an_entity(annotator):
    text = "   He was convicted under the Indian Penal Code, 1860."
    spans = [(0, 2), (3, 36), (36, len(text))]
    sentences = annotator.annotate(text, sentences=spans).sentences
    assert [sentence.text for sentence in sentences] == [text[start:end] for start, end in spans]
    assert all(
        entity.text in sentence.text for sentence in sentences for entity in sentence.entities
    )
    assert annotator.annotate("  ", sentences=[(0, 1)]).sentences[0].role == Role.NONE


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("abc", {"sentences": [(2, 2)]}, "start < end"),
        ("abc", {"sentences": [(0, 2), (1, 3)]}, "remove overlaps"),
        ("abc", {"sentences": [(0, 4)]}, "ends after the text"),
        ("abc", {"sentences": [(0, 40_000)]}, "longer than 32,000"),
        ("abc", {"roles": False, "entities": False}, "roles=False and entities=False"),
        ("abc", {"brief": -1}, "brief must be at least 0, got -1"),
        ("abc", {"model_version": "0"}, "model_version='0' was requested"),
        ("ab\ud800", {}, "lone surrogate at offset 2"),
        (b"abc", {}, "decode it first"),
    ],
)
def test_annotate_raises_invalid_input_for_invalid_request(annotator, text, options, message):
    with pytest.raises(InvalidInputError, match=message):
        annotator.annotate(text, **options)


def test_annotate_stream_raises_too_large_before_first_sentence(annotator):
    with pytest.raises(TooLargeError, match="20,000,000"):
        next(annotator.annotate_stream("a " * (MAX_DOCUMENT_CHARACTERS // 2 + 1)))


def test_annotate_returns_identical_results_from_concurrent_threads(annotator):
    texts = [generate_judgment(3000, seed) for seed in range(6)]
    with ThreadPoolExecutor(6) as executor:
        documents = list(executor.map(annotator.annotate, texts))
    for text, document in zip(texts, documents, strict=True):
        assert_identical(document, annotator.annotate(text))


@needs_data
def test_chunked_and_unchunked_results_agree_on_long_judgments(annotator):
    ensemble = Ensemble(open_bundle("fast"), choose_runtime("cpu"))
    common_counts, total_counts = Counter(), Counter()
    for text in islice(
        (text for text in read_unlabelled_texts() if 50_000 < len(text) < 90_000), 20
    ):
        chunk = Chunk(Passage(text), 0, len(text), True)
        expected = index_annotations(
            ChunkMerger().add_chunk(chunk, *ensemble.annotate([chunk.passage]))
        )
        sentences = annotator.annotate(text, record=False).sentences
        assert_invariants(text, sentences)
        for kind, actual in index_annotations(sentences).items():
            common_counts[kind] += len(actual & expected[kind])
            total_counts[kind] += max(len(actual), len(expected[kind]))
    agreement = {kind: common_counts[kind] / total_counts[kind] for kind in total_counts}
    print("agreement:", ", ".join(f"{kind} {value:.2%}" for kind, value in agreement.items()))
    assert agreement["entities"] >= 0.99
    assert agreement["starts"] >= 0.99
    assert agreement["roles"] >= 0.97


def index_annotations(sentences):
    return {
        "entities": {
            (entity.start, entity.end, entity.label)
            for sentence in sentences
            for entity in sentence.entities
        },
        "starts": {sentence.start for sentence in sentences},
        "roles": {(sentence.start, sentence.role) for sentence in sentences},
    }
