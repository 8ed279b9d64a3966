"""Remove the characters of a text layer that are cropped, covered, struck out or a watermark."""

import re
from collections import Counter
from collections.abc import Iterator
from ctypes import c_int

import pypdfium2.raw as raw

from peshkar.documents.formats.pdf.geometry import Box
from peshkar.documents.formats.pdf.objects import PageObject, PageObjects
from peshkar.documents.formats.pdf.rendering import PagePreview
from peshkar.documents.formats.pdf.text_layer import WORD_PATTERN, Line, TextLayer

MIN_WATERMARK_DEGREES = 15
MAX_RULE_HEIGHT, MIN_RULE_WIDTH = 3, 6
# The fraction of the page's width, at each side, in which vertical text is a stamp.
MARGIN_FRACTION = 0.12
# A page with more paths is a drawing or has outlined text.
MAX_PATH_COUNT = 2000
# Some fonts map a ligature to "fi" and a space that has no width.
LIGATURE_SPACE_PATTERN = re.compile(r"f[fil] (?=[a-z])")


def remove_ligature_spaces(layer: TextLayer) -> None:
    for match in LIGATURE_SPACE_PATTERN.finditer(layer.text):
        box, next_box = layer.get_box(match.end() - 2), layer.get_box(match.end())
        if abs(next_box.left - box.right) < 0.08 * box.height:
            layer.output[match.end() - 1] = ""


def remove_cropped_text(layer: TextLayer, lines: list[Line], page_box: Box) -> None:
    left, bottom, right, top = page_box
    for line in lines:
        box = line.box
        if box.left < left or box.right > right or box.bottom < bottom or box.top > top:
            # A word that the page's edge cuts is still partly visible.
            for word in WORD_PATTERN.finditer(layer.text, line.start, line.end):
                if not any(
                    page_box.overlaps(layer.get_box(index)) for index in range(*word.span())
                ):
                    layer.replace_span(*word.span())


def remove_rotated_text(layer: TextLayer, lines: list[Line], page_box: Box) -> bool:
    """Remove diagonal watermarks and vertical margin stamps. Return whether the rest is upright."""
    if all(line.is_level for line in lines):
        return True
    angles = [
        (0, 0) if line.is_level else (layer.get_angle(line.start), layer.get_angle(line.end - 1))
        for line in lines
    ]
    lengths: Counter[int] = Counter()
    for line, (angle, _) in zip(lines, angles, strict=True):
        lengths[round(angle / 90) * 90 % 360] += line.end - line.start
    body_angle = max(lengths, key=lengths.__getitem__, default=0)
    margin = MARGIN_FRACTION * page_box.width
    for line, line_angles in zip(lines, angles, strict=True):
        if line_angles == (body_angle, body_angle):
            continue
        for index in range(line.start, line.end):
            angle = (layer.get_angle(index) - body_angle) % 360
            is_diagonal = MIN_WATERMARK_DEGREES <= angle % 90 <= 90 - MIN_WATERMARK_DEGREES
            is_vertical = abs(angle % 180 - 90) < MIN_WATERMARK_DEGREES and not body_angle
            x, _ = layer.get_box(index).centre
            is_in_margin = not page_box.left + margin < x < page_box.right - margin
            if (is_diagonal or (is_vertical and is_in_margin)) and layer.text[index] != " ":
                layer.output[index] = ""
    return body_angle == 0


def remove_text_in_box(layer: TextLayer, lines: list[Line], box: Box) -> None:
    for line in lines:
        if line.box.overlaps(box):
            for index in _find_covered_indices(layer, line, box):
                layer.output[index] = ""


def remove_painted_text(
    layer: TextLayer, lines: list[Line], objects: PageObjects, preview: PagePreview
) -> None:
    """Remove the words that a rule strikes out, and those that a filled rectangle covers."""
    if not 0 < len(objects.paths) <= MAX_PATH_COUNT:
        return
    strike_bands = [
        (line.box.bottom + 0.33 * line.height, line.box.bottom + 0.65 * line.height, line)
        for line in lines
    ]
    for path in objects.paths:
        box = path.get_box()
        if box.width < MIN_RULE_WIDTH:
            continue
        if box.height <= MAX_RULE_HEIGHT:
            _, y = box.centre
            for low, high, line in strike_bands:
                if low < y < high:
                    _remove_struck_words(layer, line, box)
        elif (
            _is_filled_rectangle(path)
            and not objects.is_background(path)
            and _covers_text(layer, box, preview)
        ):
            remove_text_in_box(layer, lines, box)


def _find_covered_indices(layer: TextLayer, line: Line, box: Box) -> Iterator[int]:
    for index in range(line.start, line.end):
        if not layer.text[index].isspace() and box.contains(*layer.get_box(index).centre):
            yield index


def _remove_struck_words(layer: TextLayer, line: Line, rule: Box) -> None:
    """Unlike a table's border or a signature's stroke, a strike-out ends where its words end."""
    band = Box(rule.left, line.box.bottom, rule.right, line.box.top)
    indices = [*_find_covered_indices(layer, line, band)] if band.overlaps(line.box) else []
    if not indices:
        return
    first_box, last_box = layer.get_box(indices[0]), layer.get_box(indices[-1])
    is_above_baseline = rule.centre[1] - layer.get_baseline(indices[0]) > 0.12 * first_box.height
    overhang = max(first_box.left - rule.left, rule.right - last_box.right)
    if is_above_baseline and overhang < 0.5 * line.height:
        for index in indices:
            layer.output[index] = ""


def _is_filled_rectangle(path: PageObject) -> bool:
    raw.FPDFPath_GetDrawMode(path.handle, fill_mode := c_int(), c_int())
    return bool(fill_mode.value) and raw.FPDFPath_CountSegments(path.handle) <= 5


def _covers_text(layer: TextLayer, box: Box, preview: PagePreview) -> bool:
    """Whether the text layer has text in `box`, but the page shows only one colour there."""
    interior = Box(box.left + 2, box.bottom + 2, box.right - 2, box.top - 2)
    if interior.height < 2 or not layer.has_text_in(interior):
        return False
    rows = preview.get_rows(interior)
    return bool(rows) and all(not row.strip(rows[0][:1]) for row in rows)
