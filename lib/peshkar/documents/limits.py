"""Limits on input size, parsing time and parser memory, as documented in docs/files.md."""

from typing import IO

from peshkar.annotations.request import check_document_length
from peshkar.documents.failures import ErrorCode, UnreadableError
from peshkar.errors import TooLargeError

MIB = 1 << 20
MAX_FILE_BYTES = 256 * MIB
MAX_DOCX_BYTES = 128 * MIB
MAX_PDF_PAGES = 10_000
MAX_HTML_DEPTH = 2000
# The limit of libxml2, which parses the parts of a DOCX.
MAX_XML_DEPTH = 256
MAX_EMBEDDED_DOCX_DEPTH = 3
READ_TIMEOUT_SECONDS = 120
MAX_PARSER_MEMORY_BYTES = 4096 * MIB


def check_file_size(byte_count: int) -> None:
    if byte_count > MAX_FILE_BYTES:
        raise UnreadableError(
            ErrorCode.TOO_LARGE,
            f"the file has at least {byte_count:,} bytes, "
            f"which exceeds the limit of {MAX_FILE_BYTES // MIB} MiB",
        )


def check_character_count(character_count: int) -> None:
    try:
        check_document_length(character_count)
    except TooLargeError as error:
        raise UnreadableError(ErrorCode.TOO_LARGE, str(error)) from None


def make_nesting_error(format_name: str, max_depth: int) -> UnreadableError:
    return UnreadableError(
        ErrorCode.TOO_LARGE,
        f"the nesting depth of the {format_name} exceeds the limit of {max_depth:,} levels",
    )


def read_bounded_stream(stream: IO[bytes]) -> bytes:
    """Read `stream` to its end. Raise `UnreadableError` as soon as it exceeds `MAX_FILE_BYTES`."""
    chunks = []
    byte_count = 0
    # One large read would allocate and shrink a buffer for each file, which fragments the heap.
    while chunk := stream.read(1 << 16):
        byte_count += len(chunk)
        check_file_size(byte_count)
        chunks.append(chunk)
    return b"".join(chunks)
