"""Extract the text of each PDF page from its text layer, or by OCR."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache
from threading import Lock

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from peshkar.documents.extracted import ExtractedText
from peshkar.documents.failures import ErrorCode, UnreadableError
from peshkar.documents.formats.pdf.objects import list_page_objects
from peshkar.documents.formats.pdf.ocr import check_tesseract, has_tesseract, recognise_page
from peshkar.documents.formats.pdf.page import read_page_text
from peshkar.documents.formats.pdf.rendering import PagePreview
from peshkar.documents.formats.pdf.scans import PageGraphics, find_scanned_pages, measure_graphics
from peshkar.documents.language import check_english, is_english, is_garbled, is_in_indian_script
from peshkar.documents.limits import MAX_PDF_PAGES, check_character_count

# pdfium is not thread-safe, even across documents.
PDFIUM_LOCK = Lock()


def read_pdf(content: bytes, on_page: Callable[[], object]) -> ExtractedText:
    with PDFIUM_LOCK:
        try:
            _check_complete(content)
            with closing(pdfium.PdfDocument(content)) as document:
                return _read_document(document, on_page)
        except pdfium.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                message = "the PDF is encrypted: remove its password"
                raise UnreadableError(ErrorCode.ENCRYPTED, message) from None
            raise UnreadableError(ErrorCode.CORRUPT, f"the PDF is corrupt: {error}") from None


def _check_complete(content: bytes) -> None:
    """Reject a truncated file, which pdfium would open with blank pages for the missing ones."""
    if content.rfind(b"endobj") > max(content.rfind(b"%%EOF"), content.rfind(b"trailer")):
        raise UnreadableError(
            ErrorCode.CORRUPT,
            f"the PDF is corrupt: it ends after {len(content):,} bytes without a trailer",
        )


def _read_document(document: pdfium.PdfDocument, on_page: Callable[[], object]) -> ExtractedText:
    if len(document) > MAX_PDF_PAGES:
        raise UnreadableError(
            ErrorCode.TOO_LARGE,
            f"the PDF has {len(document):,} pages, which exceeds the limit of {MAX_PDF_PAGES:,}",
        )
    if document.get_formtype() == raw.FORMTYPE_ACRO_FORM:
        document.init_forms()
    pages = list(_read_pages(document, on_page))
    texts = [text for text, _ in pages]
    scanned_indices = find_scanned_pages(document, [graphics for _, graphics in pages])

    @cache
    def recognise_text(index: int) -> str:
        on_page()
        with closing(document[index]) as page:
            return recognise_page(page)

    garbled_indices = [index for index, text in enumerate(texts) if is_garbled(text)]
    if not scanned_indices:
        garbled_indices = _find_invalid_font_maps(texts, recognise_text) or garbled_indices
    check_tesseract(scanned_indices, garbled_indices)
    ocr_indices = sorted({*scanned_indices, *garbled_indices})
    for index in ocr_indices:
        if index in garbled_indices or _has_other_words(recognise_text(index), texts[index]):
            texts[index] = recognise_text(index)
    return ExtractedText(
        "\f".join(texts), is_paginated=True, ocr_pages=tuple(index + 1 for index in ocr_indices)
    )


def _has_other_words(ocr_text: str, text: str) -> bool:
    """Whether OCR found text that the text layer lacks, and not only misreadings of its words."""
    ocr_words, words = ocr_text.split(), text.split()
    new_word_count = len(set(ocr_words) - set(words))
    return len(ocr_words) > len(words) or new_word_count > max(len(set(words)) / 4, 5)


def _find_invalid_font_maps(texts: list[str], recognise_text: Callable[[int], str]) -> list[int]:
    """If the text layer is not English but OCR of a page is, return the pages that need OCR.

    Raise `UnreadableError` if neither is English.
    """
    text = "\n".join(texts)
    try:
        check_english(text)
    except UnreadableError:
        indices = [
            index for index, page in enumerate(texts) if page.strip() and not is_english(page)
        ]
        if not indices or is_in_indian_script(text) or not has_tesseract():
            raise
        if not is_english(recognise_text(max(indices, key=lambda index: len(texts[index])))):
            raise
        return indices
    return []


def _read_pages(
    document: pdfium.PdfDocument, on_page: Callable[[], object]
) -> Iterator[tuple[str, PageGraphics]]:
    character_count = 0
    for index in range(len(document)):
        on_page()
        with closing(document[index]) as page:
            objects = list_page_objects(page)
            text, lines = read_page_text(page, objects, PagePreview(page))
            check_character_count(character_count := character_count + len(text))
            yield text, measure_graphics(page, objects, lines)
