"""Convert the cells of a row to an item, and stream the text of a table."""

import io
import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import IO, Any

from peshkar.batch.items import InputFile, InputItem, make_failing_loader
from peshkar.documents import ErrorCode
from peshkar.documents.limits import MAX_FILE_BYTES, MIB
from peshkar.files.compression import BoundedDecompressor

SURROGATE_PATTERN = re.compile("[\ud800-\udfff]")
MAX_ROW_CHARACTERS = MAX_FILE_BYTES


class NumberLiteral(str):
    """The source text of a JSON number, so that the id 1.10 does not become 1.1."""


def normalise_column(name: str) -> str:
    return name.strip().lower()


def open_text(stream: BoundedDecompressor, newline: str | None = None) -> io.TextIOWrapper:
    """Decode `stream` as UTF-8, UTF-16 or UTF-32. An invalid sequence becomes a surrogate."""
    encoding = json.detect_encoding(stream.read(4))
    stream.seek(0)
    errors = "surrogateescape" if encoding.startswith("utf-8") else "surrogatepass"
    return io.TextIOWrapper(stream, encoding, errors, newline)


def read_lines(stream: IO[str]) -> Iterator[str | None]:
    """Yield each line, or None for a line that exceeds `MAX_ROW_CHARACTERS`."""
    while line := stream.readline(MAX_ROW_CHARACTERS):
        is_too_long = False
        while len(line) == MAX_ROW_CHARACTERS and not line.endswith("\n"):
            is_too_long, line = True, stream.readline(MAX_ROW_CHARACTERS)
        yield None if is_too_long else line


def make_oversize_row_item(file: InputFile, row_number: int, progress: float) -> InputItem:
    message = f"row {row_number} of {file.id} exceeds the limit of {MAX_FILE_BYTES // MIB} MiB"
    loader = make_failing_loader(ErrorCode.TOO_LARGE, message)
    return file.make_row_item(row_number, None, loader, progress)


def make_invalid_row_item(
    file: InputFile, row_number: int, reason: str, progress: float, id: str | None = None
) -> InputItem:
    loader = make_failing_loader(ErrorCode.INVALID_ROW, f"row {row_number} of {file.id}: {reason}")
    return file.make_row_item(row_number, id, loader, progress)


def parse_row(
    file: InputFile, row_number: int, row: Mapping[str, Any], progress: float
) -> InputItem:
    cells = {normalise_column(name): value for name, value in row.items()}
    id, text = _parse_id(cells.get("id")), cells.get("text")
    if id is None:
        reason = f"id must be a number or a non-blank UTF-8 string, not {cells.get('id')!r:.40}"
    elif type(text) is not str:
        type_name = "a number" if isinstance(text, NumberLiteral) else type(text).__name__
        reason = f"text must be a string, not {type_name}"
    elif not text.isascii() and (match := SURROGATE_PATTERN.search(text)):
        reason = f"text has invalid Unicode at offset {match.start()}: save the file as UTF-8"
    else:
        return file.make_row_item(row_number, id, lambda: text, progress)
    return make_invalid_row_item(file, row_number, reason, progress, id)


def _parse_id(value: Any) -> str | None:
    if isinstance(value, bool | list | dict | bytes | None):
        return None
    if isinstance(value, float) and not math.isfinite(value):
        return None
    id = str(value)
    return id if id.strip() and not SURROGATE_PATTERN.search(id) else None
