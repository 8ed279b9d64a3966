"""Write and read parts. A part is a set of Parquet files with one name, at most one per table."""

import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from peshkar.batch.tables import SCHEMAS, Row, RowsByTable
from peshkar.errors import SetupError

# Rows are buffered in memory until either limit is exceeded, and then written as a row group.
MAX_BUFFERED_CHARACTERS, MAX_BUFFERED_ROWS = 1_000_000, 20_000
PARQUET_COMPRESSION = "zstd"


class PartWriter:
    """Writes the rows of each table to `make_path(table, part)`. The default `part` is random."""

    def __init__(self, make_path: Callable[[str, str], Path], part: str = "") -> None:
        self.part = part or f"part-{uuid.uuid4().hex[:16]}"
        self.paths: list[Path] = []
        self._make_path = make_path
        self._table_writers: dict[str, Any] = {}
        self._buffered_rows: RowsByTable = defaultdict(list)
        self._buffered_characters = self._buffered_row_count = 0

    def add_rows(self, rows_by_table: RowsByTable) -> None:
        for table, rows in rows_by_table.items():
            self._buffered_rows[table] += rows
            self._buffered_row_count += len(rows)
        for row in rows_by_table.get("documents", ()):
            self._buffered_characters += len(row["text"])
        if (
            self._buffered_characters > MAX_BUFFERED_CHARACTERS
            or self._buffered_row_count > MAX_BUFFERED_ROWS
        ):
            self._flush_rows()

    def close(self) -> None:
        self._flush_rows()
        for writer in self._table_writers.values():
            writer.close()

    def abort(self) -> None:
        """Close the files without the buffered rows, ignoring write errors."""
        for writer in self._table_writers.values():
            with suppress(OSError, pa.ArrowException):
                writer.close()
            # Otherwise the writer's finaliser would retry a failed close and print a traceback.
            writer.is_open = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        try:
            if not error_type:
                self.close()
        finally:
            self.abort()

    def _flush_rows(self) -> None:
        for table, rows in self._buffered_rows.items():
            if rows and table not in self._table_writers:
                self.paths.append(path := self._make_path(table, self.part))
                self._table_writers[table] = pq.ParquetWriter(
                    path, SCHEMAS[table], compression=PARQUET_COMPRESSION
                )
            if rows:
                self._table_writers[table].write_table(pa.Table.from_pylist(rows, SCHEMAS[table]))
        self._buffered_rows.clear()
        self._buffered_characters = self._buffered_row_count = 0


@contextmanager
def open_part(path: Path) -> Iterator[pq.ParquetFile]:
    """Raise `SetupError` if the file is corrupt, or if the block needs a column that it lacks."""
    try:
        with pq.ParquetFile(path) as reader:
            yield reader
    except pa.ArrowInvalid, KeyError:
        raise SetupError(
            f"{path} is corrupt: delete {path.name} from every table, and run the batch again"
        ) from None


def read_part_table(path: Path, table: str) -> pa.Table:
    """Return the content of `path`, a file of `table`. A missing file has no rows."""
    if not path.exists():
        return SCHEMAS[table].empty_table()
    with open_part(path) as reader:
        return reader.read(use_threads=False)


def read_part_rows(path: Path) -> Iterator[Row]:
    """Yield the rows of `path`, one row group at a time. A missing file has no rows."""
    if path.exists():
        with open_part(path) as reader:
            for index in range(reader.num_row_groups):
                yield from reader.read_row_group(index, use_threads=False).to_pylist()
