"""Segment words into sentences, from start probabilities and the conventions of judgments."""

import re
from itertools import pairwise

import numpy as np

from peshkar.annotations import MAX_SENTENCE_CHARACTERS
from peshkar.models.arrays import BoolArray, FloatArray, IntArray
from peshkar.models.words import Words
from peshkar.text.whitespace import normalise_whitespace

_COUNTER = r"(?:\d{1,3}(?:\.\d{1,3}){0,4}[A-Za-z]?|[ivxl]{1,7}|[IVXL]{1,7}|[A-Za-z])"
# Matches "3.", "12.1", "(iv)" and "“7.".
PARAGRAPH_NUMBER_PATTERN = re.compile(
    rf"(?:[\"“‘'(\[]{{0,2}}\s*{_COUNTER}\s*(?:[.)\]:-]\s*){{0,3}}){{1,2}}"
)
MAX_NUMBER_CHARACTERS = 24


def find_sentences(
    words: Words, start_probabilities: FloatArray, is_inside_entity: BoolArray
) -> IntArray:
    """Partition `words` into word ranges (S, 2) of at most MAX_SENTENCE_CHARACTERS.

    `start_probabilities` and `is_inside_entity` have shape (W,). A sentence starts inside an entity
    only if the length limit requires it.
    """
    start_scores = np.where(is_inside_entity, -1.0, start_probabilities)
    candidates = [0, *(np.flatnonzero(start_scores[1:] > 0.5) + 1).tolist(), len(words)]
    boundaries = [0]
    for start_word, end_word in pairwise(_merge_paragraph_numbers(words, candidates)):
        boundaries += _split_long_sentence(words, start_scores, start_word, end_word)
    return np.array(list(pairwise(boundaries)))


def _merge_paragraph_numbers(words: Words, boundaries: list[int]) -> list[int]:
    """Merge a bare paragraph number into the next sentence, or a final one into the previous."""
    starts = words.start[boundaries[:-1]].tolist()
    ends = words.extended_end[np.array(boundaries[1:]) - 1].tolist()
    merged = [0]
    for boundary, start, end in zip(boundaries[1:], starts, ends, strict=True):
        if not _is_paragraph_number(words.text, start, end):
            merged.append(boundary)
    return [*(merged[:-1] or [0]), boundaries[-1]]


def _is_paragraph_number(text: str, start: int, end: int) -> bool:
    number = normalise_whitespace(text[start : min(end, start + 8 * MAX_NUMBER_CHARACTERS)])
    return len(number) <= MAX_NUMBER_CHARACTERS and bool(PARAGRAPH_NUMBER_PATTERN.fullmatch(number))


def _split_long_sentence(
    words: Words, start_scores: FloatArray, start_word: int, end_word: int
) -> list[int]:
    """Return the end word of each part, splitting at the best starts within the length limit."""
    ends = []
    while words.extended_end[end_word - 1] - words.start[start_word] > MAX_SENTENCE_CHARACTERS:
        latest = int(
            words.extended_end.searchsorted(
                words.start[start_word] + MAX_SENTENCE_CHARACTERS, "right"
            )
        )
        earliest = start_word + max((latest - start_word) // 4, 1)
        follows_whitespace = words.separator_type[earliest : latest + 1] > 0
        start_word = earliest + int(
            (start_scores[earliest : latest + 1] + follows_whitespace).argmax()
        )
        ends.append(start_word)
    return [*ends, end_word]
