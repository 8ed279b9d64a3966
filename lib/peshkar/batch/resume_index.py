"""An index of the inputs that an output directory stores, and of those that this run has seen.

The index is rebuilt from the tables at each start, so it is always consistent with them. It is a
temporary SQLite database, so memory use does not grow with the number of inputs.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from peshkar.batch.output_directory import OutputDirectory
from peshkar.batch.parts import open_part

ORIGIN_COLUMNS = ("id", "source", "file", "file_stamp", "sha256")
# Each input has one row in one of these tables.
COLUMNS_BY_INPUT_TABLE = {
    "documents": (*ORIGIN_COLUMNS, "metadata"),
    "duplicates": (*ORIGIN_COLUMNS, "metadata", "document_id"),
    "failures": (*ORIGIN_COLUMNS, "cause"),
}
CREATE_TABLES_SQL = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -200000;
CREATE TABLE inputs (
    table_name, part, id, source, file, file_stamp, sha256, metadata, document_id, cause
);
CREATE TABLE seen_sources (source PRIMARY KEY) WITHOUT ROWID;
"""
INDEX_DEFINITIONS = {
    "inputs_by_id": "(id)",
    "inputs_by_source": "(source)",
    "inputs_by_file": "(file)",
    "inputs_by_sha256": "(sha256, table_name)",
    "duplicates_by_document": "(document_id) WHERE document_id IS NOT NULL",
    "failures_by_file": "(file) WHERE cause IS NOT NULL",
}
# A row of a table keeps its own id, so it is never merged with another input.
IS_FILE_DOCUMENT_SQL = "table_name = 'documents' AND source != file || '#' || id"


class StoredInput(NamedTuple):
    """A row of `documents`, `duplicates` or `failures`. The later fields are its columns."""

    rowid: int
    table: str
    part: str
    id: str
    source: str
    file: str
    file_stamp: str
    sha256: str | None
    metadata: str | None
    document_id: str | None
    cause: str | None

    @property
    def is_row_duplicate(self) -> bool:
        """Whether this is a row that repeats the id and the text of another row."""
        return self.table == "duplicates" and self.source.startswith(f"{self.file}:")


class ResumeIndex:
    """`FileListing` and `Catalogue` add their own tables to `database`."""

    def __init__(self, directory: OutputDirectory) -> None:
        self.database, self._directory = sqlite3.connect(""), directory
        self.database.executescript(CREATE_TABLES_SQL)

    def close(self) -> None:
        self.database.close()

    def load_inputs(self) -> None:
        """Replace the index with the committed rows. The caller must hold `lock_tables`."""
        for name in INDEX_DEFINITIONS:
            self.database.execute(f"DROP INDEX IF EXISTS {name}")
        self.database.execute("DELETE FROM inputs")
        for table, columns in COLUMNS_BY_INPUT_TABLE.items():
            self.database.executemany(
                f"INSERT INTO inputs (table_name, part, {', '.join(columns)}) "
                f"VALUES ('{table}', ?{', ?' * len(columns)})",
                self.read_table_rows(table, columns),
            )
        for name, definition in INDEX_DEFINITIONS.items():
            self.database.execute(f"CREATE INDEX {name} ON inputs {definition}")

    def read_table_rows(self, table: str, columns: Sequence[str]) -> Iterator[tuple[Any, ...]]:
        """Yield the part's name and the values of `columns` for each committed row of `table`."""
        for path in self._directory.list_parts(table):
            with open_part(path) as reader:
                for batch in reader.iter_batches(columns=columns, use_threads=False):
                    values = {"metadata": repeat(None)} | batch.to_pydict()
                    yield from zip(repeat(path.stem), *(values[name] for name in columns))

    def select_inputs(self, condition: str, *values: object) -> list[StoredInput]:
        rows = self.database.execute(f"SELECT rowid, * FROM inputs WHERE {condition}", values)
        return list(map(StoredInput._make, rows))

    def find_by_source(self, source: str) -> StoredInput | None:
        return self._find_input("source = ?", source)

    def find_by_id(self, id: str) -> StoredInput | None:
        return self._find_input("id = ?", id)

    def find_document(self, sha256: str | None) -> StoredInput | None:
        """Return the document that files and archive members with this hash repeat."""
        return self._find_input(f"sha256 = ? AND {IS_FILE_DOCUMENT_SQL}", sha256)

    def list_duplicates(self, document_id: str) -> list[StoredInput]:
        return self.select_inputs("document_id = ? ORDER BY id", document_id)

    def _find_input(self, condition: str, value: object) -> StoredInput | None:
        return next(iter(self.select_inputs(f"{condition} LIMIT 1", value)), None)

    def add_input(self, table: str, part: str, row: dict[str, Any]) -> None:
        values = [row.get(name) for name in StoredInput._fields[3:]]
        self.database.execute(
            f"INSERT INTO inputs VALUES (?, ?{', ?' * len(values)})", [table, part, *values]
        )

    def update_input(self, stored: StoredInput, values: dict[str, Any]) -> None:
        values = {name: value for name, value in values.items() if name in StoredInput._fields}
        assignments = ", ".join(f"{name} = ?" for name in values)
        self.database.execute(
            f"UPDATE inputs SET {assignments} WHERE rowid = ?", [*values.values(), stored.rowid]
        )

    def remove_input(self, stored: StoredInput) -> None:
        self.database.execute("DELETE FROM inputs WHERE rowid = ?", [stored.rowid])

    def mark_seen(self, source: str) -> bool:
        """Record `source`. Return False if this run has already seen it."""
        cursor = self.database.execute("INSERT OR IGNORE INTO seen_sources VALUES (?)", [source])
        return cursor.rowcount > 0
