"""Find the letters A to H that law reports print down the margin of each page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from peshkar.documents.sequences import backtrack_sequence
from peshkar.text.spans import OffsetRange

LETTER_PATTERN = re.compile(
    r"""
    [A-Hc] (?<!\S.)     # OCR reads the margin's "C" as "c".
    (?: (?P<line_end> (?=[ ]*+(?:\n|\Z)) ) | (?=[ ]) )
    """,
    re.VERBOSE,
)
# A word that a letter labels, as in "Schedule B".
LABEL_WORD_PATTERN = re.compile(
    r"\b(?:annexure|appendix|block|category|class|clause|ex(?:hibit|h|t)?|form|grade|group|mark"
    r"|part|schedule|table|type)\.?\s*\Z",
    re.IGNORECASE,
)
MAX_STEP, MAX_STEP_CHARACTERS = 4, 900
MIN_INTERRUPTION_COUNT = 3
# The number of earlier candidates that can precede a letter in a sequence.
LOOKBACK_COUNT = 8


@dataclass(frozen=True, slots=True)
class MarginLetter:
    """`index` is 0 for A. `side` is -1 at a line's start, 1 at its end and 0 alone on a line."""

    offset: int
    index: int
    side: int
    interrupts_sentence: bool


def find_margin_letters(text: str) -> Iterator[OffsetRange]:
    """Yield letters that cycle through the alphabet at line edges and interrupt sentences."""
    candidates = list(_find_candidates(text))
    if sum(letter.interrupts_sentence for letter in candidates) < MIN_INTERRUPTION_COUNT:
        return
    for sequence in _find_sequences(candidates):
        interruption_count = sum(letter.interrupts_sentence for letter in sequence)
        has_most_letters = len({letter.index for letter in sequence}) >= 5
        if has_most_letters and interruption_count >= max(
            MIN_INTERRUPTION_COUNT, len(sequence) / 4
        ):
            yield from ((letter.offset, letter.offset + 1) for letter in sequence)


def _find_candidates(text: str) -> Iterator[MarginLetter]:
    for match in LETTER_PATTERN.finditer(text):
        offset = match.start()
        prefix = text[max(offset - 200, 0) : offset]
        is_line_start, is_line_end = prefix.rstrip(" ")[-1:] in "\n", match["line_end"] is not None
        if not (is_line_start or is_line_end) or LABEL_WORD_PATTERN.search(prefix.rstrip()[-12:]):
            continue
        follows_sentence = prefix.rstrip()[-1:] in '.:?”"'
        precedes_lower_case = text[offset + 1 : offset + 200].lstrip()[:1].islower()
        is_article = match[0] == "A" and follows_sentence and precedes_lower_case
        if not is_article and (match[0] != "c" or (is_line_start and is_line_end)):
            index, side = ord(match[0].upper()) - ord("A"), is_line_end - is_line_start
            yield MarginLetter(offset, index, side, precedes_lower_case and not follows_sentence)


def _find_sequences(candidates: list[MarginLetter]) -> Iterator[list[MarginLetter]]:
    """Yield disjoint sequences, from the end of the text to its start."""
    scores: dict[MarginLetter, float] = {}
    predecessors: dict[MarginLetter, MarginLetter | None] = {}
    for index, letter in enumerate(candidates):
        options: dict[MarginLetter | None, float] = {None: 0}
        for previous in candidates[max(index - LOOKBACK_COUNT, 0) : index]:
            if (cost := _get_step_cost(previous, letter)) is not None:
                options[previous] = scores[previous] - cost
        predecessors[letter] = max(options, key=options.__getitem__)
        scores[letter] = max(options.values()) + 1 + letter.interrupts_sentence / 2
    # A sequence ends at the best of the last few candidates, as later ones may be body text.
    while candidates:
        last = max(candidates[-LOOKBACK_COUNT:], key=scores.__getitem__)
        yield (sequence := backtrack_sequence(last, predecessors))
        while candidates and candidates[-1].offset >= sequence[0].offset:
            candidates.pop()


def _get_step_cost(previous: MarginLetter, letter: MarginLetter) -> float | None:
    """Return the penalty for skipped letters, or None if `letter` cannot follow `previous`."""
    step = (letter.index - previous.index) % 8
    if not 0 < step <= MAX_STEP or letter.offset - previous.offset > step * MAX_STEP_CHARACTERS:
        return None
    changes_side_within_page = letter.index > previous.index and letter.side * previous.side < 0
    return None if changes_side_within_page else (step - 1) / 4
