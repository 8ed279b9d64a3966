"""Read the rows of a JSONL file or of a JSON array, one at a time."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

from peshkar.batch.datasets import is_metadata
from peshkar.batch.items import InputFile, InputItem
from peshkar.batch.rows import cells
from peshkar.batch.storage import Storage
from peshkar.documents.limits import MIB

DECODER = json.JSONDecoder(
    parse_int=cells.NumberLiteral, parse_float=cells.NumberLiteral, strict=False
)
# Byte-order marks are left where files were concatenated, and DOS ends a file with U+001A.
PADDING = "\ufeff\x1a \t\r\n"
SEPARATOR_PATTERN = re.compile(rf"[{PADDING},\[\]]*")


def read_jsonl_rows(file: InputFile, storage: Storage, _start: int) -> Iterator[InputItem]:
    with storage.open_decompressed(file) as stream:
        for row_number, line in enumerate(cells.read_lines(cells.open_text(stream)), 1):
            if line is None:
                yield cells.make_oversize_row_item(file, row_number, stream.progress)
            elif line := line.strip(PADDING):
                try:
                    row = DECODER.decode(line)
                except ValueError, RecursionError:
                    row = None
                yield _parse_value(file, row_number, row, stream.progress, " on one line")


def read_json_rows(file: InputFile, storage: Storage, _start: int) -> Iterator[InputItem]:
    """Yield the rows of an array, or of consecutive objects.

    If the first value is a data set's metadata, or has neither the key `id` nor `text`, the whole
    file is one item instead.
    """
    with storage.open_decompressed(file) as stream:
        values = _read_values(cells.open_text(stream))
        if (first_value := next(values, None)) is None and not any(values):
            return
        keys = first_value if isinstance(first_value, dict) else ()
        columns = set(map(cells.normalise_column, keys))
        if columns & {"id", "text"} and not is_metadata(columns, file.source):
            for row_number, value in enumerate(chain([first_value], values), 1):
                yield _parse_value(file, row_number, value, stream.progress)
            return
    yield storage.make_file_item(file)


def _read_values(stream: IO[str]) -> Iterator[Any]:
    """Yield the values in `stream`, skipping commas and the brackets of arrays."""
    buffer, offset, value_count, is_in_array = "", 0, 0, False
    while True:
        separator = SEPARATOR_PATTERN.match(buffer, offset)
        assert separator
        if brackets := re.findall(r"[\[\]]", separator[0]):
            is_in_array = brackets[-1] == "["
        offset = separator.end()
        try:
            value, offset = DECODER.raw_decode(buffer, offset)
        except ValueError, RecursionError:
            # Doubling the buffer keeps the time linear in the length of the value.
            buffer, offset = buffer[offset:], 0
            block_size = min(max(len(buffer), MIB), cells.MAX_ROW_CHARACTERS - len(buffer))
            if block := stream.read(block_size):
                buffer += block
            elif buffer or is_in_array:
                raise ValueError(f"element {value_count + 1} is not valid JSON") from None
            else:
                return
        else:
            value_count += 1
            yield value


def _parse_value(
    file: InputFile, row_number: int, value: Any, progress: float, condition: str = ""
) -> InputItem:
    if isinstance(value, dict):
        return cells.parse_row(file, row_number, value, progress)
    reason = f"expected a JSON object{condition}"
    return cells.make_invalid_row_item(file, row_number, reason, progress)
