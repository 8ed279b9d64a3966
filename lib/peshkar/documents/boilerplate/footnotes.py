"""Detect footnotes. A marker references a footnote from the body; a label starts the footnote."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from peshkar.documents.boilerplate.continuations import find_continuation
from peshkar.text.footnotes import (
    FROM_SUPERSCRIPT,
    SUPERSCRIPT_DIGITS,
    SUPERSCRIPT_NUMBER_PATTERN,
    TO_SUPERSCRIPT,
)
from peshkar.text.spans import OffsetRange, trim_span

# The text before a superscript that is an exponent: "40 m²", "3 x 10⁵".
EXPONENT_BASE_PATTERN = re.compile(r"(?:\b(?:[ckm]?m|ft|mtr?s?)|[x×] ?10)\Z")
SUPERSCRIPT_BLOCK_PATTERN = re.compile(
    rf"\n *+([{SUPERSCRIPT_DIGITS}]++ *+\S[^\n]*+(?:\n[^\n]++)*+)"
)
SUPERSCRIPT_LABEL_PATTERN = re.compile(rf"^ *+([{SUPERSCRIPT_DIGITS}]+)", re.MULTILINE)
PLAIN_LABEL_PATTERN = re.compile(
    r"\n *+(?P<number>[1-9][0-9]{0,2})(?:(?P<period>\.)\s|(?=\s|[A-Z“‘\"]|[(\[][0-9]{4}))"
)
# The text before a marker in ordinary digits, most reliable first. "No.3" and "PW3" do not match.
MARKER_PREFIX_PATTERNS = [
    re.compile(rf"(?:{prefix})\Z")
    for prefix in (
        # A word or its punctuation: "State2", "Act,2".
        r"[a-z]{3}|[”’\")\]]|(?:[a-z]{4}|[”’\")\]]|Act|Ors|Anr|Ltd|\b(?:19|20)\d\d)[.,;:][”’\"]?",
        # A short name, but not an abbreviation that a number follows: "Goa2", not "Art2".
        r"\b(?!Art|Ex[ht]|Fig|Nos|Sec|Vol)[A-Z][a-z]{2}",
        # A year: "19612".
        r"(?<![\d/.,-])(?:18|19|20)\d\d|\d\.\d\d\.(?:19|20)\d\d|[/ ](?:19|20)\d\d",
        # An abbreviation: "IPC2", "U.P.2".
        r"[A-Z]{3}|[A-Z]\.[A-Z]\.",
        # A line break, if the marker is alone on its line.
        r"\S *\n *",
    )
]
LABEL_PATTERN = re.compile(rf"[0-9]{{1,9}}|[{SUPERSCRIPT_DIGITS}]{{1,9}}")
BRACKETED_LABEL_PATTERN = re.compile(r"\n *+\[([0-9]{1,3})\]")
BRACKETED_MARKER_PATTERN = re.compile(r"\[(?<!\s.)([0-9]{1,3})\]")  # "State of Goa[1]"
PARAGRAPH_LABEL_PATTERN = re.compile(r"^ *+([0-9]{1,3})\.\s", re.MULTILINE)
MAX_ENDNOTE_CHARACTERS = 400
MAX_BLOCK_CHARACTERS = 5000
MAX_PAGE_CHARACTERS = 12_000


@dataclass(slots=True)
class DetectedFootnote:
    """`parts` has one span for each page. The first one starts with `label`."""

    number: int
    label: OffsetRange
    parts: list[OffsetRange]
    marker: OffsetRange | None = None


@dataclass(slots=True)
class Footnotes:
    """`notes` and `markers` are in text order. `markers` include those without a footnote.

    `last_number` is the number of the last footnote found with a label in ordinary digits.
    """

    notes: list[DetectedFootnote] = field(default_factory=list)
    markers: list[OffsetRange] = field(default_factory=list)
    last_number: int = 0

    def add_block(self, text: str, label_starts: list[int], block_end: int) -> None:
        """Add consecutive footnotes, each of which ends where the next one starts."""
        for start, end in pairwise([*label_starts, block_end]):
            if label := LABEL_PATTERN.match(text, start):
                parts = [trim_span(text, start, end)]
                self.notes.append(DetectedFootnote(_parse_number(label[0]), label.span(), parts))


def find_footnotes(
    text: str, page_spans: Iterable[OffsetRange], small_print_starts: list[int]
) -> Footnotes:
    """Find the footnotes at the end of each page. The boilerplate in `text` must be masked.

    `small_print_starts` are the sorted offsets at which a PDF's blocks of small print start.
    """
    footnotes = Footnotes()
    last_note = None
    for start, end in page_spans:
        note_count = len(footnotes.notes)
        if not _add_superscript_footnotes(footnotes, text, start, end):
            _add_plain_footnotes(footnotes, text, max(start, end - MAX_PAGE_CHARACTERS), end)
        new_notes = footnotes.notes[note_count:]
        body = trim_span(text, start, new_notes[0].label[0] if new_notes else end)
        if last_note and (
            part := find_continuation(text, last_note.parts[-1], body, small_print_starts)
        ):
            last_note.parts.append(part)
        else:
            last_note = None
        last_note = new_notes[-1] if new_notes else last_note
    brackets = [] if footnotes.notes else _add_bracketed_endnotes(footnotes, text)
    label_starts = {note.label[0] for note in footnotes.notes}
    footnotes.markers = sorted([*footnotes.markers, *_find_superscript_markers(text, label_starts)])
    _link_markers(footnotes, text)
    footnotes.markers = sorted(footnotes.markers + brackets)
    return footnotes


def _add_bracketed_endnotes(footnotes: Footnotes, text: str) -> list[OffsetRange]:
    """Add the notes "[1] ..." that end `text` and have markers. Return the brackets' spans."""
    first_start = text.rfind("[1]")
    if first_start < 0 or text[max(first_start - 200, 0) : first_start].rstrip(" ")[-1:] != "\n":
        return []
    labels = list(BRACKETED_LABEL_PATTERN.finditer(text, text.rfind("\n", 0, first_start)))
    markers = [
        marker
        for marker in BRACKETED_MARKER_PATTERN.finditer(text, 0, first_start)
        if int(marker[1]) <= len(labels)
    ]
    is_sequence = [int(label[1]) for label in labels] == [*range(1, len(labels) + 1)]
    is_short = len(text) - first_start < MAX_ENDNOTE_CHARACTERS * len(labels)
    if not (is_sequence and is_short and 2 * len(markers) > len(labels)):
        return []
    ends = [label.start() for label in labels[1:]]
    # Other text, such as signatures, can follow the last note.
    last_end = text.find("\n\n", labels[-1].end())
    for label, end in zip(labels, [*ends, last_end if last_end > 0 else len(text)], strict=True):
        footnotes.add_block(text, [label.start(1)], end)
    footnotes.markers += [marker.span(1) for marker in markers]
    return [
        (offset, offset + 1)
        for match in labels + markers
        for offset in (match.start(1) - 1, match.end(1))
    ]


def _parse_number(digits: str) -> int:
    return int(digits[:9].translate(FROM_SUPERSCRIPT))


def _link_markers(footnotes: Footnotes, text: str) -> None:
    """Link each footnote to the last preceding marker that has its number."""
    remaining_markers = deque(footnotes.markers)
    unlinked_markers: dict[int, OffsetRange] = {}
    for note in footnotes.notes:
        while remaining_markers and remaining_markers[0] < note.label:
            start, end = remaining_markers.popleft()
            unlinked_markers[_parse_number(text[start:end])] = start, end
        note.marker = unlinked_markers.pop(note.number, None)


def _find_superscript_markers(text: str, label_starts: set[int]) -> Iterator[OffsetRange]:
    for match in SUPERSCRIPT_NUMBER_PATTERN.finditer(text):
        start = match.start()
        if not (
            start in label_starts or EXPONENT_BASE_PATTERN.search(text, max(start - 6, 0), start)
        ):
            yield match.span()


def _add_superscript_footnotes(footnotes: Footnotes, text: str, start: int, end: int) -> bool:
    """Add the page's footnotes with superscript labels, and return whether there were any."""
    blocks = [
        trim_span(text, *match.span(1))
        for match in SUPERSCRIPT_BLOCK_PATTERN.finditer(text, start, end)
    ]
    for block_start, block_end in blocks:
        labels = SUPERSCRIPT_LABEL_PATTERN.finditer(text[block_start:block_end])
        footnotes.add_block(text, [block_start + label.start(1) for label in labels], block_end)
    return bool(blocks)


def _add_plain_footnotes(footnotes: Footnotes, text: str, start: int, end: int) -> None:
    """Add footnotes labelled in ordinary digits. Unlike a list, they have a marker on the page."""
    labels = {
        int(label["number"]): label
        for label in PLAIN_LABEL_PATTERN.finditer(text, max(start, end - MAX_BLOCK_CHARACTERS), end)
    }
    expected_numbers = [1, *range(footnotes.last_number + 1, footnotes.last_number + 6)]
    referenced_numbers = [
        number
        for number, label in labels.items()
        if _is_referenced(text, start, end, label, number in expected_numbers)
    ]
    if not referenced_numbers:
        return
    first = last = min(referenced_numbers, key=lambda number: labels[number].start())
    while (
        first - 1 > footnotes.last_number
        and _has_successor(labels, first - 1)
        and not labels[first]["period"]
    ):
        first -= 1
    while _has_successor(labels, last):
        last += 1
    body_end = labels[first].start("number")
    label_starts = [labels[number].start("number") for number in range(first, last + 1)]
    footnotes.add_block(text, label_starts, end)
    footnotes.last_number = last
    for number in range(first, last + 1):
        if marker := _find_inline_marker(text, start, body_end, number, MARKER_PREFIX_PATTERNS):
            footnotes.markers.append(marker)
            start = marker[1]


def _has_successor(labels: dict[int, re.Match[str]], number: int) -> bool:
    """Whether label `number` is followed by label `number + 1` in the same style."""
    label, successor = labels.get(number), labels.get(number + 1)
    return bool(
        label
        and successor
        and label.start() < successor.start()
        and label["period"] == successor["period"]
    )


def _is_referenced(
    text: str, start: int, end: int, label: re.Match[str], is_expected: bool
) -> bool:
    # "2." is also the style of paragraph numbers, but a paragraph is longer than a footnote.
    if (label["period"] and end - label.start() > 400) or not text[label.end() : end].strip():
        return False
    superscript = label["number"].translate(TO_SUPERSCRIPT)
    if superscript in SUPERSCRIPT_NUMBER_PATTERN.findall(text, start, label.start()):
        return True
    if not is_expected:
        return False
    paragraph_numbers = PARAGRAPH_LABEL_PATTERN.findall(text, start, label.start())
    if label["period"] and paragraph_numbers[-1:] == [str(int(label["number"]) - 1)]:
        return False
    return bool(
        _find_inline_marker(
            text, start, label.start(), int(label["number"]), MARKER_PREFIX_PATTERNS[:-1]
        )
    )


def _find_inline_marker(
    text: str, start: int, end: int, number: int, prefix_patterns: list[re.Pattern[str]]
) -> OffsetRange | None:
    """Find the marker `number` in ordinary digits, unless the span has it as a superscript."""
    body = text[start:end]
    digits = str(number)
    if digits.translate(TO_SUPERSCRIPT) in SUPERSCRIPT_NUMBER_PATTERN.findall(body):
        return None
    offsets = [match.start() for match in re.finditer(rf"{digits}(?![\w/-]|[.,]\d)", body)]
    for pattern in prefix_patterns:
        for offset in offsets:
            has_valid_suffix = (
                pattern is not MARKER_PREFIX_PATTERNS[-1]
                or body[offset + len(digits) :].lstrip(" ")[:1] == "\n"
            )
            if has_valid_suffix and pattern.search(body, max(offset - 12, 0), offset):
                return start + offset, start + offset + len(digits)
    return None
