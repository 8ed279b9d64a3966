"""Collect new parts and edits of stored rows, and commit them together."""

from collections import defaultdict
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from peshkar.batch.output_directory import OutputDirectory
from peshkar.batch.parts import PARQUET_COMPRESSION, PartWriter, open_part
from peshkar.batch.tables import DOCUMENT_TABLES, Row

# The new values for each stored id, or None to remove its rows.
type Edits = dict[str, Row | None]


class Transaction:
    """Nothing is visible before `commit`, which also starts the next transaction."""

    def __init__(self, directory: OutputDirectory) -> None:
        self._directory = directory
        self._start_transaction()

    def _start_transaction(self) -> None:
        self._writer = PartWriter(self._directory.make_staging_path)
        self._edits: dict[tuple[str, str], Edits] = defaultdict(dict)
        self._stored_ids: dict[tuple[str, str, str], str] = {}
        self._has_new_rows = False

    def add_row(self, table: str, row: Row) -> str:
        """Return the name of the part that will contain `row`."""
        self._writer.add_rows({table: [row]})
        self._has_new_rows = True
        return self._writer.part

    def add_incoming_files(self, file_names: list[str]) -> None:
        for name in file_names:
            table, part, _ = name.split(".")
            path = self._directory.incoming_directory / name
            path.rename(self._directory.make_staging_path(table, part))
            self._has_new_rows = True

    def edit_row(self, table: str, part: str, id: str, values: Row | None) -> None:
        """Set `values` in the row `id`, or remove it. A document's other rows follow its id."""
        stored_id = self._stored_ids.pop((table, part, id), id)
        edits = self._edits[table, part]
        edits[stored_id] = values and (edits.get(stored_id) or {}) | values
        if values:
            self._stored_ids[table, part, values.get("id", id)] = stored_id

    def commit(self) -> None:
        self._writer.close()
        if self._has_new_rows or self._edits:
            with self._directory.lock_tables():
                self._stage_edits()
                self._directory.commit_staged_files()
        self._start_transaction()

    def abort(self) -> None:
        self._writer.abort()

    def _stage_edits(self) -> None:
        for (table, part), edits in self._edits.items():
            self._stage_edited_copy(table, part, edits)
            id_edits = {
                id: values and {"id": values["id"]}
                for id, values in edits.items()
                if values is None or "id" in values
            }
            if table == "documents" and id_edits:
                for other_table in set(DOCUMENT_TABLES) - {table}:
                    self._stage_edited_copy(other_table, part, id_edits)

    def _stage_edited_copy(self, table: str, part: str, edits: Edits) -> None:
        staging_path = self._directory.make_staging_path(table, part)
        path = staging_path if staging_path.exists() else self._directory.get_part_path(table, part)
        temporary_path = self._directory.incoming_directory / "edited.parquet"
        if path.exists() and _write_edited_copy(path, temporary_path, edits):
            temporary_path.replace(staging_path)


def _write_edited_copy(path: Path, copy_path: Path, edits: Edits) -> bool:
    """Return False if no edit applies to `path`. The copy is an empty file if no row remains."""
    with open_part(path) as reader:
        ids = set(reader.read(["id"]).column("id").to_pylist())
        if ids.isdisjoint(edits):
            return False
        if all(id in edits and edits[id] is None for id in ids):
            copy_path.write_bytes(b"")
            return True
        with pq.ParquetWriter(
            copy_path, reader.schema_arrow, compression=PARQUET_COMPRESSION
        ) as writer:
            for index in range(reader.num_row_groups):
                writer.write_table(_apply_edits(reader.read_row_group(index), edits))
    return True


def _apply_edits(table: pa.Table, edits: Edits) -> pa.Table:
    row_edits = [edits.get(id, {}) for id in table.column("id").to_pylist()]
    for name in {name for values in row_edits for name in values or ()} & {*table.column_names}:
        column = [
            (values or {}).get(name, stored_value)
            for values, stored_value in zip(row_edits, table.column(name).to_pylist(), strict=True)
        ]
        field = table.field(name)
        table = table.set_column(
            table.column_names.index(name), field, pa.array(column, field.type)
        )
    return table.filter(pa.array([values is not None for values in row_edits], pa.bool_()))
