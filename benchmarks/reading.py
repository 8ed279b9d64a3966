"""Measure the CPU time of reading files, and how it grows with their size and nesting.

    python -m benchmarks.reading FILE...

OCR runs in another process and is not counted. Nothing is annotated.
"""

import io
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import docx
import pypdfium2

from peshkar.documents import preprocess_document
from peshkar.documents.paragraphs import find_paragraph_starts

EXAMPLE = (Path(__file__).parents[1] / "examples" / "judgment.txt").read_text("utf-8")
REPEAT_COUNT = 3


def measure_seconds(content: bytes, file_name: str) -> float:
    """Return the least CPU time of preprocessing `content` and numbering its paragraphs."""
    timings = []
    for _ in range(REPEAT_COUNT):
        start = time.process_time()
        preprocessed = preprocess_document(content, file_name)
        find_paragraph_starts(preprocessed.clean_text, preprocessed.footnote_spans)
        timings.append(time.process_time() - start)
    return min(timings)


def make_text(scale: int) -> bytes:
    page_count = 20 * scale
    pages = (f"{EXAMPLE}\nPage {page + 1} of {page_count}\n" for page in range(page_count))
    return "".join(pages).encode()


def make_html(scale: int, depth: int = 1) -> bytes:
    block = "<div>" * depth + EXAMPLE.replace("\n", "<br>") + "</div>" * depth
    return f"<!doctype html>{block * 20 * scale}".encode()


def make_docx(scale: int) -> bytes:
    document = docx.Document()
    for line in EXAMPLE.splitlines() * 10 * scale:
        document.add_paragraph(line)
    document.save(file := io.BytesIO())
    return file.getvalue()


def repeat_pdf(path: Path, scale: int) -> bytes:
    document, source = pypdfium2.PdfDocument.new(), pypdfium2.PdfDocument(path)
    for _ in range(scale):
        document.import_pages(source)
    document.save(file := io.BytesIO())
    return file.getvalue()


def main() -> None:
    paths = [Path(argument) for argument in sys.argv[1:]]
    seconds_by_suffix: dict[str, float] = defaultdict(float)
    for path in paths:
        seconds_by_suffix[path.suffix] += measure_seconds(path.read_bytes(), path.name)
    for suffix, seconds in seconds_by_suffix.items():
        print(f"{suffix:<14}{seconds:8.3f} s")
    builders: dict[str, Callable[[int], bytes]] = {
        "text size": make_text,
        "HTML size": make_html,
        "HTML nesting": lambda scale: make_html(1, 30 * scale),
        "DOCX size": make_docx,
    }
    if pdf_path := next((path for path in paths if path.suffix == ".pdf"), None):
        builders["PDF size"] = lambda scale: repeat_pdf(pdf_path, scale)
    for name, build_content in builders.items():
        base, scaled = (measure_seconds(build_content(scale), "") for scale in (1, 10))
        print(f"{name:<14}{base:8.3f} s, and {scaled / base:4.1f} times that at 10 times the input")


if __name__ == "__main__":
    main()
