"""Read the rows of a CSV file, as spreadsheets save it."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice
from typing import NamedTuple, cast

from peshkar.batch.items import InputFile, InputItem
from peshkar.batch.rows import cells
from peshkar.batch.storage import Storage
from peshkar.documents import ErrorCode, UnreadableError
from peshkar.errors import InvalidInputError
lazy from peshkar.text.decoding import decode_text

DELIMITERS = ",;\t|"
# A title, blank lines or Excel's "sep=;" can precede the header.
MAX_HEADER_LINE_NUMBER = 20


class CsvHeader(NamedTuple):
    line_number: int
    delimiter: str
    columns: list[str]
    has_spaces: bool
    """Whether a space follows each delimiter."""


def read_csv_rows(file: InputFile, storage: Storage, _start: int) -> Iterator[InputItem]:
    """Rows have the numbers that a spreadsheet shows."""
    csv.field_size_limit(cells.MAX_ROW_CHARACTERS)
    with storage.open_decompressed(file) as stream, cells.open_text(stream, newline="") as text:
        lines = cells.read_lines(text)
        header = _find_header(lines, file.id)
        # The reader raises csv.Error for None, which stands for an oversize line.
        reader = csv.reader(
            cast(Iterator[str], lines),
            delimiter=header.delimiter,
            skipinitialspace=header.has_spaces,
            strict=True,
        )
        for row_number in count(header.line_number + 1):
            first_line_number = header.line_number + reader.line_num + 1
            try:
                if (values := next(reader, None)) is None:
                    return
                if any(map(str.strip, values)) and values != ["\x1a"]:
                    row = _build_row(header.columns, values)
                    yield cells.parse_row(file, row_number, row, stream.progress)
            except (csv.Error, InvalidInputError) as error:
                reason = f"the record that starts on line {first_line_number} is invalid: {error}"
                yield cells.make_invalid_row_item(file, row_number, reason, stream.progress)


def _find_header(lines: Iterator[str | None], file_id: str) -> CsvHeader:
    """Consume `lines` up to the first that has the columns id and text."""
    for line_number, line in enumerate(islice(lines, MAX_HEADER_LINE_NUMBER), 1):
        for delimiter in DELIMITERS:
            with suppress(csv.Error):
                [names] = csv.reader([line or ""], delimiter=delimiter, skipinitialspace=True)
                columns = [cells.normalise_column(name) for name in names]
                if columns.count("id") == columns.count("text") == 1:
                    return CsvHeader(
                        line_number, delimiter, columns, f"{delimiter} " in (line or "")
                    )
    raise UnreadableError(
        ErrorCode.INVALID_ROW,
        f"{file_id} must have a header with one column id and one column text, "
        f"within its first {MAX_HEADER_LINE_NUMBER} lines",
    )


def _build_row(columns: list[str], values: list[str]) -> dict[str, str]:
    if any(map(str.strip, values[len(columns) :])):
        raise InvalidInputError(
            f"it has {len(values)} fields, but the header has {len(columns)}: quote the text"
        )
    pairs = zip(columns, values, strict=False)
    return {column: _decode_cell(value) for column, value in pairs if column in ("id", "text")}


def _decode_cell(value: str) -> str:
    """Decode `value` again if it was not UTF-8. Excel saves CSV files in Windows-1252."""
    if cells.SURROGATE_PATTERN.search(value):
        with suppress(UnicodeEncodeError):
            return decode_text(value.encode(errors="surrogateescape"))
    return value
