"""An output directory that release 0.2.0 wrote must stay readable and resumable.

tests/fixtures/batch/format1/results is the output of this command in that release. Never
regenerate it. The inputs are invented, and the bundle has random weights.

    peshkar batch judgments --out results --model BUNDLE --statutes statutes.csv --brief 2
"""

import itertools
import json
import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

from peshkar.batch import OutputDirectory, Shard, open_output_directory
from peshkar.batch.tables import SCHEMAS
from peshkar.errors import SetupError
from peshkar.record.tables import TABLES as RECORD_TABLES
from tests.batch.directories import (
    TINY_MODEL_ARGUMENTS,
    KilledError,
    kill_at_rename,
    make_order,
    read_outcomes,
    read_tables,
    run_command,
    run_in_process,
    select_rows,
)
from tests.documents.test_boilerplate import PAGE_ENCODERS, add_boilerplate
from tests.support.corpora import ROOT

FIXTURE = ROOT / "tests/fixtures/batch/format1"
RESULTS = Path("results")
ROW_COUNTS = {"documents": 4, "sentences": 122, "entities": 495, "failures": 2}


@pytest.fixture(autouse=True)
def fixture_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURE, tmp_path / "copy"))


def resume_batch():
    record_options = "--statutes", "statutes.csv", "--brief", 2
    return run_command("judgments", "--out", RESULTS, *TINY_MODEL_ARGUMENTS, *record_options)


def read_format(output_directory):
    return json.loads((output_directory / "peshkar.json").read_text())["format"]


def test_migration_keeps_annotations_and_gives_every_file_the_current_columns():
    open_output_directory(RESULTS)
    assert read_format(RESULTS) == 2
    for table, row_count in ROW_COUNTS.items():
        assert len(pd.read_parquet(RESULTS / table)) == row_count
        assert pq.read_table(RESULTS / table) == pq.read_table(FIXTURE / RESULTS / table)
    for table, schema in SCHEMAS.items():
        [names] = {tuple(pq.read_schema(path).names) for path in (RESULTS / table).iterdir()}
        assert list(names) == schema.names
    assert select_rows(RESULTS, "cases", "id") == select_rows(RESULTS, "documents", "id")


def test_migration_without_statute_table_keeps_stored_statutes_and_provisions():
    def read_statute_rows(directory):
        evidence = select_rows(directory, "evidence")
        return [
            select_rows(directory, "statutes"),
            select_rows(directory, "provisions"),
            [row for row in evidence if row[1] in ("statute", "provision")],
        ]

    open_output_directory(RESULTS)
    assert read_statute_rows(RESULTS) == read_statute_rows(FIXTURE / RESULTS)
    assert all(read_statute_rows(RESULTS))


def test_migration_rebuilds_same_records_as_new_run(annotator, tmp_path):
    def read_record_rows():
        tables = read_tables(output_directory)
        return [
            [row for table in RECORD_TABLES for row in tables[table] if row[0].endswith(".pdf")],
            select_rows(output_directory, "cases", "id, court, date, outcome, outcome_start"),
            select_rows(output_directory, "provisions", "id, provision, statute, start"),
        ]

    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.pdf").write_bytes(PAGE_ENCODERS["pdf"](add_boilerplate("page of")))
    (tmp_path / "in/b.txt").write_text(
        PAGE_ENCODERS["text without form feeds"](add_boilerplate("page of"))
    )
    run_in_process(annotator, output_directory := tmp_path / "out", tmp_path / "in")
    expected_rows = read_record_rows()
    for table in RECORD_TABLES:
        shutil.rmtree(output_directory / table)
    (output_directory / "peshkar.json").write_text('{"format": 1}')
    open_output_directory(output_directory)
    assert read_record_rows() == expected_rows


def test_migration_interrupted_at_any_rename_completes_on_next_open(monkeypatch):
    open_output_directory(RESULTS)
    expected_tables = {table: pq.read_table(RESULTS / table) for table in SCHEMAS}
    for rename_count in itertools.count(0, 7):
        directory = Path(shutil.copytree(FIXTURE / RESULTS, f"killed{rename_count}"))
        with monkeypatch.context() as patch:
            kill_at_rename(patch, rename_count)
            try:
                open_output_directory(directory)
                break
            except KilledError:
                assert read_format(directory) == 1
        open_output_directory(directory)
        assert {table: pq.read_table(directory / table) for table in SCHEMAS} == expected_tables
    assert rename_count > 20


def test_migration_is_refused_while_a_runner_is_active():
    with OutputDirectory(RESULTS, Shard()).lock_shard(), pytest.raises(SetupError, match="runner"):
        open_output_directory(RESULTS)
    assert read_format(RESULTS) == 1


def test_open_rejects_directory_without_manifest():
    with pytest.raises(SetupError, match="judgments is not an output directory"):
        open_output_directory(Path("judgments"))


def test_format1_resume_annotates_only_the_new_input():
    expected_outcomes = dict(
        select_rows(RESULTS, "documents", "id, text")
        + select_rows(RESULTS, "failures", "id, cause")
        + [("judgments/new.txt", make_order(1))]
    )
    Path("judgments/new.txt").write_text(make_order(1))
    result = resume_batch()
    assert result.stdout.startswith("1 annotated"), result.stderr
    assert "4 already done, 2 failed (2 in earlier runs)" in result.stdout
    assert read_outcomes(RESULTS) == expected_outcomes
    for table in ("sentences", "entities"):
        rows = [row for row in select_rows(RESULTS, table) if row[0] != "judgments/new.txt"]
        assert rows == select_rows(FIXTURE / RESULTS, table)
