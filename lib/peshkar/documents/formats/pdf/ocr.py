"""Render a PDF page and recognise its text with Tesseract."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence

import pypdfium2 as pdfium

from peshkar.documents.failures import ErrorCode, UnreadableError
from peshkar.documents.language import is_english
from peshkar.text.whitespace import normalise_whitespace

DPI = 300
MAX_PIXELS = 20_000_000
# Tesseract misreads the superscript suffix in "7th September" as quotation marks or symbols.
MISREAD_ORDINAL_PATTERN = re.compile(
    r"\b([0-3]?[0-9])[tshnrd]?[\"'”’™*°®%^!|]{1,3}[hdt]?"
    r"(?=\s+(?:day|of|Jan|Feb|March|April|May|June|July|Aug|Sept|Oct|Nov|Dec))"
)


def has_tesseract() -> bool:
    return shutil.which("tesseract") is not None


def check_tesseract(scanned_indices: Sequence[int], garbled_indices: Sequence[int]) -> None:
    """Raise `UnreadableError` if a page needs OCR and `tesseract` is not on PATH."""
    page_indices = scanned_indices or garbled_indices
    if not page_indices or has_tesseract():
        return
    page_numbers = ", ".join(str(index + 1) for index in page_indices[:8])
    problem = "is a scan" if scanned_indices else "has an invalid text layer"
    raise UnreadableError(
        ErrorCode.NEEDS_OCR if scanned_indices else ErrorCode.INVALID_TEXT_LAYER,
        f"the PDF {problem} on page {page_numbers}{', ...' * (len(page_indices) > 8)} "
        "and needs OCR: install Tesseract (tesseract-ocr)",
    )


def recognise_page(page: pdfium.PdfPage) -> str:
    width, height = page.get_size()
    scale = min(DPI / 72, (MAX_PIXELS / max(width * height, 1)) ** 0.5)
    bitmap = page.render(scale=scale, grayscale=True, force_bitmap_format=1)
    image = b"P5 %d %d 255\n" % (bitmap.stride, bitmap.height) + bytes(bitmap.buffer)
    text = _run_tesseract(image, "--dpi", str(round(scale * 72)))
    # Orientation detection (--psm 1) is slow, so it runs only if the first result is not English.
    if text.strip() and not is_english(text):
        reoriented_text = _run_tesseract(image, "--dpi", str(round(scale * 72)), "--psm", "1")
        return reoriented_text if is_english(reoriented_text) else text
    return text


def _run_tesseract(image: bytes, *arguments: str) -> str:
    # OpenMP threads slow Tesseract down when there is already one process per core.
    result = subprocess.run(
        ["tesseract", "stdin", "stdout", "-l", "eng", *arguments],
        input=image,
        capture_output=True,
        env={**os.environ, "OMP_THREAD_LIMIT": "1"},
        check=False,
    )
    if result.returncode:
        stderr = normalise_whitespace(result.stderr.decode(errors="replace"))[:200]
        raise UnreadableError(
            ErrorCode.NEEDS_OCR,
            f"the PDF needs OCR, and Tesseract failed with status {result.returncode}: {stderr}",
        )
    return MISREAD_ORDINAL_PATTERN.sub(
        _format_ordinal, result.stdout.decode(errors="replace").replace("\f", "")
    )


def _format_ordinal(match: re.Match[str]) -> str:
    suffix = {"1": "st", "2": "nd", "3": "rd"}.get(match[1][-1], "th")
    return match[1] + ("th" if match[1] in ("11", "12", "13") else suffix)
