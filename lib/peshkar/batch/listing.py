"""The files of this run, which of them are finished, and which stored inputs still exist."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from pathlib import Path

from peshkar.batch.datasets import get_metadata_location, may_be_metadata
from peshkar.batch.inputs import is_container
from peshkar.batch.items import InputFile, Shard
from peshkar.batch.resume_index import ResumeIndex, StoredInput
from peshkar.batch.storage import Storage, is_s3_url
from peshkar.batch.summary import BatchSummary
from peshkar.batch.transaction import Transaction
from peshkar.errors import InvalidInputError


class FileStatus(IntEnum):
    PENDING = 0
    FINISHED = 1
    IN_OTHER_SHARD = 2
    CORRUPT = 3


FINISHED_FILE_COLUMNS = ("id", "file_stamp", "row_count", "done_count", "failure_count")
CREATE_TABLES_SQL = """
CREATE TABLE listing (id, source UNIQUE, name, size, file_stamp, is_container, status);
CREATE TABLE finished_files (
    part, file PRIMARY KEY, file_stamp, row_count, done_count, failure_count
) WITHOUT ROWID;
CREATE TABLE removed_sources (source PRIMARY KEY) WITHOUT ROWID;
-- An empty file_stamp marks an outcome that depends on more than the content of its file.
CREATE TEMPORARY VIEW unfinished_files AS SELECT file FROM inputs WHERE file_stamp = '';
"""
# A file that is one input needs no row in `finished_files` while its own row has its fingerprint.
# The row count detects rows that were deleted, or that now belong to a copy of the file.
MARK_FINISHED_SQL = f"""
UPDATE listing SET status = {FileStatus.FINISHED}
WHERE status = {FileStatus.PENDING} AND file_stamp != '' AND (
    NOT is_container AND EXISTS (
        SELECT 1 FROM inputs WHERE source = listing.source AND file_stamp = listing.file_stamp
    ) OR EXISTS (
        SELECT 1 FROM finished_files
        WHERE file = listing.source AND file_stamp = listing.file_stamp AND row_count <= (
            SELECT count(*) FROM inputs
            WHERE inputs.file = listing.source AND inputs.source NOT IN removed_sources
        )
    )
)
AND source NOT IN unfinished_files
AND NOT (:retry_failed AND source IN (SELECT file FROM inputs WHERE cause IS NOT NULL))
"""
COUNT_FINISHED_SQL = f"""
SELECT total(size), total(NOT is_container), total(done_count), total(failure_count)
FROM listing LEFT JOIN finished_files ON is_container AND file = source
WHERE status = {FileStatus.FINISHED}
"""
COUNT_FAILED_FILES_SQL = f"""
SELECT count(*) FROM inputs CROSS JOIN listing ON listing.source = inputs.file
WHERE cause IS NOT NULL AND status = {FileStatus.FINISHED} AND NOT is_container
"""
IS_PRESENT_SQL = f"""(
    inputs.source IN seen_sources OR inputs.source NOT IN removed_sources AND EXISTS (
        SELECT 1 FROM listing WHERE listing.source = inputs.file
        AND status IN ({FileStatus.FINISHED}, {FileStatus.IN_OTHER_SHARD})
    )
)"""


class FileListing:
    def __init__(
        self, index: ResumeIndex, transaction: Transaction, storage: Storage, shard: Shard
    ) -> None:
        self._index, self._database, self._transaction = index, index.database, transaction
        self._storage, self._shard = storage, shard
        self._has_file = lru_cache(4096)(storage.has_file)
        self._database.executescript(CREATE_TABLES_SQL)

    def add_locations(self, locations: Iterable[str | Path]) -> None:
        """List the files at `locations`, and the metadata of those that are part of a data set."""
        for location in locations:
            if not self._add_files(self._storage.list_files(location)) and is_s3_url(location):
                raise InvalidInputError(f"no input: {location} has no objects")
            absolute_location = location if is_s3_url(location) else Path(location).absolute()
            if metadata_location := get_metadata_location(str(absolute_location)):
                with suppress(InvalidInputError):
                    self._add_files(
                        file
                        for file in self._storage.list_files(metadata_location)
                        if file.name.endswith("metadata.parquet")
                    )

    def _add_files(self, files: Iterable[InputFile]) -> bool:
        """Return whether `files` had any element. A file that is already listed is ignored."""
        has_files = False

        def generate_rows() -> Iterator[tuple[object, ...]]:
            nonlocal has_files
            for file in files:
                has_files, has_items = True, is_container(file)
                is_in_shard = has_items or file.name in self._shard
                status = FileStatus.PENDING if is_in_shard else FileStatus.IN_OTHER_SHARD
                yield *file, has_items, status.value

        self._database.executemany(
            "INSERT OR IGNORE INTO listing VALUES (?,?,?,?,?,?,?)", generate_rows()
        )
        return has_files

    def load_finished_files(self) -> None:
        """The caller must hold `lock_tables`."""
        columns = (*FINISHED_FILE_COLUMNS, "shard", "removed_sources")
        for *row, shard, removed_sources in self._index.read_table_rows("finished_files", columns):
            if shard == str(self._shard):
                self._database.execute("REPLACE INTO finished_files VALUES (?,?,?,?,?,?)", row)
                self._database.executemany(
                    "REPLACE INTO removed_sources VALUES (?)", zip(removed_sources)
                )

    def skip_finished_files(self, *, retry_failed: bool) -> BatchSummary:
        """Mark the unchanged files whose inputs are all stored, and return their counts."""
        execute = self._database.execute
        execute(MARK_FINISHED_SQL, {"retry_failed": retry_failed})
        [(size, file_count, done_count, failure_count)] = execute(COUNT_FINISHED_SQL)
        [(failed_file_count,)] = execute(COUNT_FAILED_FILES_SQL)
        [(total_size, foreign_size)] = execute(
            "SELECT total(size), total(size) FILTER (WHERE status = ?) FROM listing",
            [FileStatus.IN_OTHER_SHARD],
        )
        return BatchSummary(
            skipped_count=int(done_count + file_count) - failed_file_count,
            skipped_failure_count=int(failure_count) + failed_file_count,
            total_bytes=total_size,
            skipped_bytes=size + foreign_size,
            shard_count=self._shard.count,
            has_foreign_inputs=self._shard.count > 1 and bool(size + foreign_size),
        )

    def iterate_pending_files(self) -> Iterator[InputFile]:
        """Yield metadata files first, so that documents are written with their metadata."""
        self._database.create_function("may_be_metadata", 1, may_be_metadata, deterministic=True)
        rows = self._database.execute(
            "SELECT id, source, name, size, file_stamp FROM listing WHERE status = ? "
            "ORDER BY NOT may_be_metadata(name), rowid",
            [FileStatus.PENDING],
        )
        return map(InputFile._make, rows)

    def mark_unfinished(self, file: InputFile) -> None:
        query = "DELETE FROM finished_files WHERE file = ? RETURNING part"
        for (part,) in self._database.execute(query, [file.source]).fetchall():
            self._transaction.edit_row("finished_files", part, file.source, None)

    def mark_corrupt(self, file: InputFile) -> None:
        query = "UPDATE listing SET status = ? WHERE source = ?"
        self._database.execute(query, [FileStatus.CORRUPT, file.source])

    def list_unseen_inputs(self, file: InputFile) -> list[StoredInput]:
        return self._index.select_inputs("file = ? AND source NOT IN seen_sources", file.source)

    def mark_finished(
        self, file: InputFile, removed_sources: list[str], done_count: int, failure_count: int
    ) -> None:
        """Let later runs skip `file` while it is unchanged."""
        if not is_container(file):
            stored = self._index.find_by_source(file.source)
            if not stored or stored.file_stamp in (file.stat_fingerprint, ""):
                return
        query = "SELECT count(*) FROM inputs WHERE file = ? AND source IN seen_sources"
        [(row_count,)] = self._database.execute(query, [file.source])
        values = file.source, file.stat_fingerprint, row_count, done_count, failure_count
        row = dict(zip(FINISHED_FILE_COLUMNS, values, strict=True))
        self._transaction.add_row(
            "finished_files", row | {"shard": str(self._shard), "removed_sources": removed_sources}
        )

    def is_listed(self, file_source: str) -> bool:
        return self._get_status(file_source) is not None

    def is_present(self, stored: StoredInput) -> bool:
        """Return whether `stored` is an input of this run. All scans must have ended."""
        return bool(self._index.select_inputs(f"rowid = ? AND {IS_PRESENT_SQL}", stored.rowid))

    def is_gone(self, stored: StoredInput) -> bool:
        """Return whether the input of `stored` was moved or deleted. All scans must have ended."""
        if self.is_present(stored):
            return False
        query = "SELECT 1 FROM removed_sources WHERE source = ?"
        if self._database.execute(query, [stored.source]).fetchone():
            return True
        status = self._get_status(stored.file)
        return not self._has_file(stored.file) if status is None else status != FileStatus.CORRUPT

    def _get_status(self, file_source: str) -> int | None:
        query = "SELECT status FROM listing WHERE source = ?"
        return next((status for (status,) in self._database.execute(query, [file_source])), None)
