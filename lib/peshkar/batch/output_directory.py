"""An output directory: its locks and its atomic commits.

A change is staged as files under `.work`, and one rename to `.work/ready` commits it. The files
are then moved into the tables. If that is interrupted, the next process to lock the tables
completes it. The locks use flock, so the kernel releases them when their process exits.
"""

import errno
import fcntl
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pyarrow.parquet as pq

from peshkar.batch.items import Shard
from peshkar.batch.manifest import MANIFEST_NAME, Settings, check_settings, write_manifest
from peshkar.batch.tables import SCHEMAS
from peshkar.errors import SetupError
from peshkar.files.atomic import sync_to_disk

EMPTY_PART = "empty"


def is_output_directory(path: Path) -> bool:
    return (path / MANIFEST_NAME).is_file() and (path / "documents").is_dir()


@contextmanager
def translate_disk_errors(output_directory: Path) -> Iterator[None]:
    advice = "Committed results are kept: run the same command again to resume"
    try:
        yield
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        reason = "the disk is full (no space left)" if is_full else error.strerror or error
        raise SetupError(f"cannot write to {output_directory}: {reason}. {advice}") from None
    except sqlite3.OperationalError as error:
        raise SetupError(
            f"cannot write the resume index of {output_directory} to the temporary directory "
            f"(TMPDIR): {error}. {advice}"
        ) from None


class OutputDirectory:
    """The directory at `path`. A runner passes its `shard`, and other users pass none.

    Workers write their parts to `incoming_directory`, which exists inside `lock_shard`.
    """

    def __init__(self, path: Path, shard: Shard | None = None) -> None:
        self.path, self._shard = path, shard or Shard()
        self._work_directory = path / ".work"
        self._ready_directory = self._work_directory / "ready"
        owner = f"{shard.index}-of-{shard.count}" if shard else "migration"
        self._runner_lock_path = self._work_directory / f"{owner}.runner"
        self._staging_directory = self._runner_lock_path.with_suffix(".stage")
        self.incoming_directory = self._runner_lock_path.with_suffix(".incoming")

    @contextmanager
    def lock_shard(self) -> Iterator[None]:
        """Raise `SetupError` if another runner has this shard or uses another shard count."""
        self._validate_directory()
        self._work_directory.mkdir(parents=True, exist_ok=True)
        with self._runner_lock_path.open("a") as lock_file:
            with self.lock_tables():
                self._acquire_shard_lock(lock_file)
            try:
                self.incoming_directory.mkdir(exist_ok=True)
                yield
            finally:
                _remove_uncommitted_files(self._runner_lock_path)

    def _validate_directory(self) -> None:
        names = {entry.name for entry in self.path.glob("*") if not entry.name.startswith(".")}
        if (names := names - {"lost+found"}) and not (self.path / MANIFEST_NAME).exists():
            raise SetupError(
                f"output directory {self.path} contains {min(names)!r} but no {MANIFEST_NAME}: "
                "set --out to a new or empty directory"
            )

    def _acquire_shard_lock(self, lock_file: IO[str]) -> None:
        if not _try_lock(lock_file):
            raise SetupError(
                f"another runner is processing shard {self._shard} of output directory {self.path}"
            )
        for lock_path in self._work_directory.glob("*.runner"):
            if not lock_path.stem.endswith(f"-of-{self._shard.count}"):
                if _is_locked(lock_path):
                    raise SetupError(
                        f"another runner is writing to output directory {self.path} with "
                        f"{lock_path.stem.rpartition('-')[2]} shards, but this run has "
                        f"--shard {self._shard}"
                    )
                _remove_uncommitted_files(lock_path)
        _remove_uncommitted_files(self._runner_lock_path)

    def check_no_runner(self) -> None:
        """Raise `SetupError` if a runner is active. The caller must be inside `lock_tables`."""
        if any(map(_is_locked, self._work_directory.glob("*.runner"))):
            raise SetupError(
                f"output directory {self.path} needs a migration, but another runner is writing "
                "to it: stop that runner, or wait until it ends"
            )

    @contextmanager
    def lock_tables(self) -> Iterator[None]:
        """Wait for exclusive access to the tables, and complete any interrupted commit."""
        with self._hold_lock("lock"):
            self._apply_commit()
            yield

    @contextmanager
    def lock_documents(self) -> Iterator[None]:
        """Wait for the right to change stored documents. Other shards can still add rows."""
        with self._hold_lock("documents.lock"):
            yield

    @contextmanager
    def _hold_lock(self, name: str) -> Iterator[None]:
        self._work_directory.mkdir(exist_ok=True)
        with (self._work_directory / name).open("a") as lock_file:
            fcntl.flock(lock_file, fcntl.LOCK_EX)
            yield

    def ensure_manifest(self, settings: Settings) -> None:
        """Write a manifest with `settings`, or check that the existing manifest has them."""
        with self.lock_tables():
            if (self.path / MANIFEST_NAME).exists():
                check_settings(self.path, settings)
            else:
                write_manifest(self.path, settings)
            if not all(self.get_part_path(table, EMPTY_PART).exists() for table in SCHEMAS):
                self.write_empty_parts()

    def write_empty_parts(self) -> None:
        """DuckDB and pandas need at least one file to find a table's columns."""
        for table, schema in SCHEMAS.items():
            pq.write_table(schema.empty_table(), self.make_staging_path(table, EMPTY_PART))
        self.commit_staged_files()

    def list_parts(self, table: str) -> list[Path]:
        return sorted((self.path / table).glob("*.parquet"))

    def get_part_path(self, table: str, part: str) -> Path:
        return self.path / table / f"{part}.parquet"

    def make_staging_path(self, table: str, part: str) -> Path:
        """Return the path for the next content of `part`. An empty file there deletes the part."""
        self._staging_directory.mkdir(exist_ok=True)
        return self._staging_directory / format_staged_name(table, part)

    def discard_staged_files(self) -> None:
        shutil.rmtree(self._staging_directory, ignore_errors=True)

    def has_interrupted_commit(self) -> bool:
        return self._ready_directory.exists()

    def commit_staged_files(self) -> None:
        """Move all staged files into the tables. The caller must be inside `lock_tables`."""
        if self._staging_directory.exists():
            for path in (*self._staging_directory.iterdir(), self._staging_directory):
                sync_to_disk(path)
            self._staging_directory.rename(self._ready_directory)
            sync_to_disk(self._work_directory)
            self._apply_commit()

    def _apply_commit(self) -> None:
        if not self._ready_directory.exists():
            return
        # `documents` moves last, so a concurrent reader sees no document without its other rows.
        paths = sorted(
            self._ready_directory.iterdir(), key=lambda path: path.name.startswith("documents.")
        )
        table_directories = set()
        for path in paths:
            table, _, file_name = path.name.partition(".")
            table_directories.add(table_directory := self.path / table)
            table_directory.mkdir(exist_ok=True)
            if path.stat().st_size:
                path.replace(table_directory / file_name)
            else:
                (table_directory / file_name).unlink(missing_ok=True)
                path.unlink()
        for directory in (*table_directories, self.path):
            sync_to_disk(directory)
        self._ready_directory.rmdir()


def format_staged_name(table: str, part: str) -> str:
    return f"{table}.{part}.parquet"


def _remove_uncommitted_files(runner_lock_path: Path) -> None:
    for suffix in (".stage", ".incoming"):
        shutil.rmtree(runner_lock_path.with_suffix(suffix), ignore_errors=True)


def _try_lock(lock_file: IO[str]) -> bool:
    try:
        fcntl.flock(lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _is_locked(path: Path) -> bool:
    with path.open("a") as lock_file:
        return not _try_lock(lock_file)
