import hashlib
import re

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from peshkar.batch.tables import SCHEMAS
from peshkar.documents import annotate_file
from tests.batch.directories import (
    make_order,
    read_outcomes,
    run_command,
    run_in_process,
    select_rows,
    write_orders,
)
from tests.documents.builders import HINDI, JUDGMENT
from tests.documents.test_boilerplate import PAGE_ENCODERS, add_boilerplate
from tests.support.corpora import ROOT

QUERIES = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/batch.md").read_text("utf-8"), re.DOTALL)


@pytest.fixture(scope="module")
def completed_run(tmp_path_factory):
    root = tmp_path_factory.mktemp("batch")
    (root / "in").mkdir()
    (root / "in/a.pdf").write_bytes(PAGE_ENCODERS["pdf"](add_boilerplate("page of")))
    (root / "in/b.txt").write_text(
        PAGE_ENCODERS["text without form feeds"](add_boilerplate("page of"))
    )
    (root / "in/c.txt").write_text(HINDI, "utf-8")
    return root, run_command("in", "--out", "results", cwd=root)


def test_command_with_failed_input_prints_summary_and_exits_with_1(completed_run):
    _, result = completed_run
    assert result.returncode == 1
    assert re.fullmatch(r"2 annotated .* 1 failed \(1 not_english\)\n", result.stdout)


def test_tables_match_result_of_annotate_file(completed_run, annotator):
    root, _ = completed_run
    document = annotate_file(annotator, root / "in/a.pdf")
    tables = {name: pd.read_parquet(root / "results" / name) for name in SCHEMAS}
    pdf_tables = {name: table[table.id == "in/a.pdf"] for name, table in tables.items()}
    [row] = pdf_tables["documents"].itertuples()
    assert (row.text, row.model_version) == (document.text, annotator.get_model_version())
    assert row.sha256 == hashlib.sha256((root / "in/a.pdf").read_bytes()).hexdigest()
    assert list(pdf_tables["sentences"].role) == [sentence.role for sentence in document.sentences]
    assert list(pdf_tables["entities"].text) == [entity.text for entity in document.entities]
    assert not tables["sentences"].text.str.contains("Page").any()


def test_documented_queries_return_expected_rows(completed_run, monkeypatch):
    monkeypatch.chdir(completed_run[0])
    provisions, precedents, rulings = (duckdb.execute(query).fetchall() for query in QUERIES)
    assert ("Indian Penal Code, 1860", "Section 302", 2, 2) in provisions
    assert [row[1:] for row in precedents] == [("(2011) 19 SCC 904", 2)]
    assert any(row[:3] == ("in/a.pdf", 4, "9") and "allowed" in row[3] for row in rulings)


def test_resume_needs_only_manifest_and_origin_columns(annotator, tmp_path):
    """A release may rely only on these files and columns of an older output directory."""
    input_directory, output_directory = write_orders(tmp_path / "in", 2), tmp_path / "out"
    paths = [str(input_directory / f"{index}.txt") for index in (0, 1)]
    digests = [
        hashlib.sha256(text.encode()).hexdigest() for text in (make_order(0), "since changed")
    ]
    columns = {"id": paths, "source": paths, "file": paths, "file_stamp": ["", ""]}
    (output_directory / "documents").mkdir(parents=True)
    pq.write_table(
        pa.table(columns | {"sha256": digests}), output_directory / "documents/part-0.parquet"
    )
    (output_directory / "peshkar.json").write_text(
        f'{{"format": 1, "model_version": "{annotator.get_model_version()}", "brief": null}}'
    )
    summary = run_in_process(annotator, output_directory, input_directory)
    assert (summary.skipped_count, summary.annotated_count) == (1, 1)
    assert (
        pq.read_table(output_directory / "documents/part-0.parquet")["id"].to_pylist() == paths[:1]
    )


def test_statutes_and_brief_options_apply_through_gateway(service, tmp_path):
    (tmp_path / "a.txt").write_text(JUDGMENT.replace("Indian Penal Code, 1860", "RM Act"))
    (tmp_path / "acts.csv").write_text("fullforms,shortforms\nRice Mills Act,RM Act\n")
    options = "--statutes", "acts.csv", "--brief", 2, "--server", service.address
    assert run_command("a.txt", "--out", "out", *options, cwd=tmp_path).returncode == 0
    assert list(read_outcomes(tmp_path / "out")) == ["a.txt"]
    assert ("Rice Mills Act",) in select_rows(tmp_path / "out", "statutes", "name")
    assert len(select_rows(tmp_path / "out", "brief")) == 2
