"""Partition sentences into passages, by dynamic programming over the costs below.

A cost is in characters: the length of text under another role that is equally undesirable.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from peshkar.annotations import Role
from peshkar.export.sentence_context import SentenceContext

MIN_PASSAGE_CHARACTERS = 200
# Bounds the running time when `max_characters` is very large.
MAX_PASSAGE_SENTENCES = 200
SHORT_PASSAGE_COST = 5_000
# For each character that is quoted in a passage of the court's own words, or the reverse.
QUOTATION_MISMATCH_COST = 3
# The cost of a boundary, by the strongest change at it. The first is free.
PARAGRAPH_BOUNDARY_COST, LINE_BOUNDARY_COST, SENTENCE_BOUNDARY_COST = 10, 25, 50
# Multiplies the squared length relative to the maximum, so that a long run splits evenly.
LENGTH_COST = 8


def partition_sentences(
    contexts: Sequence[SentenceContext], lengths: Sequence[int], max_characters: int
) -> Iterator[slice]:
    """Yield consecutive slices of `contexts`. `lengths` are those of the displayed sentences.

    A slice of several sentences spans at most `max_characters`, and lies within one opinion.
    """
    start = 0
    for _, group in groupby(contexts, lambda context: context.opinion):
        end = start + len(opinion_contexts := list(group))
        boundaries = _find_boundaries(opinion_contexts, lengths[start:end], max_characters)
        yield from (slice(start + first, start + last) for first, last in pairwise(boundaries))
        start = end


def _find_boundaries(
    contexts: Sequence[SentenceContext], lengths: Sequence[int], max_characters: int
) -> list[int]:
    """Return the indices at which the cheapest partition starts a passage, then the length."""
    costs = [0.0] + [math.inf] * len(contexts)
    predecessors = [0] * len(costs)
    for start, context in enumerate(contexts):
        prefix_cost = costs[start] + (start and _get_boundary_cost(contexts[start - 1], context))
        for end, cost in _generate_passage_costs(contexts, lengths, start, max_characters):
            if prefix_cost + cost < costs[end]:
                costs[end], predecessors[end] = prefix_cost + cost, start
    boundaries = [len(contexts)]
    while boundaries[-1]:
        boundaries.append(predecessors[boundaries[-1]])
    return boundaries[::-1]


def _get_boundary_cost(previous: SentenceContext, context: SentenceContext) -> int:
    if (previous.sentence.role, previous.is_quoted) != (context.sentence.role, context.is_quoted):
        return 0
    if previous.sentence.paragraph != context.sentence.paragraph or context.newline_count > 1:
        return PARAGRAPH_BOUNDARY_COST
    return LINE_BOUNDARY_COST if context.newline_count else SENTENCE_BOUNDARY_COST


def _generate_passage_costs(
    contexts: Sequence[SentenceContext], lengths: Sequence[int], start: int, max_characters: int
) -> Iterator[tuple[int, float]]:
    """Yield the end index and the cost of each valid passage that begins at index `start`."""
    role_lengths: dict[Role | None, int] = defaultdict(int)
    total_length = quoted_length = main_role_length = 0
    start_offset = contexts[start].sentence.start
    for index in range(start, min(start + MAX_PASSAGE_SENTENCES, len(contexts))):
        sentence, length = contexts[index].sentence, lengths[index]
        total_length += length
        text_length = total_length + index - start  # With one separator between sentences.
        if index > start and max(sentence.end - start_offset, text_length) > max_characters:
            return
        role_lengths[sentence.role] += length
        main_role_length = max(main_role_length, role_lengths[sentence.role])
        quoted_length += length * contexts[index].is_quoted
        cost = (
            (total_length - main_role_length)
            + QUOTATION_MISMATCH_COST * min(quoted_length, total_length - quoted_length)
            + SHORT_PASSAGE_COST * (text_length < MIN_PASSAGE_CHARACTERS)
            + LENGTH_COST * (text_length / max_characters) ** 2
        )
        yield index + 1, cost
