"""Read the annotations that change what a page says: form fields, typed text and strike-outs."""

from collections.abc import Callable
from ctypes import POINTER, cast, create_string_buffer
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from peshkar.documents.formats.pdf.geometry import Box

HIDDEN_FLAGS = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
TEXT_FIELD_TYPES = (
    raw.FPDF_FORMFIELD_TEXTFIELD,
    raw.FPDF_FORMFIELD_COMBOBOX,
    raw.FPDF_FORMFIELD_LISTBOX,
)


@dataclass(slots=True)
class PageAnnotations:
    texts: list[tuple[Box, str]] = field(default_factory=list)
    struck_boxes: list[Box] = field(default_factory=list)


def read_annotations(page: pdfium.PdfPage) -> PageAnnotations:
    """Form fields are read only if `init_forms` was called on the document."""
    annotations = PageAnnotations()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        if not (handle := raw.FPDFPage_GetAnnot(page, index)):
            continue
        try:
            if raw.FPDFAnnot_GetFlags(handle) & HIDDEN_FLAGS:
                continue
            if raw.FPDFAnnot_GetSubtype(handle) == raw.FPDF_ANNOT_STRIKEOUT:
                annotations.struck_boxes += _get_marked_boxes(handle)
            elif text := _read_displayed_text(handle, page.formenv).strip():
                raw.FPDFAnnot_GetRect(handle, rectangle := raw.FS_RECTF())
                left, right = sorted((rectangle.left, rectangle.right))
                bottom, top = sorted((rectangle.bottom, rectangle.top))
                annotations.texts.append((Box(left, bottom, right, top), text))
        finally:
            raw.FPDFPage_CloseAnnot(handle)
    return annotations


def _get_marked_boxes(handle: Any) -> list[Box]:
    boxes = []
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(handle)):
        raw.FPDFAnnot_GetAttachmentPoints(handle, index, points := raw.FS_QUADPOINTSF())
        xs, ys = (points.x1, points.x2, points.x3), (points.y1, points.y2, points.y3)
        boxes.append(Box(min(xs), min(ys), max(xs), max(ys)))
    return boxes


def _read_displayed_text(handle: Any, form: Any) -> str:
    subtype = raw.FPDFAnnot_GetSubtype(handle)
    if subtype == raw.FPDF_ANNOT_FREETEXT:
        return _read_string(partial(raw.FPDFAnnot_GetStringValue, handle, b"Contents"))
    if subtype != raw.FPDF_ANNOT_WIDGET or not form:
        return ""
    if raw.FPDFAnnot_GetFormFieldType(form, handle) not in TEXT_FIELD_TYPES:
        return ""
    # The value of a choice field is an export code, and the viewer shows the option's label.
    labels = [
        _read_string(partial(raw.FPDFAnnot_GetOptionLabel, form, handle, index))
        for index in range(raw.FPDFAnnot_GetOptionCount(form, handle))
        if raw.FPDFAnnot_IsOptionSelected(form, handle, index)
    ]
    return " ".join(labels) or _read_string(partial(raw.FPDFAnnot_GetFormFieldValue, form, handle))


def _read_string(get_value: Callable[[Any, int], int]) -> str:
    """Call a pdfium function that fills a buffer with UTF-16 and returns its size in bytes."""
    buffer = create_string_buffer(byte_count := get_value(None, 0))
    get_value(cast(buffer, POINTER(raw.FPDF_WCHAR)), byte_count)
    return buffer.raw[:-2].decode("utf-16-le", "replace")
