"""Classify the objects of a page, and deactivate the text objects that a viewer does not show."""

from collections.abc import Iterable
from ctypes import addressof, c_float, c_uint, cast, sizeof
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any, NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from peshkar.documents.formats.pdf.bindings import (
    get_address,
    get_fill_colour,
    get_page_object,
    get_render_mode,
)
from peshkar.documents.formats.pdf.geometry import Box
from peshkar.documents.formats.pdf.rendering import PagePreview

INVISIBLE_MODES = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)
FILL_MODES = (raw.FPDF_TEXTRENDERMODE_FILL, raw.FPDF_TEXTRENDERMODE_FILL_CLIP)
BLACK = bytes((c_uint * 4)(0, 0, 0, 255))
MIN_WHITE_LEVEL, MIN_LIGHT_LEVEL = 245, 150
MIN_WATERMARK_HEIGHT = 24
# Glyphs that are stored as vector paths have this many path segments on a page.
MIN_OUTLINE_SEGMENTS = 1000


class PageObject(NamedTuple):
    """A pdfium object. `matrix` maps its form's coordinates to the page's.

    `text_count` is the number of text objects that are painted before it.
    """

    handle: Any
    matrix: pdfium.PdfMatrix | None
    text_count: int = 0

    def get_box(self) -> Box:
        bounds = c_float(), c_float(), c_float(), c_float()
        raw.FPDFPageObj_GetBounds(self.handle, *bounds)
        box = Box(*[bound.value for bound in bounds])
        return Box(*self.matrix.on_rect(*box)) if self.matrix else box


def make_page_object(
    address: int, matrix: pdfium.PdfMatrix | None, text_count: int = 0
) -> PageObject:
    return PageObject(cast(address, raw.FPDF_PAGEOBJECT), matrix, text_count)


@dataclass(slots=True)
class PageObjects:
    """`invisible_texts` paint nothing, `white_texts` white, and `light_texts` a pale colour."""

    text_addresses: list[int] = field(default_factory=list)
    invisible_texts: list[PageObject] = field(default_factory=list)
    white_texts: list[PageObject] = field(default_factory=list)
    light_texts: list[PageObject] = field(default_factory=list)
    images: list[PageObject] = field(default_factory=list)
    paths: list[PageObject] = field(default_factory=list)

    def add_objects(self, addresses: Iterable[int], matrix: pdfium.PdfMatrix | None = None) -> None:
        """Add the objects at `addresses`, and those in forms, whose depth pdfium limits."""
        colour = (c_uint * 4)()
        red, green, blue, alpha = (addressof(colour) + index * sizeof(c_uint) for index in range(4))
        texts = self.text_addresses
        for address in addresses:
            mode = get_render_mode(address)
            if mode in FILL_MODES:
                if get_fill_colour(address, red, green, blue, alpha) and bytes(colour) != BLACK:
                    self._add_coloured_text(address, matrix, colour[:])
            elif mode == raw.FPDF_TEXTRENDERMODE_UNKNOWN:
                self._add_graphic(make_page_object(address, matrix, len(texts)))
                continue
            elif mode in INVISIBLE_MODES:
                self.invisible_texts.append(make_page_object(address, matrix))
            texts.append(address)

    def _add_coloured_text(
        self, address: int, matrix: pdfium.PdfMatrix | None, colour: list[int]
    ) -> None:
        *channels, alpha = colour
        level = 255 - (255 - min(channels)) * alpha / 255  # As it is seen on a white page.
        if level >= MIN_LIGHT_LEVEL:
            visible_texts = self.white_texts if level >= MIN_WHITE_LEVEL else self.light_texts
            (visible_texts if alpha else self.invisible_texts).append(
                make_page_object(address, matrix)
            )

    def _add_graphic(self, graphic: PageObject) -> None:
        handle = graphic.handle
        object_type = raw.FPDFPageObj_GetType(handle)
        if object_type == raw.FPDF_PAGEOBJ_PATH:
            self.paths.append(graphic)
        elif object_type == raw.FPDF_PAGEOBJ_IMAGE:
            self.images.append(graphic)
        elif object_type == raw.FPDF_PAGEOBJ_FORM:
            raw.FPDFPageObj_GetMatrix(handle, raw_matrix := raw.FS_MATRIX())
            matrix = pdfium.PdfMatrix.from_raw(raw_matrix)
            indices = range(raw.FPDFFormObj_CountObjects(handle))
            self.add_objects(
                (get_address(raw.FPDFFormObj_GetObject(handle, index)) for index in indices),
                matrix.multiply(graphic.matrix) if graphic.matrix else matrix,
            )

    def is_background(self, path: PageObject) -> bool:
        """Whether `path` is painted before all text, or just before the text that lies on it."""
        next_addresses = self.text_addresses[path.text_count : path.text_count + 1]
        return not path.text_count or any(
            make_page_object(address, path.matrix).get_box().overlaps(path.get_box())
            for address in next_addresses
        )

    def has_outlined_text(self) -> bool:
        """Whether glyphs may be stored as vector paths, as some "print to PDF" drivers do."""
        segment_counts = (raw.FPDFPath_CountSegments(path.handle) for path in self.paths)
        return sum(count for count in segment_counts if count > 8) > MIN_OUTLINE_SEGMENTS

    def has_ocr_layer(self) -> bool:
        """Whether most text objects are an unseen transcript of the page's graphics."""
        unseen_count = len(self.invisible_texts) + len(self.white_texts)
        return 2 * unseen_count > len(self.text_addresses) and bool(
            self.images or self.has_outlined_text()
        )


def list_page_objects(page: pdfium.PdfPage) -> PageObjects:
    objects = PageObjects()
    indices = range(raw.FPDFPage_CountObjects(page))
    objects.add_objects(map(get_page_object, repeat(get_address(page.raw)), indices))
    return objects


def deactivate_unseen_text(objects: PageObjects, preview: PagePreview) -> None:
    """Exclude invisible text, white text and pale watermarks from the page's text layer."""
    if objects.has_ocr_layer():
        return
    image_boxes = [image.get_box() for image in objects.images] if objects.invisible_texts else []
    unseen_texts = [
        *(text for text in objects.invisible_texts if not _is_on_ink(text, image_boxes, preview)),
        *(text for text in objects.white_texts if not _is_on_dark_area(text, objects, preview)),
        *(text for text in objects.light_texts if text.get_box().height > MIN_WATERMARK_HEIGHT),
    ]
    for text in unseen_texts:
        raw.FPDFPageObj_SetIsActive(text.handle, False)


def _is_on_ink(text: PageObject, image_boxes: list[Box], preview: PagePreview) -> bool:
    box = text.get_box()
    return any(map(box.overlaps, image_boxes)) and preview.count_ink(box) > 0


def _is_on_dark_area(text: PageObject, objects: PageObjects, preview: PagePreview) -> bool:
    box = text.get_box()
    if not (box.height and (objects.paths or objects.images)):
        return False
    levels = preview.get_sorted_levels(box)
    return levels[len(levels) // 3] < 210
