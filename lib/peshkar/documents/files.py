"""Read a file and convert its bytes to a `PreprocessedDocument`."""

import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import IO

from peshkar.documents.extracted import ExtractedText
from peshkar.documents.failures import ErrorCode, UnreadableError
from peshkar.documents.formats import extract_text
from peshkar.documents.language import check_english
from peshkar.documents.limits import check_character_count, check_file_size, read_bounded_stream
from peshkar.documents.preprocessed import PreprocessedDocument
from peshkar.errors import InvalidInputError

type FileSource = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]


def get_source_name(source: FileSource, name: str | None = None) -> str:
    """Return `name`, or else the path of `source`. Bytes and in-memory files have the name ""."""
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", "")
    return name if name is not None else "" if isinstance(path, int) else os.fsdecode(path or "")


def read_source_bytes(source: FileSource) -> bytes:
    """Return the content of a path, of bytes, or of a binary file from its current position."""
    if isinstance(source, str | os.PathLike):
        return read_file_bytes(Path(source))
    if isinstance(source, bytes | bytearray | memoryview):
        check_file_size(memoryview(source).nbytes)
        return bytes(source)
    if isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
        raise InvalidInputError(
            f"path must be a path, bytes or a file opened with 'rb', got {type(source).__name__}"
        )
    return read_bounded_stream(source)


def read_file_bytes(path: Path) -> bytes:
    """Return the content of `path`. Raise `UnreadableError` on an I/O error or an oversize file."""
    try:
        check_file_size(path.stat().st_size)
        with path.open("rb") as file:
            return read_bounded_stream(file)
    except OSError as error:
        raise UnreadableError(ErrorCode.MISSING, f"cannot be opened: {error.strerror}") from None


def preprocess_document(
    content: bytes | str, file_name: str = "", on_page: Callable[[], object] = lambda: None
) -> PreprocessedDocument:
    """Preprocess `content`, a file's bytes or decoded text, or raise `UnreadableError`.

    Only the suffix of `file_name` is used. `on_page` is called before each page of a PDF.
    """
    if isinstance(content, str):
        extracted = ExtractedText(content, is_plain_text=True)
    else:
        extracted = extract_text(content, file_name, on_page)
    check_character_count(len(extracted.text))
    preprocessed = PreprocessedDocument.from_extracted_text(extracted)
    if not preprocessed.clean_text.strip():
        raise UnreadableError(
            ErrorCode.EMPTY,
            f"the document is empty: it has {len(extracted.text):,} characters, "
            "all whitespace or page boilerplate",
        )
    check_english(preprocessed.clean_text, is_ocr_output=bool(extracted.ocr_pages))
    return preprocessed
