"""Read the text that one page displays, in reading order."""

import re
from contextlib import closing
from itertools import pairwise
from statistics import median

import pypdfium2 as pdfium

from peshkar.documents.extracted import SMALL_PRINT_SEPARATOR
from peshkar.documents.formats.pdf import unseen_characters
from peshkar.documents.formats.pdf.annotations import read_annotations
from peshkar.documents.formats.pdf.geometry import Box
from peshkar.documents.formats.pdf.objects import (
    PageObjects,
    deactivate_unseen_text,
)
from peshkar.documents.formats.pdf.reading_order import insert_annotation_text, order_lines
from peshkar.documents.formats.pdf.rendering import PagePreview
from peshkar.documents.formats.pdf.superscripts import convert_superscripts
from peshkar.documents.formats.pdf.text_layer import Line, TextLayer

# The line break that pdfium inserts before the superscript suffix of "7th".
ORDINAL_LINE_BREAK_PATTERN = re.compile(r"\r\n(?<=[0-9]\r\n)(?=(?:st|nd|rd|th)\b)")
# Some fonts map the ordinary hyphen to U+00AD, or two ligatures to the private use area.
REPLACEMENTS = {"\r\n": "\n", "\xad": "-", "\f": " ", "\uf001": "fi", "\uf002": "fl"}
SMALL_PRINT_RATIO = 0.92
# Precedes a line of small print until the lines are joined. It is a Unicode noncharacter.
SMALL_PRINT_MARK = "\ufdd0"


def read_page_text(
    page: pdfium.PdfPage, objects: PageObjects, preview: PagePreview
) -> tuple[str, list[Line]]:
    """Return the text of `page`, and the lines of its text layer."""
    deactivate_unseen_text(objects, preview)
    annotations = read_annotations(page)
    page_box = Box(*page.get_bbox())
    with closing(page.get_textpage()) as text_page:
        layer = TextLayer(text_page)
        lines = layer.find_lines()
        convert_superscripts(layer)
        unseen_characters.remove_ligature_spaces(layer)
        unseen_characters.remove_cropped_text(layer, lines, page_box)
        is_upright = unseen_characters.remove_rotated_text(layer, lines, page_box)
        if not objects.has_ocr_layer():
            unseen_characters.remove_painted_text(layer, lines, objects, preview)
        for box in annotations.struck_boxes:
            unseen_characters.remove_text_in_box(layer, lines, box)
        prefix = "".join(
            insert_annotation_text(layer, lines, box, text)
            for box, text in sorted(
                annotations.texts, key=lambda item: (-round(item[0].top / 6), item[0].left)
            )
        )
        ordered_lines = order_lines(layer, lines) if is_upright else None
    if is_upright:
        _mark_small_print(layer, ordered_lines or lines)
    return _normalise_page_text(prefix + _join_lines(layer, ordered_lines)), lines


def _mark_small_print(layer: TextLayer, lines: list[Line]) -> None:
    """Mark each line that starts a block of small print, which may continue a footnote."""
    heights = [line.height for line in lines if line.end - line.start > 25]
    max_height = SMALL_PRINT_RATIO * median(heights[: len(heights) // 2 + 1] or [0])
    for previous, line in pairwise(lines):
        gap = previous.box.bottom - line.box.top
        is_block_start = gap > (0 if previous.height >= max_height else line.height)
        if line.height < max_height and is_block_start and line.end - line.start > 3:
            layer.output[line.start] = SMALL_PRINT_MARK + layer.output[line.start]


def _join_lines(layer: TextLayer, ordered_lines: list[Line] | None) -> str:
    if ordered_lines is None:
        return "".join(layer.output)
    segments: list[str] = []
    for line, next_line in zip(ordered_lines, [*ordered_lines[1:], None], strict=True):
        separator = "\n"
        # Consecutive lines keep their separator, which the conversion of superscripts may edit.
        if (
            next_line
            and line.end <= next_line.start
            and not layer.text[line.end : next_line.start].strip()
        ):
            separator = "".join(layer.output[line.end : next_line.start])
        segments += "".join(layer.output[line.start : line.end]), separator
    return "".join(segments)


def _normalise_page_text(text: str) -> str:
    text = ORDINAL_LINE_BREAK_PATTERN.sub("", text)
    for original, replacement in REPLACEMENTS.items():
        text = text.replace(original, replacement)
    text = text.replace("\n" + SMALL_PRINT_MARK, SMALL_PRINT_SEPARATOR).replace(
        SMALL_PRINT_MARK, ""
    )
    # pdfium can return surrogates, paired or lone, for characters outside the basic plane.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
