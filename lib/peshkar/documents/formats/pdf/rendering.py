"""Render a page at low resolution, to measure what a region of it looks like."""

from ctypes import c_int
from functools import cached_property

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from peshkar.documents.formats.pdf.geometry import Box

MAX_SIDE_PIXELS = 850
# Maps a grey level to 1 if it is as dark as print, which a watermark is not.
INK_TABLE = bytes(level < 170 for level in range(256))


class PagePreview:
    """A greyscale rendering of `page`, made on first use."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page = page

    @cached_property
    def _bitmap(self) -> tuple[bytes, int, int, int]:
        scale = MAX_SIDE_PIXELS / max(*self._page.get_size(), 1)
        bitmap = self._page.render(
            scale=scale, grayscale=True, force_bitmap_format=1, draw_annots=False
        )
        return bytes(bitmap.buffer), bitmap.width, bitmap.height, bitmap.stride

    def get_rows(self, box: Box) -> list[bytes]:
        """Return the pixel rows of the part of `box` that is on the page."""
        pixels, width, height, stride = self._bitmap
        corners = self._locate_point(box.left, box.top), self._locate_point(box.right, box.bottom)
        left, right = sorted(min(max(x, 0), width) for x, _ in corners)
        top, bottom = sorted(min(max(y, 0), height) for _, y in corners)
        return [pixels[row * stride + left : row * stride + right] for row in range(top, bottom)]

    def get_sorted_levels(self, box: Box) -> list[int]:
        """Return the grey levels in `box`, darkest first. A box without pixels is white."""
        return sorted(b"".join(self.get_rows(box))) or [255]

    def count_ink(self, box: Box) -> int:
        return b"".join(self.get_rows(box)).translate(INK_TABLE).count(1)

    def _locate_point(self, x: float, y: float) -> tuple[int, int]:
        _, width, height, _ = self._bitmap
        column, row = c_int(), c_int()
        raw.FPDF_PageToDevice(self._page, 0, 0, width, height, 0, x, y, column, row)
        return column.value, row.value
