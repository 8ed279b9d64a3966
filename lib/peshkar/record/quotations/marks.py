"""Pair double quotation marks, which may be nested, repeated on each paragraph, or missing."""

import re
from bisect import bisect_right
from dataclasses import dataclass

from peshkar.text.spans import OffsetRange

# Some PDF fonts map “ and ” to ― and ‖, and typists double the single marks.
_MARK_PATTERN = re.compile(r"""[“”"―‖]|''|‘‘|’’|``""")
_OPENING_MARKS = ("“", "‘‘", "``", "―")
_CLOSING_MARKS = ("”", "’’", "‖")
_INTRODUCTION_END_PATTERN = re.compile(
    r"""
    (?: : | \b(?:under|follows|thus|below) [.;,]? )     # "held:", "as follows."
    [-–—−\s]* \Z
    """,
    re.VERBOSE,
)
_MAX_INLINE_CHARACTERS = 1_200
_MAX_BLOCK_CHARACTERS = 40_000
_MAX_DEPTH = 8


@dataclass(frozen=True, slots=True)
class _OpeningMark:
    """`is_block` is true if the mark starts a line or follows an introduction."""

    offset: int
    is_block: bool


def pair_quotation_marks(text: str, paragraph_starts: list[int]) -> list[OffsetRange]:
    """Return the span of each pair of marks, including nested pairs, ordered by its end.

    `paragraph_starts` are the offsets of the court's numbered paragraphs.
    """
    spans: list[OffsetRange] = []
    stack: list[_OpeningMark] = []
    for match in _MARK_PATTERN.finditer(text):
        offset = match.start()
        prefix, suffix = text[max(offset - 120, 0) : offset], text[match.end() : match.end() + 8]
        stripped_prefix = prefix.rstrip()
        starts_line = "\n" in prefix[len(stripped_prefix) :] or not stripped_prefix
        is_introduced = bool(_INTRODUCTION_END_PATTERN.search(stripped_prefix[-16:]))
        stack = [mark for mark in stack[-_MAX_DEPTH:] if not _has_expired(mark, offset)]
        if not _is_opening(match[0], prefix, suffix, is_introduced, bool(stack)):
            if stack:
                spans.append((stack.pop().offset, match.end()))
        elif is_introduced:
            # The court has resumed since any mark that precedes its current paragraph.
            index = bisect_right(paragraph_starts, offset)
            paragraph_start = paragraph_starts[index - 1] if index else 0
            stack = [mark for mark in stack if mark.offset > paragraph_start]
            stack.append(_OpeningMark(offset, True))
        elif not starts_line or stripped_prefix[-1:].islower():
            stack.append(_OpeningMark(offset, False))
        elif not (stack and stack[-1].is_block) or _is_closed_soon(text, match.end()):
            # Otherwise the mark only continues a quotation of several paragraphs.
            stack.append(_OpeningMark(offset, True))
    return spans


def _has_expired(mark: _OpeningMark, offset: int) -> bool:
    limit = _MAX_BLOCK_CHARACTERS if mark.is_block else _MAX_INLINE_CHARACTERS
    return offset - mark.offset > limit


def _is_closed_soon(text: str, offset: int) -> bool:
    """Return whether the mark that ends at `offset` encloses a term, as in: "Court" means."""
    return bool(_MARK_PATTERN.search(text, offset, offset + 50))


def _is_opening(mark: str, prefix: str, suffix: str, is_introduced: bool, is_open: bool) -> bool:
    """Return whether `mark`, between `prefix` and `suffix`, opens a quotation.

    `is_open` is true if an earlier quotation is not yet closed.
    """
    ends_line = not suffix.partition("\n")[0].strip()
    if mark in _CLOSING_MARKS:
        return is_introduced and not ends_line and prefix[-1].isspace()
    if mark in _OPENING_MARKS:
        return is_introduced or not (ends_line and prefix.rstrip().endswith("."))
    if prefix[-1:].isalnum():
        return False
    if is_introduced or ends_line:
        return is_introduced and not (ends_line and is_open)
    has_space_before = not prefix or prefix[-1].isspace() or prefix[-1] in "([-—"
    has_space_after = suffix[0].isspace() or (suffix[0] in ".,;:)" and suffix[1:2] not in ".…")
    if has_space_before != has_space_after:
        return has_space_before
    # Some sentence splitters move a closing mark to the next line: void.\n" The
    return not is_open and not prefix.endswith(".\n")
