"""Open an output directory, and migrate it from format 1 to format 2.

Each part is migrated in one commit, and the manifest is replaced last. After a kill, the next
process to open the directory continues with the parts that remain.
"""

from collections import defaultdict
from pathlib import Path

import pyarrow.parquet as pq

from peshkar.annotations.request import AnnotateOptions, StatuteTable
from peshkar.batch.manifest import FORMAT_VERSION, read_manifest, write_manifest
from peshkar.batch.output_directory import OutputDirectory, translate_disk_errors
from peshkar.batch.parts import PartWriter, read_part_rows
from peshkar.batch.stored_records import rebuild_records
from peshkar.batch.tables import SCHEMAS, Row, RowsByTable
from peshkar.record.tables import TABLES as RECORD_TABLES
from peshkar.record.tables import build_table_rows

# The tables, and the values of `evidence.fact`, that depend on the option `statutes`.
STATUTE_TABLES, STATUTE_FACTS = ("statutes", "provisions"), ("statute", "provision")


def open_output_directory(path: Path, statutes: StatuteTable | None = None) -> OutputDirectory:
    """Return the directory at `path` in the current format, or raise `SetupError`.

    An interrupted commit is completed. `statutes` is the table that the results were made with.
    If they were made with one and it is None, a migration keeps the stored statutes and provisions.
    """
    directory = OutputDirectory(path)
    if read_manifest(path)["format"] < FORMAT_VERSION or directory.has_interrupted_commit():
        with translate_disk_errors(path), directory.lock_tables():
            _migrate_directory(directory, statutes)
    return directory


def _migrate_directory(directory: OutputDirectory, statutes: StatuteTable | None) -> None:
    # Another process may have migrated the directory while this one waited for the lock.
    if (manifest := read_manifest(directory.path))["format"] == FORMAT_VERSION:
        return
    directory.check_no_runner()
    directory.discard_staged_files()
    options = AnnotateOptions(statutes=statutes, brief=manifest.get("brief"))
    keeps_statutes = bool(manifest.get("statutes")) and not statutes
    for path in directory.list_parts("documents"):
        if not _is_migrated(directory.get_part_path("cases", path.stem)):
            _migrate_part(directory, path.stem, options, keeps_statutes=keeps_statutes)
    directory.write_empty_parts()
    write_manifest(directory.path, manifest)


def _is_migrated(cases_path: Path) -> bool:
    return cases_path.exists() and pq.read_schema(cases_path).names == SCHEMAS["cases"].names


def _migrate_part(
    directory: OutputDirectory, part: str, options: AnnotateOptions, *, keeps_statutes: bool
) -> None:
    """Replace the record tables of `part` with records that are rebuilt from its annotations."""
    kept_rows = _read_statute_rows(directory, part) if keeps_statutes else {}
    # An empty staged file deletes the old file of a table that has no rows now.
    for table in RECORD_TABLES:
        directory.make_staging_path(table, part).touch()
    with PartWriter(directory.make_staging_path, part) as writer:
        for id, record in rebuild_records(directory, part, options):
            rows_by_table = {
                table: [
                    row | {"id": id}
                    for row in rows
                    if not (keeps_statutes and _depends_on_statutes(table, row))
                ]
                for table, rows in build_table_rows(record).items()
            }
            writer.add_rows(rows_by_table)
        writer.add_rows(kept_rows)
    directory.commit_staged_files()


def _read_statute_rows(directory: OutputDirectory, part: str) -> RowsByTable:
    rows_by_table: RowsByTable = defaultdict(list)
    for table in (*STATUTE_TABLES, "evidence"):
        rows = read_part_rows(directory.get_part_path(table, part))
        rows_by_table[table] += (row for row in rows if _depends_on_statutes(table, row))
    return rows_by_table


def _depends_on_statutes(table: str, row: Row) -> bool:
    return table in STATUTE_TABLES or (table == "evidence" and row["fact"] in STATUTE_FACTS)
