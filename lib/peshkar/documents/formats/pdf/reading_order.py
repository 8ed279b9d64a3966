"""Put a page's lines in reading order, where the content stream has them in another order."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from peshkar.documents.formats.pdf.geometry import Box
from peshkar.documents.formats.pdf.text_layer import WORD_PATTERN, Line, TextLayer

PROSE_PATTERN = re.compile(r"\b[a-z]{2,}\W+(?:\S+ +){0,2}[a-z]{2,}\b")  # "holds a licence"
SENTENCE_END_PATTERN = re.compile(r"[a-z)\d]{2}[.?:][”’\"]?\Z")
NOTE_WORD_PATTERN = re.compile(r"(?<![(\w])[A-Za-z]{3,}(?![\w.)])")  # "True", not "(iii)"
MAX_NOTE_CHARACTERS = 25
MIN_COLUMN_LINES = 3
# The number of lines on a page that are tested for a gap between columns.
GUTTER_SAMPLE_COUNT = 5


def order_lines(layer: TextLayer, lines: list[Line]) -> list[Line] | None:
    """Return `lines` with columns and side notes separated, or None if their order is right."""
    long_lines = [line for line in lines if line.end - line.start > MAX_NOTE_CHARACTERS]
    if len(long_lines) < MIN_COLUMN_LINES:
        return None
    return _order_columns(layer, lines, long_lines) or _move_side_notes(layer, lines, long_lines)


def _is_prose(layer: TextLayer, line: Line) -> bool:
    return PROSE_PATTERN.search(layer.text, line.start, line.end) is not None


def _order_columns(
    layer: TextLayer, lines: list[Line], long_lines: list[Line]
) -> list[Line] | None:
    """Separate two columns whose lines alternate in the content stream."""
    gutter = _find_gutter(layer, long_lines)
    if gutter is None:
        return None
    parts = [part for line in lines for part in _split_at_gutter(layer, line, gutter)]
    ordered: list[Line] = []
    for is_spanning, group in groupby(parts, lambda part: part.box.left < gutter < part.box.right):
        band = list(group)
        if not is_spanning and _has_interleaved_columns(layer, band, gutter):
            band = _order_band(band, gutter)
        ordered += band
    return ordered if ordered != parts else None


def _find_gutter(layer: TextLayer, long_lines: list[Line]) -> float | None:
    """Return the x coordinate of a possible gap between columns, near the middle of the text."""
    left = min(line.box.left for line in long_lines)
    right = max(line.box.right for line in long_lines)
    middle = (left + right) / 2
    if sum(line.box.right < middle < other.box.left for line, other in pairwise(long_lines)) > 2:
        return middle
    step = max(len(long_lines) // GUTTER_SAMPLE_COUNT, 1)
    for index in range(1, len(long_lines) - 1, step):
        line, neighbours = long_lines[index], (long_lines[index - 1], long_lines[index + 1])
        if _has_gutter_at(layer, line, middle) and any(
            _has_gutter_at(layer, neighbour, middle) for neighbour in neighbours
        ):
            for part, next_part in pairwise(layer.split_line(line)):
                if part.box.right < middle < next_part.box.left and _is_prose(layer, part):
                    return next_part.box.left - line.height / 2
    return None


def _has_gutter_at(layer: TextLayer, line: Line, x: float) -> bool:
    return line.box.left + 80 < x < line.box.right - 40 and layer.has_gap_at(line, x)


def _split_at_gutter(layer: TextLayer, line: Line, gutter: float) -> list[Line]:
    if not (line.box.left < gutter < line.box.right and layer.has_gap_at(line, gutter)):
        return [line]
    for part, next_part in pairwise(layer.split_line(line)):
        if part.box.right < gutter < next_part.box.left:
            return [
                Line(line.start, part.end, line.box._replace(right=part.box.right), line.height),
                Line(
                    next_part.start,
                    line.end,
                    line.box._replace(left=next_part.box.left),
                    line.height,
                ),
            ]
    return [line]


def _has_interleaved_columns(layer: TextLayer, band: list[Line], gutter: float) -> bool:
    """Whether both sides are prose and their lines alternate, unlike the cells of a table."""
    sides = [line.box.left > gutter for line in band]
    # Short lines above the columns, such as those of a cause title, are in the band too.
    first_index = next(
        (index for index, line in enumerate(band) if sides[index] and _is_prose(layer, line)), 0
    )
    band, sides = band[max(first_index - 1, 0) :], sides[max(first_index - 1, 0) :]
    switch_count = sum(side != next_side for side, next_side in pairwise(sides))
    left, right = ([line for line in band if (line.box.left > gutter) == side] for side in (0, 1))
    return (
        switch_count >= max(2 * MIN_COLUMN_LINES - 1, min(len(left), len(right)))
        and all(
            2 * sum(_is_prose(layer, line) for line in side) > len(side) for side in (left, right)
        )
        and any(layer.text[line.start].islower() for line in left)
    )


def _order_band(band: list[Line], gutter: float) -> list[Line]:
    """Read the left column and then the right one, and leave a footer below both at the end."""
    body_end = len(band)
    while body_end > 1 and (
        band[body_end - 2].box.bottom - band[body_end - 1].box.top > 2 * band[body_end - 1].height
    ):
        body_end -= 1
    return sorted(band[:body_end], key=lambda line: line.box.left > gutter) + band[body_end:]


def _move_side_notes(
    layer: TextLayer, lines: list[Line], long_lines: list[Line]
) -> list[Line] | None:
    """Move text that is beside the body, and interrupts a sentence, to a line that ends one."""
    parts = list(_split_outliers(layer, lines, long_lines))
    body_boxes = [part.box for part in parts if part.end - part.start > MAX_NOTE_CHARACTERS]
    if len(body_boxes) < MIN_COLUMN_LINES:
        return None
    left, right = min(box.left for box in body_boxes), max(box.right for box in body_boxes)
    if not any(part.box.right < left or part.box.left > right for part in parts):
        return None
    ordered: list[Line] = []
    notes: list[Line] = []
    for is_beside, group in groupby(
        parts, lambda part: part.box.right < left or part.box.left > right
    ):
        block = list(group)
        if is_beside and ordered and _interrupts_sentence(layer, block, ordered[-1]):
            notes += block
            continue
        for part in block:
            ordered.append(part)
            if notes and SENTENCE_END_PATTERN.search(layer.text, part.start, part.end):
                ordered, notes = ordered + notes, []
    return None if (ordered := ordered + notes) == parts else ordered


def _split_outliers(layer: TextLayer, lines: list[Line], long_lines: list[Line]) -> Iterator[Line]:
    """Split the lines that extend well beyond most others, as they may include a side note."""
    margin, quartile = 3 * long_lines[0].height, len(long_lines) // 4
    left = sorted([line.box.left for line in long_lines])[quartile] - margin
    right = sorted([line.box.right for line in long_lines])[-1 - quartile] + margin
    for line in lines:
        is_outlier = line.box.right > right or (
            line.box.left < left and layer.text[line.start].isalpha()
        )
        if is_outlier and len(parts := layer.split_line(line)) == 2:
            yield from parts
        else:
            yield line


def _interrupts_sentence(layer: TextLayer, block: list[Line], previous: Line) -> bool:
    """Whether `block` is a note. A paragraph number or a margin letter has no word, and is not."""
    return (
        all(NOTE_WORD_PATTERN.search(layer.text, line.start, line.end) for line in block[:1])
        and previous.end - previous.start > MAX_NOTE_CHARACTERS
        and _is_prose(layer, previous)
        and layer.text[previous.end - 1] not in '.:;?-”"'
        and abs(previous.box.bottom - block[0].box.bottom) < 3 * previous.height
    )


def insert_annotation_text(layer: TextLayer, lines: list[Line], box: Box, text: str) -> str:
    """Insert `text` at its position among `lines`. If it is above them all, return it."""
    y = box.top - min(box.height / 2, 8)
    same_lines = [line for line in lines if abs(line.box.centre[1] - y) < 0.6 * line.height]
    words = [
        word
        for line in same_lines
        for word in WORD_PATTERN.finditer(layer.text, line.start, line.end)
    ]
    preceding_words = [word for word in words if layer.get_box(word.start()).left < box.left]
    lines_below = [line for line in lines if line.box.centre[1] < y]
    if preceding_words:
        word = max(preceding_words, key=lambda word: layer.get_box(word.start()).left)
        layer.output[word.end() - 1] += f" {text}"
    elif words:
        layer.output[words[0].start()] = f"{text} {layer.output[words[0].start()]}"
    elif len(lines_below) < len(lines):
        line = min(
            (line for line in lines if line not in lines_below),
            key=lambda line: (round(line.box.bottom), -line.box.left),
        )
        layer.output[line.end - 1] += f"\n{text}"
    else:
        return f"{text}\n"
    return ""
