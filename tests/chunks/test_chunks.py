import random
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from peshkar.annotations import MAX_SENTENCE_CHARACTERS
from peshkar.annotations.predictions import SentencePrediction
from peshkar.annotations.request import Request
from peshkar.chunks.chunker import CONTEXT_CHARACTERS, CORE_CHARACTERS, Chunker
from peshkar.chunks.merger import merge_chunks
from tests.support.compare import assert_invariants
from tests.support.judgments import UNUSUAL_CHARACTERS, generate_judgment, split_text

LONG_TEXT = (UNUSUAL_CHARACTERS + generate_judgment(30_000)) * 5


def split_into_chunks(fragments):
    chunker = Chunker(Request())
    return [
        *(chunk for fragment in fragments for chunk in chunker.feed_text(fragment)),
        chunker.flush_last_chunk(),
    ]


@settings(max_examples=40)
@given(st.integers(0, len(LONG_TEXT)), st.integers(7, 90_000))
def test_chunker_returns_same_chunks_for_any_fragment_size(length, fragment_size):
    text = LONG_TEXT[:length]
    chunks = split_into_chunks(split_text(text, fragment_size))
    assert chunks == split_into_chunks([text])
    assert [chunk.last for chunk in chunks] == [False] * (len(chunks) - 1) + [True]
    assert all(text.startswith(chunk.passage.text, chunk.offset) for chunk in chunks)
    assert all(
        len(chunk.passage.text) <= CORE_CHARACTERS + 2 * CONTEXT_CHARACTERS for chunk in chunks
    )


def generate_random_predictions(text, rng):
    """Return sentences of random lengths, so that adjacent chunks disagree at their boundary."""
    predictions, visible_pattern = [], re.compile(r"[^\s\ufeff]")
    match = visible_pattern.search(text)
    while match:
        end = match.start() + rng.choice([1, 40, 700, MAX_SENTENCE_CHARACTERS])
        length = len(text[match.start() : end].rstrip("\ufeff \r\n"))
        predictions.append(SentencePrediction(match.start(), match.start() + length, 0, 1.0, 1, ()))
        match = visible_pattern.search(text, end)
    return predictions


@settings(max_examples=40)
@given(st.integers(0, len(LONG_TEXT)), st.integers())
def test_merge_chunks_leaves_no_gap_or_overlap_when_predictions_disagree(length, seed):
    text, rng = LONG_TEXT[:length], random.Random(seed)
    results = [
        (chunk, generate_random_predictions(chunk.passage.text, rng))
        for chunk in split_into_chunks([text])
    ]
    merged_text, sentences = merge_chunks(results)
    assert merged_text == text
    assert_invariants(text, sentences)
