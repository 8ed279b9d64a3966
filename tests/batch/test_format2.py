"""An output directory that release 0.3.0 wrote must stay readable and resumable.

tests/fixtures/batch/format2/results is the output of these commands in that release, on the inputs
of the format 1 fixture and a copy of appeal.txt. Never regenerate it.

    peshkar batch judgments --out results --model BUNDLE --statutes statutes.csv --brief 2
    peshkar link results
"""

import shutil
from pathlib import Path

import pytest

from peshkar.batch import open_output_directory
from peshkar.corpus.linking import link_directory
from peshkar.errors import SetupError
from peshkar.record import load_statutes
from tests.batch.directories import make_order, read_tables, run_in_process, select_rows
from tests.support.corpora import ROOT

FIXTURES = ROOT / "tests/fixtures/batch"
STORED_RESULTS, RESULTS = FIXTURES / "format2/results", Path("results")


@pytest.fixture(autouse=True)
def fixture_copy(tmp_path, monkeypatch, in_process_parsers):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(FIXTURES / "format1/judgments", "judgments")
    shutil.copy("judgments/appeal.txt", "judgments/copy.txt")
    shutil.copytree(STORED_RESULTS, RESULTS)


def resume_batch(annotator):
    options = {"statutes": load_statutes(FIXTURES / "format1/statutes.csv"), "brief": 2}
    return run_in_process(annotator, RESULTS, Path("judgments"), record_options=options)


def test_format2_opens_unchanged_and_links():
    assert link_directory(open_output_directory(RESULTS))["citations"]
    assert read_tables(RESULTS) == read_tables(STORED_RESULTS)


def test_format2_resume_keeps_stored_rows_and_annotates_only_the_new_input(tiny_annotator):
    Path("judgments/new.txt").write_text(make_order(1))
    summary = resume_batch(tiny_annotator)
    assert (summary.annotated_count, summary.skipped_count, summary.failed_count) == (1, 5, 2)
    for table in ("sentences", "entities", "cases", "provisions"):
        rows = [row for row in select_rows(RESULTS, table) if row[0] != "judgments/new.txt"]
        assert rows == select_rows(STORED_RESULTS, table)
    versions = dict(select_rows(RESULTS, "documents", "id, model_version"))
    assert versions["judgments/new.txt"] == tiny_annotator.get_model_version()
    assert versions["judgments/appeal.txt"] != versions["judgments/new.txt"]


def test_format2_resume_with_another_bundle_is_refused(annotator):
    with pytest.raises(SetupError, match="model_version"):
        resume_batch(annotator)
