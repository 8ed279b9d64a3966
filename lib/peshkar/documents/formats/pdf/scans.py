"""Decide which pages are scans, whose text is in an image and not in the text layer."""

from collections import Counter
from contextlib import closing
from ctypes import c_uint
from dataclasses import dataclass

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from peshkar.documents.formats.pdf.geometry import Box
from peshkar.documents.formats.pdf.objects import PageObject, PageObjects
from peshkar.documents.formats.pdf.rendering import PagePreview
from peshkar.documents.formats.pdf.text_layer import Line

# On a page that has text, a smaller image is a seal or a signature.
MIN_IMAGE_FRACTION, MIN_IMAGE_FRACTION_WITHOUT_TEXT = 0.35, 0.05
# Lines that cover this fraction of the images' area are their transcript, or their foreground.
MIN_TEXT_FRACTION = 0.22
# The ink of about one line of print, in pixels of a `PagePreview`.
MIN_INK_PIXELS = 400

# The encoded size in bytes, and the width and height in pixels.
type ImageFingerprint = tuple[int, ...]


@dataclass(frozen=True, slots=True)
class PageGraphics:
    """`large_images` is empty unless images cover much of the page and `text_boxes` do not."""

    large_images: frozenset[ImageFingerprint]
    background_images: frozenset[ImageFingerprint]
    has_outlined_text: bool
    text_boxes: list[Box]


def measure_graphics(page: pdfium.PdfPage, objects: PageObjects, lines: list[Line]) -> PageGraphics:
    if not (objects.images or objects.has_outlined_text()):
        return PageGraphics(frozenset(), frozenset(), False, [])
    width, height = page.get_size()
    boxes = [line.box for line in lines]
    text_area = sum(box.width * box.height for box in boxes)
    image_area = sum(box.width * box.height for box in map(PageObject.get_box, objects.images))
    min_fraction = MIN_IMAGE_FRACTION if lines else MIN_IMAGE_FRACTION_WITHOUT_TEXT
    is_large = image_area > min_fraction * width * height
    images = frozenset(map(_get_fingerprint, objects.images) if is_large else ())
    reference_area = min(image_area, width * height) if is_large else width * height
    is_sparse = text_area < MIN_TEXT_FRACTION * reference_area
    needs_text = is_sparse and not objects.has_ocr_layer()
    return PageGraphics(
        large_images=images if needs_text else frozenset(),
        background_images=frozenset() if is_sparse else images,
        has_outlined_text=needs_text and objects.has_outlined_text(),
        text_boxes=boxes if needs_text else [],
    )


def _get_fingerprint(image: PageObject) -> ImageFingerprint:
    raw.FPDFImageObj_GetImagePixelSize(image.handle, width := c_uint(), height := c_uint())
    return raw.FPDFImageObj_GetImageDataRaw(image.handle, None, 0), width.value, height.value


def find_scanned_pages(document: pdfium.PdfDocument, pages: list[PageGraphics]) -> list[int]:
    """Return the indices of pages whose graphics are not a background and show unread ink."""
    page_counts = Counter(image for page in pages if page.text_boxes for image in page.large_images)
    backgrounds = {image for page in pages for image in page.background_images}
    backgrounds.update(image for image, count in page_counts.items() if count > 1)
    return [
        index
        for index, page in enumerate(pages)
        if (page.has_outlined_text or page.large_images - backgrounds)
        and (not page.text_boxes or _has_ink_outside_text(document, index, page.text_boxes))
    ]


def _has_ink_outside_text(document: pdfium.PdfDocument, index: int, text_boxes: list[Box]) -> bool:
    with closing(document[index]) as page:
        preview = PagePreview(page)
        text_ink = sum(map(preview.count_ink, text_boxes))
        return preview.count_ink(Box(*page.get_bbox())) - text_ink > MIN_INK_PIXELS
