"""Open DuckDB on the tables of an output directory."""

import glob
import hashlib
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from peshkar.batch.output_directory import OutputDirectory
from peshkar.errors import SetupError

LINKED_TABLES = ("authorities", "citations", "appeals", "judges", "benches")
# DuckDB spills to disk beyond this. Its untracked allocations add about a third.
MEMORY_LIMIT = "2500MB"
BATCH_ROWS = 256


@contextmanager
def open_database(scratch_directory: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """Yield a database that spills to `scratch_directory`, which is removed before and after."""
    shutil.rmtree(scratch_directory, ignore_errors=True)
    scratch_directory.mkdir(parents=True)
    settings: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": MEMORY_LIMIT,
        "temp_directory": str(scratch_directory),
        "preserve_insertion_order": False,
        "autoinstall_known_extensions": False,
    }
    try:
        with duckdb.connect(config=settings) as database:
            database.execute("SET enable_progress_bar = false")
            yield database
    except (duckdb.IOException, duckdb.InvalidInputException, duckdb.OutOfMemoryException) as error:
        raise SetupError(f"cannot query the tables, with {scratch_directory}: {error}") from error
    finally:
        shutil.rmtree(scratch_directory, ignore_errors=True)


def create_table_views(
    database: duckdb.DuckDBPyConnection, directory: OutputDirectory, tables: Iterable[str]
) -> None:
    for table in tables:
        pattern = f"{glob.escape(str(directory.path.resolve() / table))}/*.parquet"
        database.read_parquet(pattern, hive_partitioning=False).create_view(table)


def compute_fingerprint(directory: OutputDirectory) -> str:
    """Return a hash that changes with every commit to the directory's records."""
    parts = [(path.name, path.stat().st_size) for path in directory.list_parts("cases")]
    return hashlib.sha256(repr(parts).encode()).hexdigest()
