"""Operations on half-open (start, end) spans, whose offsets count Unicode code points."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Protocol

type OffsetRange = tuple[int, int]


class HasOffsets(Protocol):
    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


@dataclass(frozen=True, slots=True)
class OffsetMap:
    """Maps offsets in the output of `concatenate_spans` to offsets in its source.

    Segment i starts at `output_starts[i]` in the output and is a copy of `source_spans[i]`.
    """

    output_starts: list[int]
    source_spans: list[OffsetRange]

    def map_start(self, offset: int) -> int:
        """Return the source offset of the character at `offset`."""
        index = max(bisect_right(self.output_starts, offset) - 1, 0)
        start, end = self.source_spans[index]
        return min(start + offset - self.output_starts[index], end)

    def map_end(self, offset: int) -> int:
        """Return the source offset that follows the character at `offset - 1`."""
        index = max(bisect_left(self.output_starts, offset) - 1, 0)
        start, end = self.source_spans[index]
        return min(start + offset - self.output_starts[index], end)

    def map_span(self, span: OffsetRange) -> OffsetRange:
        start = self.map_start(span[0])
        return start, max(start, self.map_end(span[1]))


def concatenate_spans(source: str, parts: Iterable[OffsetRange | str]) -> tuple[str, OffsetMap]:
    """Concatenate `parts`, each a span of `source` or a literal string."""
    segments = []
    offset_map = OffsetMap([0], [(0, 0)])
    output_length = 0
    for part in parts:
        segment = part if isinstance(part, str) else source[part[0] : part[1]]
        if segment and not isinstance(part, str):
            offset_map.output_starts.append(output_length)
            offset_map.source_spans.append(part)
        segments.append(segment)
        output_length += len(segment)
    return "".join(segments), offset_map


def complement_spans(spans: Iterable[OffsetRange], start: int, end: int) -> Iterator[OffsetRange]:
    """Yield the ranges of [`start`, `end`) before, between and after sorted, disjoint `spans`.

    Empty ranges are included, so n spans yield n + 1 ranges.
    """
    for span_start, span_end in spans:
        yield start, span_start
        start = span_end
    yield start, end


def merge_spans(spans: Iterable[OffsetRange], text: str) -> list[OffsetRange]:
    """Sort `spans` and merge those that overlap or are separated only by whitespace in `text`."""
    merged_spans: list[OffsetRange] = []
    for start, end in sorted(spans):
        if merged_spans and not text[merged_spans[-1][1] : start].strip():
            merged_spans[-1] = merged_spans[-1][0], max(end, merged_spans[-1][1])
        else:
            merged_spans.append((start, end))
    return merged_spans


def drop_overlaps[T: HasOffsets](items: Iterable[T]) -> list[T]:
    """Sort `items` by their start. Of two that overlap, keep the one that comes first."""
    disjoint_items: list[T] = []
    for item in sorted(items, key=attrgetter("start")):
        if not disjoint_items or item.start >= disjoint_items[-1].end:
            disjoint_items.append(item)
    return disjoint_items


def mask_spans(text: str, spans: Iterable[OffsetRange]) -> str:
    """Replace `spans` of `text` with spaces, preserving its length and its line feeds."""
    segments: list[str] = []
    offset = 0
    for start, end in merge_spans(spans, text):
        lines = text[start:end].split("\n")
        segments += text[offset:start], "\n".join(" " * len(line) for line in lines)
        offset = end
    return "".join(segments) + text[offset:]


def trim_span(text: str, start: int, end: int) -> OffsetRange:
    """Return the span [`start`, `end`) of `text` without its leading and trailing whitespace."""
    segment = text[start:end]
    start += len(segment) - len(segment.lstrip())
    return start, start + len(segment.strip())
