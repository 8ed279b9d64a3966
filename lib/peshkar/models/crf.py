"""Decode entity tags with a linear-chain CRF, and compute the probability of each span.

For most words the O emission dominates. Fixing their tag to O splits a passage into short
independent segments, and Viterbi and forward-backward are vectorised across all segments.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file

from peshkar.annotations import TAGS
from peshkar.models.arrays import FloatArray, IntArray

FORBIDDEN_SCORE = -1e4
# A word is fixed to O if the O emission exceeds all others by this, for it and for the next word.
OUTSIDE_TAG_MARGIN = 7.0
_TAG_IDS = np.arange(len(TAGS))
IS_INSIDE_TAG = (_TAG_IDS > 0) & (_TAG_IDS % 2 == 0)
# An I tag may follow only the B tag or the I tag of the same label.
IS_INVALID_TRANSITION = (
    IS_INSIDE_TAG & (_TAG_IDS[:, None] != _TAG_IDS) & (_TAG_IDS[:, None] != _TAG_IDS - 1)
)


@dataclass(frozen=True, slots=True)
class TagSpans:
    """N spans as arrays (N,). `end_word` is exclusive, and `label` is an index into LABELS."""

    start_word: IntArray
    end_word: IntArray
    label: IntArray
    probability: FloatArray


@dataclass(frozen=True, slots=True)
class PackedSegments:
    """An order of the rows by step: row 0 of every segment, then row 1, with longer segments first.

    `rows[order][inverse_order]` equals `rows`. Each of `steps` holds two slices of the packed rows:
    the predecessors of one step's rows, and those rows. Slices are faster than index arrays.
    """

    order: IntArray
    inverse_order: IntArray
    steps: list[tuple[slice, slice]]


class CrfDecoder:
    """`scores` has pytorch-crf's layout: `transitions[a, b]` is the score of tag b after tag a."""

    def __init__(self, scores: Mapping[str, FloatArray] | None = None) -> None:
        scores = scores or {}
        self.start = np.where(IS_INSIDE_TAG, FORBIDDEN_SCORE, scores.get("start", 0.0))
        self.transitions = np.where(
            IS_INVALID_TRANSITION, FORBIDDEN_SCORE, scores.get("transitions", 0.0)
        )
        self.end = np.zeros(len(TAGS)) + scores.get("end", 0.0)
        self._transition_potentials = np.exp(self.transitions)

    @classmethod
    def from_file(cls, path: Path) -> Self:
        return cls(load_file(path))

    def decode(self, emissions: FloatArray) -> tuple[IntArray, TagSpans]:
        """Return the best valid BIO tags (W,) for `emissions` (W, 29), and their spans."""
        is_fixed = emissions[:, 0] - _compute_row_maxima(emissions[:, 1:]) > OUTSIDE_TAG_MARGIN
        is_fixed[:-1] &= is_fixed[1:]
        # Each word that is not fixed gets one row in `scores`.
        word_indices = np.flatnonzero(~is_fixed)
        tags = np.zeros(len(emissions), np.int64)
        if not len(word_indices):
            return tags, TagSpans(word_indices, word_indices, word_indices, np.zeros(0))
        first_rows = np.flatnonzero(np.diff(word_indices, prepend=-2) > 1)
        last_rows = np.append(first_rows[1:], len(word_indices)) - 1
        scores = emissions[word_indices].astype(np.float64)
        scores[first_rows] += np.where(
            word_indices[first_rows, None] == 0, self.start, self.transitions[0]
        )
        scores[last_rows] += np.where(
            word_indices[last_rows, None] == len(tags) - 1, self.end, self.transitions[:, 0]
        )
        segments = _pack_segments(first_rows, last_rows)
        scores = scores[segments.order]
        tags[word_indices] = path = self._run_viterbi(scores, segments)
        first, last, probability = self._score_spans(
            *self._run_forward_backward(scores, segments), path, last_rows
        )
        return tags, TagSpans(
            word_indices[first], word_indices[last] + 1, path[first] // 2, probability
        )

    def _run_viterbi(self, packed_scores: FloatArray, segments: PackedSegments) -> IntArray:
        best_scores, transitions = packed_scores.copy(), self.transitions[:, None]
        for previous, current in segments.steps:
            # With the previous tag as the first axis, numpy reduces whole contiguous blocks.
            candidates = np.add(best_scores[previous].T[:, :, None], transitions, order="C")
            best_scores[current] += candidates.max(0)
        path: IntArray = best_scores.argmax(1)
        for previous, current in reversed(segments.steps):
            path[previous] = (best_scores[previous] + self.transitions.T[path[current]]).argmax(1)
        return path[segments.inverse_order]

    def _run_forward_backward(
        self, packed_scores: FloatArray, segments: PackedSegments
    ) -> tuple[FloatArray, FloatArray]:
        """Return the forward and backward messages. Only the latter has a row's own potential."""
        potentials = np.exp(packed_scores - _compute_row_maxima(packed_scores)[:, None]) + 1e-200
        transitions = self._transition_potentials
        backward, forward = potentials.copy(), np.ones_like(potentials)
        for previous, current in reversed(segments.steps):
            backward[previous] *= _normalise_rows(backward[current] @ transitions.T)
        for previous, current in segments.steps:
            forward[current] = _normalise_rows(
                (forward[previous] * potentials[previous]) @ transitions
            )
        return forward[segments.inverse_order], backward[segments.inverse_order]

    def _score_spans(
        self, forward: FloatArray, backward: FloatArray, path: IntArray, last_rows: IntArray
    ) -> tuple[IntArray, IntArray, FloatArray]:
        """Return the first row, the last row and the marginal probability of each span in `path`.

        `last_rows` holds the last row of each segment.
        """
        transitions = self._transition_potentials
        first = np.flatnonzero(path % 2)
        is_continued = np.append(IS_INSIDE_TAG[path[1:]], False)
        last = np.flatnonzero((path > 0) & ~is_continued)
        # The probability that the next row continues the entity, given this row's tag in `path`.
        next_tag_probabilities = _normalise_rows(transitions[path] * np.roll(backward, -1, 0))
        continuation = next_tag_probabilities[np.arange(len(path)), path + path % 2]
        continuation[last_rows] = 0
        step_probabilities = np.where(is_continued, continuation, 1 - continuation).clip(1e-12)
        log_sums = np.append(0, np.cumsum(np.log(step_probabilities)))
        marginals = _normalise_rows(forward[first] * backward[first])
        start_probabilities = marginals[np.arange(len(first)), path[first]]
        return first, last, start_probabilities * np.exp(log_sums[last + 1] - log_sums[first])


def _pack_segments(first_rows: IntArray, last_rows: IntArray) -> PackedSegments:
    lengths = last_rows + 1 - first_rows
    longest_first = np.argsort(-lengths, kind="stable")
    step_sizes = np.searchsorted(-lengths[longest_first], -np.arange(lengths.max())).tolist()
    sorted_rows = first_rows[longest_first]
    order = np.concatenate([sorted_rows[:size] + step for step, size in enumerate(step_sizes)])
    starts = list(accumulate(step_sizes, initial=0))
    steps = [
        (slice(previous, previous + size), slice(start, start + size))
        for previous, start, size in zip(starts, starts[1:], step_sizes[1:], strict=False)
    ]
    return PackedSegments(order, np.argsort(order), steps)


def _compute_row_maxima(scores: FloatArray) -> FloatArray:
    """Return `scores.max(1)`, which numpy computes several times more slowly for short rows."""
    maxima: FloatArray = np.ascontiguousarray(scores.T).max(0)
    return maxima


def _normalise_rows(potentials: FloatArray) -> FloatArray:
    probabilities: FloatArray = potentials / potentials.sum(1, keepdims=True)
    return probabilities
