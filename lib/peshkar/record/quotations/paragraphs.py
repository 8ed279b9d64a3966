"""Distinguish the court's own paragraph numbers from those of lists and quoted paragraphs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter, itemgetter

_PARAGRAPH_NUMBER_PATTERN = re.compile(
    r"""
    \n [^\S\n]{0,80}+
    (?P<mark>[“"][ ]?)?
    (?: (?P<number>\d{1,3}) [ ]?[.)] (?!\d)             # "12. The", "12)"; not "12.3.2020"
      | \[ (?P<bracketed>\d{1,3}) \]                    # "[12]"
    )
    """,
    re.VERBOSE,
)
# The end of a line whose sentence continues on the next line: "under Section\n302. The"
_OPEN_SENTENCE_PATTERN = re.compile(r"(?:[a-z,]|\bNos?\.)\Z")
# A sequence may skip numbers, because text extraction loses some.
_MAX_SKIP_COUNT = 2
_SKIP_PENALTY = 0.6
_DOUBTFUL_WEIGHT = 0.1
# The weight of a number that continues a list or a quotation.
_NESTED_WEIGHT = 0.5


@dataclass(frozen=True, slots=True)
class _Sequence:
    """A linked list of ascending paragraph numbers, from the last to the first."""

    score: float
    offset: int
    previous: _Sequence | None


def find_paragraph_starts(text: str, start: int) -> list[int]:
    """Return the offsets of the best sequence of consecutive paragraph numbers after `start`."""
    best_by_number: dict[int, _Sequence] = {}
    for offset, number, weight in _find_paragraph_numbers(text, start):
        options = [
            (previous.score - _SKIP_PENALTY * skip_count, previous)
            for skip_count in range(_MAX_SKIP_COUNT + 1)
            if (previous := best_by_number.get(number - 1 - skip_count))
        ]
        score, predecessor = max(
            [*options, (-_SKIP_PENALTY * (number - 1), None)], key=itemgetter(0)
        )
        # On a tie the later number wins: the earlier one is in a quotation or a list.
        if number not in best_by_number or score + weight >= best_by_number[number].score:
            best_by_number[number] = _Sequence(score + weight, offset, predecessor)
    sequence = max(best_by_number.values(), key=attrgetter("score"), default=None)
    offsets = []
    while sequence:
        offsets.append(sequence.offset)
        sequence = sequence.previous
    return offsets[::-1]


def _find_paragraph_numbers(text: str, start: int) -> Iterator[tuple[int, int, float]]:
    """Yield the offset and the value of each number, and the weight of its being the court's."""
    next_nested_number = None
    for match in _PARAGRAPH_NUMBER_PATTERN.finditer(text, max(start - 1, 0)):
        number = int(match["number"] or match["bracketed"])
        prefix = text[max(match.start() - 60, 0) : match.start()].rstrip(" \t\r\n\xa0-–—")
        if match["mark"] or prefix.endswith(":"):
            weight, next_nested_number = _DOUBTFUL_WEIGHT, number + 1
        elif number == next_nested_number:
            weight, next_nested_number = _NESTED_WEIGHT, number + 1
        elif _OPEN_SENTENCE_PATTERN.search(prefix[-4:]):
            weight = _DOUBTFUL_WEIGHT
        else:
            weight, next_nested_number = 1.0, None
        if not match["mark"]:
            yield match.start(), number, weight
