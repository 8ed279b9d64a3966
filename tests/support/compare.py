"""Assertions that two results are identical, and that one satisfies the public invariants."""

from dataclasses import replace
from itertools import pairwise
from unicodedata import category

import pytest

from peshkar.annotations import MAX_SENTENCE_CHARACTERS


def assert_identical(first, second):
    """Compare documents or sentence lists: equal spans and labels, confidences within 0.001."""
    first_sentences, second_sentences = _list_sentences(first), _list_sentences(second)
    if hasattr(first, "record") and hasattr(second, "record"):
        assert first.record == second.record
    assert [*map(_strip_confidences, first_sentences)] == [
        *map(_strip_confidences, second_sentences)
    ]
    assert _list_confidences(first_sentences) == pytest.approx(
        _list_confidences(second_sentences), abs=1e-3
    )


def assert_invariants(text, sentences):
    """Sentences are ordered, disjoint and bounded, match `text`, and cover its visible text."""
    boundaries = [0, *(offset for s in sentences for offset in (s.start, s.end)), len(text)]
    assert boundaries == sorted(boundaries)
    uncovered_characters = set(
        "".join(text[a:b] for a, b in zip(boundaries[::2], boundaries[1::2], strict=True))
    )
    assert all(char.isspace() or category(char) in ("Cc", "Cf") for char in uncovered_characters)
    for sentence in sentences:
        assert sentence.text == text[sentence.start : sentence.end] == sentence.text.strip()
        assert 0 < len(sentence.text) <= MAX_SENTENCE_CHARACTERS
        for entity in sentence.entities:
            assert sentence.start <= entity.start < entity.end <= sentence.end
            assert entity.text == text[entity.start : entity.end]
            assert 0 <= entity.confidence <= 1
        assert all(a.end <= b.start for a, b in pairwise(sentence.entities))


def _list_sentences(result):
    return list(getattr(result, "sentences", result))


def _strip_confidences(sentence):
    entities = tuple(replace(entity, confidence=0) for entity in sentence.entities)
    return replace(sentence, confidence=None, runner_up=None, entities=entities)


def _list_confidences(sentences):
    return [item.confidence or 0 for s in sentences for item in (s, *s.entities)]
