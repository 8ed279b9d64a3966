"""Detect superscript digits by their geometry, and convert them to Unicode superscripts."""

import re

from peshkar.documents.formats.pdf.geometry import Box
from peshkar.documents.formats.pdf.text_layer import TextLayer
from peshkar.text.footnotes import TO_SUPERSCRIPT

# In "14.03.2022", only the last number can end with a marker.
DIGITS_PATTERN = re.compile(r"[0-9][0-9]*+(?:,[0-9]+)*+(?![./][0-9])")

# The start and end offsets of a span, and its replacement.
type _Edit = tuple[int, int, str]


def convert_superscripts(layer: TextLayer) -> None:
    """Convert the superscripts in `layer.output`, and remove pdfium's line breaks around them."""
    converter = SuperscriptConverter(layer)
    for match in DIGITS_PATTERN.finditer(layer.text):
        if edit := converter.convert_marker(*match.span()) or converter.convert_label(
            *match.span()
        ):
            layer.replace_span(*edit)


def _is_near(box: Box, other: Box) -> bool:
    return abs(box.left - other.left) < 4 * max(box.height, other.height)


class SuperscriptConverter:
    def __init__(self, layer: TextLayer) -> None:
        self._text, self._get_box = layer.text, layer.get_box
        self._get_baseline, self._get_height = layer.get_baseline, layer.get_height

    def _is_superscript(self, index: int, base_index: int) -> bool:
        box, base = self._get_box(index), self._get_box(base_index)
        return (
            0 < box.height < 0.87 * base.height
            and 0.2 * base.height < box.bottom - base.bottom < 0.8 * base.height
            and _is_near(box, base)
            # A bracket's box is taller than a digit's, and extends further below the baseline.
            and self._get_baseline(index) - self._get_baseline(base_index) > 0.1 * base.height
        )

    def convert_marker(self, start: int, end: int) -> _Edit | None:
        """Convert a footnote marker: all the digits of the span, or a suffix (3 in "19613")."""
        previous_index = start - 1
        while previous_index > max(start - 5, -1) and self._text[previous_index].isspace():
            previous_index -= 1
        # Most digits are as tall as the character before them, or as the first digit.
        first_index = start if previous_index < 0 else previous_index
        height = self._get_height(end - 1)
        if height >= 0.87 * self._get_height(first_index) and (
            end - start == 1 or height >= 0.87 * self._get_height(start)
        ):
            return None
        last_box = self._get_box(end - 1)
        indices = [*range(end - 2, start - 1, -1)][:12] + [previous_index] * (previous_index >= 0)
        base_index = next(
            (index for index in indices if self._is_superscript(end - 1, index)), None
        )
        if base_index is None:
            return None
        digits = self._text[base_index + 1 : end].strip().replace(",", "").translate(TO_SUPERSCRIPT)
        if self._text.startswith("\r\n", end) and end + 2 < len(self._text):
            next_box = self._get_box(self._skip_whitespace(end))
            is_same_line = abs(last_box.bottom - next_box.bottom) < next_box.height
            end += 2 * (is_same_line and _is_near(last_box, next_box))
        return base_index + 1, end, digits + " " * self._text[end : end + 1].isalnum()

    def convert_label(self, start: int, end: int) -> _Edit | None:
        """Convert the superscript number at the start of a footnote's first line."""
        if end - start > 3 or self._text[max(start - 2, 0) : start].strip(" ")[-1:] not in "\n":
            return None
        next_index = self._skip_whitespace(end)
        if not self._is_superscript(start, next_index):
            return None
        return start, next_index, self._text[start:end].translate(TO_SUPERSCRIPT) + " "

    def _skip_whitespace(self, index: int) -> int:
        lookahead = self._text[index : index + 12]
        return min(index + len(lookahead) - len(lookahead.lstrip()), len(self._text) - 1)
