"""The characters and lines of a page's text layer, with their positions."""

import math
import re
from bisect import bisect
from ctypes import addressof, c_double, create_string_buffer
from dataclasses import dataclass
from itertools import pairwise
from struct import Struct

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from peshkar.documents.formats.pdf.bindings import get_address, get_character_box
from peshkar.documents.formats.pdf.geometry import Box

# pdfium replaces a hyphen at a line end, and the line break after it, with U+FFFE or U+0002.
LINE_PATTERN = re.compile(r"\S[^\r\n\ufffe\x02]*[\ufffe\x02]?")
RECTANGLE_STRUCT = Struct("4f")
WORD_PATTERN = re.compile(r"\S+")
# A gap between words that exceeds this multiple of the line height separates two blocks of text.
MIN_BLOCK_GAP = 0.9


@dataclass(slots=True)
class Line:
    """The characters [`start`, `end`) of a text layer. `height` is that of their font.

    `is_level` means that the last character is to the right of the first, at the same height.
    """

    start: int
    end: int
    box: Box
    height: float
    is_level: bool = True


class TextLayer:
    """`text` is indexed like pdfium's characters. `output` has the replacement of each of them."""

    def __init__(self, page: pdfium.PdfTextPage) -> None:
        self.handle, self._matrix = page.raw, raw.FS_MATRIX()
        self._buffer = create_string_buffer(RECTANGLE_STRUCT.size)
        self._address, self._buffer_address = get_address(page.raw), addressof(self._buffer)
        character_count = page.count_chars()
        buffer = (raw.FPDF_WCHAR * (2 * character_count + 1))()
        unit_count = raw.FPDFText_GetText(self.handle, 0, character_count, buffer) - 1
        self.text = bytes(buffer)[: 2 * max(unit_count, 0)].decode("utf-16-le", "ignore")
        if len(self.text) != character_count:
            codes = (
                raw.FPDFText_GetUnicode(self.handle, index) for index in range(character_count)
            )
            self.text = "".join(chr(code if code <= 0x10FFFF else 0xFFFD) for code in codes)
        self.output = list(self.text)

    def replace_span(self, start: int, end: int, replacement: str = "") -> None:
        self.output[start:end] = [replacement, *[""] * (end - start - 1)]

    def _load_box(self, index: int) -> tuple[float, float, float, float]:
        """Return the left, top, right and bottom of a character, from its font's metrics."""
        get_character_box(self._address, index, self._buffer_address)
        return RECTANGLE_STRUCT.unpack(self._buffer)

    def get_box(self, index: int) -> Box:
        left, top, right, bottom = self._load_box(index)
        return Box(left, bottom, right, top)

    def get_baseline(self, index: int) -> float:
        raw.FPDFText_GetCharOrigin(self.handle, index, c_double(), y := c_double())
        return y.value

    def get_angle(self, index: int) -> int:
        """Return the direction of a character's baseline, in degrees from 0 to 359."""
        raw.FPDFText_GetMatrix(self.handle, index, matrix := self._matrix)
        return round(math.degrees(math.atan2(matrix.b, matrix.a))) % 360

    def get_left(self, index: int) -> float:
        return self._load_box(index)[0]

    def get_height(self, index: int) -> float:
        box = self._load_box(index)
        return box[1] - box[3]

    def has_gap_at(self, line: Line, x: float) -> bool:
        """Whether `x` is in a gap of `line` at which `split_line` would split it."""
        index = bisect(range(line.end - 1), x, line.start + 1, key=self.get_left)
        if not self.text[index - 1 : index + 1].count(" "):
            return False
        previous_index = line.start + len(self.text[line.start : index].rstrip()) - 1
        next_index = line.end - len(self.text[index : line.end].lstrip())
        gap = self.get_left(next_index) - self.get_box(previous_index).right
        return gap > MIN_BLOCK_GAP * line.height

    def has_text_in(self, box: Box) -> bool:
        bounds = box.left, box.top, box.right, box.bottom
        return bool(raw.FPDFText_GetBoundedText(self.handle, *bounds, None, 0) > 0)

    def find_lines(self) -> list[Line]:
        """Return the lines, without surrounding whitespace, in the order of the content stream."""
        return [
            self._make_line(match.start(), match.start() + len(match[0].rstrip()))
            for match in LINE_PATTERN.finditer(self.text)
        ]

    def split_line(self, line: Line) -> list[Line]:
        """Split `line` at wide gaps, as between two columns or before a note in the margin."""
        parts, start = [], line.start
        for word, next_word in pairwise(WORD_PATTERN.finditer(self.text, line.start, line.end)):
            box, next_box = self.get_box(word.end() - 1), self.get_box(next_word.start())
            gap = max(next_box.left - box.right, box.left - next_box.right)
            if gap > MIN_BLOCK_GAP * line.height:
                parts.append(self._make_line(start, word.end()))
                start = next_word.start()
        return [*parts, self._make_line(start, line.end)]

    def _make_line(self, start: int, end: int) -> Line:
        left, top, first_right, bottom = self._load_box(start)
        last_left, last_top, right, last_bottom = self._load_box(end - 1)
        is_level = left < last_left and abs(bottom - last_bottom) < 0.2 * (top - bottom)
        if not is_level:
            left, right = min(left, last_left), max(right, first_right)
            if last_top - last_bottom > top - bottom:  # The first character is a superscript.
                bottom, top = last_bottom, last_top
        return Line(start, end, Box(left, bottom, right, top), top - bottom, is_level)
