"""Build the linked tables of an output directory. The joins are the scripts in sql/."""

import re
from importlib.metadata import version
from itertools import groupby
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection

from peshkar.batch.output_directory import OutputDirectory
from peshkar.corpus.database import (
    LINKED_TABLES,
    compute_fingerprint,
    create_table_views,
    open_database,
)
from peshkar.corpus.judges import JudgeAssignment, Sitting, identify_judges
from peshkar.corpus.reporters import get_series_court, rank_series
from peshkar.corpus.treatment import PATTERNS
from peshkar.legal.reference_data import CONTINUOUS_REPORTERS

SQL_DIRECTORY = Path(__file__).with_name("sql")
INPUT_TABLES = (
    "cases",
    "documents",
    "evidence",
    "opinions",
    "precedents",
    "quotations",
    "sentences",
)
PART_NAME = "linked"
# A word or a name that more decisions than this share does not identify any of them.
MAX_BLOCK_SIZE = 50


def link_directory(directory: OutputDirectory) -> dict[str, int]:
    """Replace the linked tables in one commit, and return their row counts."""
    with directory.lock_tables(), open_database(directory.path / ".work" / "link") as database:
        directory.discard_staged_files()
        create_table_views(database, directory, INPUT_TABLES)
        _set_variables(database)
        _run_scripts(database, "macros", "inputs", "treatment", "names")
        _create_reporter_series(database)
        _run_scripts(database, "clusters")
        _merge_clusters(database)
        _run_scripts(database, "name_edges")
        _merge_clusters(database)
        _create_judge_identities(database)
        _run_scripts(database, "authorities", "results")
        inputs = _describe_inputs(directory)
        row_counts = {
            table: _stage_table(database, directory, table, inputs) for table in LINKED_TABLES
        }
        directory.commit_staged_files()
    return row_counts


def ensure_linked(directory: OutputDirectory) -> None:
    """Link `directory` unless this release has already linked its current content."""
    paths = [directory.path / table / f"{PART_NAME}.parquet" for table in LINKED_TABLES]
    expected = _describe_inputs(directory).encode()
    if not all(
        path.is_file() and (pq.read_metadata(path).metadata or {}).get(b"inputs") == expected
        for path in paths
    ):
        link_directory(directory)


def _describe_inputs(directory: OutputDirectory) -> str:
    return f"{version('peshkar')} {compute_fingerprint(directory)}"


def _set_variables(database: DuckDBPyConnection) -> None:
    reporters = "|".join(map(re.escape, CONTINUOUS_REPORTERS))
    variables = PATTERNS | {
        "max_block_size": MAX_BLOCK_SIZE,
        "continuous_citation": rf"^\(\d+\) (\d+ (?:{reporters}) )",
    }
    for name, value in variables.items():
        database.execute(f"SET VARIABLE {name} = ?", [value])


def _run_scripts(database: DuckDBPyConnection, *names: str) -> DuckDBPyConnection:
    for name in names:
        database.execute((SQL_DIRECTORY / f"{name}.sql").read_text("utf-8"))
    return database


def _create_reporter_series(database: DuckDBPyConnection) -> None:
    """Number the series that occur, in order of preference, and give each its court."""
    rows = database.execute("SELECT DISTINCT series FROM citation_nodes").fetchall()
    series = sorted((row[0] for row in rows), key=rank_series)
    columns = {
        "series": pa.array(series, pa.string()),
        "series_id": pa.array(range(len(series)), pa.int32()),
        "court": pa.array(map(get_series_court, series), pa.string()),
    }
    database.from_arrow(pa.table(columns)).create("reporter_series")


def _merge_clusters(database: DuckDBPyConnection) -> None:
    """Merge along the table `edges` until none is left."""
    _run_scripts(database, "merge_start")
    while _run_scripts(database, "merge_round").fetchall() != [(0,)]:
        pass
    _run_scripts(database, "merge_finish")


def _create_judge_identities(database: DuckDBPyConnection) -> None:
    rows = _run_scripts(database, "sittings").fetchall()
    assignments = [
        {"court": court, **assignment._asdict()}
        for court, court_rows in groupby(rows, key=lambda row: row[0])
        for assignment in identify_judges(court, (Sitting(*row[1:]) for row in court_rows))
    ]
    fields = dict.fromkeys(("court", *JudgeAssignment._fields), pa.string()) | {"year": pa.int64()}
    table = pa.Table.from_pylist(assignments, pa.schema(fields))
    database.from_arrow(table).create("judge_identities")


def _stage_table(
    database: DuckDBPyConnection, directory: OutputDirectory, table: str, inputs: str
) -> int:
    path = directory.make_staging_path(table, PART_NAME)
    options = f"COMPRESSION zstd, KV_METADATA {{inputs: '{inputs}'}}"
    statement = f"COPY (FROM linked_{table}) TO ? (FORMAT parquet, PRESERVE_ORDER, {options})"
    return int(database.execute(statement, [str(path.resolve())]).fetchall()[0][0])
