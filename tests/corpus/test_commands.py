import csv
import io
import re
import shutil
import subprocess
import sys
from collections import Counter
from xml.etree import ElementTree

import duckdb
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from playwright.sync_api import sync_playwright

from peshkar.annotations.record import Disposition, Fact, Link, Mention, Outcome, Provision
from peshkar.cli.main import main
from tests.corpus.builders import (
    BOMBAY,
    Reference,
    add_documents,
    make_judgment,
    read_linked_tables,
)
from tests.support.corpora import EXAMPLE, ROOT

VELKAR = "Nathu Ram Velkar v. State of Maharashtra", ("(2011) 19 SCC 904",)
INJECTION = '=HYPERLINK("x") <script>document.title=1</script>\x01 v. Dhote & Sons'
SECTION_302 = Provision(
    "Section 302", "Indian Penal Code, 1860", Link.STATED, (), (), (Mention(0, 1),)
)


def make_bail_order(id, bail, outcome, *references):
    fields = {"bail": Fact(bail, 0, 1), "outcome": Outcome(outcome), "provisions": (SECTION_302,)}
    return make_judgment(id, *references, court=BOMBAY, **fields)


def run_command(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "results"
    distinguishing = Reference(*VELKAR, "The decision in {} is distinguishable.")
    documents = [
        make_judgment("velkar", name=VELKAR[0], date="2011-02-03"),
        make_bail_order("first", "granted", Disposition.ALLOWED, distinguishing),
        make_bail_order("second", "granted", Disposition.ALLOWED, Reference(*VELKAR)),
        make_bail_order("third", "refused", Disposition.DISMISSED),
        make_judgment("undated", Reference(INJECTION), court=None, date=None),
    ]
    add_documents(path, documents)
    assert run_command("link", path).startswith("2 authorities, 3 citations")
    return path


def test_link_finds_judgment_cited_in_real_batch(tmp_path):
    (inputs := tmp_path / "judgments").mkdir()
    shutil.copy(EXAMPLE, inputs / "citing.txt")
    (inputs / "cited.txt").write_text(
        "IN THE SUPREME COURT OF INDIA\n\nCRIMINAL APPEAL NO. 912 OF 2009\n\n"
        "Nathu Ram Velkar ... Appellant\n\nVersus\n\nState of Maharashtra ... Respondent\n\n"
        "JUDGMENT\n\n1. We have heard the parties. The appeal is dismissed.\n\n"
        "New Delhi;\nFebruary 3, 2011.\n"
    )
    run_command("batch", inputs, "--out", tmp_path / "results")
    run_command("link", tmp_path / "results")
    (authority,) = read_linked_tables(tmp_path / "results")["authorities"]
    assert authority["authority"] == "(2011) 19 SCC 904"
    assert authority["id"] == str(inputs / "cited.txt")
    run_command("batch", inputs, "--out", tmp_path / "results")


def test_kill_during_link_keeps_old_tables_and_export_relinks(results, tmp_path):
    path = shutil.copytree(results, tmp_path / "results")
    expected = read_linked_tables(path)
    add_documents(path, [make_judgment("new", Reference(*VELKAR))])
    script = (
        "import os, sys; from peshkar.cli.main import main;"
        "from peshkar.batch.output_directory import OutputDirectory as Directory;"
        "Directory.commit_staged_files = lambda _: os.kill(os.getpid(), 9); main()"
    )
    assert subprocess.run([sys.executable, "-c", script, "link", path]).returncode == -9
    assert read_linked_tables(path) == expected
    ids = [row["id"] for row in csv.DictReader(io.StringIO(run_command("export", path)))]
    assert ids == ["first", "new", "second", "undated"]


def test_csv_export_escapes_formulas_and_joins_lists(results):
    rows = list(csv.DictReader(io.StringIO(run_command("export", results, "--table=authorities"))))
    assert (rows[0]["citations"], rows[0]["id"], rows[0]["cited_by"]) == (*VELKAR[1], "velkar", "2")
    assert rows[1]["name"].startswith("'=HYPERLINK")


def test_export_names_unknown_table(results):
    result = CliRunner().invoke(main, ["export", str(results), "--table", "x; DROP"])
    assert (result.exit_code, "unknown --table 'x; DROP'" in result.output) == (1, True)


def test_graphml_is_valid_xml_with_edge_for_each_citation(results):
    graph = ElementTree.fromstring(run_command("export", results, "--format", "graphml"))
    nodes = {node.get("id") for node in graph.iterfind(".//{*}node")}
    edges = [(e.get("source"), e.get("target"), e[1].text) for e in graph.iterfind(".//{*}edge")]
    assert edges[0] == ("judgment:first", "judgment:velkar", "distinguished")
    assert (len(nodes), len(edges)) == (6, 3)
    assert {endpoint for edge in edges for endpoint in edge[:2]} <= nodes


def test_documented_queries_return_expected_rows(results, monkeypatch):
    monkeypatch.chdir(results.parent)
    queries = re.findall(r"(?s)```sql\n(.*?)```", (ROOT / "docs" / "linking.md").read_text("utf-8"))
    assert [duckdb.sql(query).fetchall() for query in queries] == [
        [
            (
                "first",
                BOMBAY,
                "2020-01-15",
                f"The decision in {VELKAR[0]}, {VELKAR[1][0]} is distinguishable.",
            )
        ],
        [(BOMBAY, 3, 2, 66.7)],
    ]


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_report_in_browser_matches_tables_and_its_own_sql(results, monkeypatch):
    run_command("report", results)
    monkeypatch.chdir(results)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((results / "report.html").as_uri())
        assert (page.title(), len(requests)) == ("Report on results", 1)
        figures = {}
        for section in page.locator("section").all():
            rows = [
                tuple(map(int, row.locator(".count").all_inner_texts()))
                for row in section.locator("tbody tr").all()
            ]
            basis = tuple(map(int, section.locator("b.known, b.unknown").all_inner_texts()))
            sql, basis_sql = section.locator("pre").all_text_contents()
            assert rows == [row[1:] for row in duckdb.sql(sql).fetchall()]
            assert [basis] == duckdb.sql(basis_sql).fetchall()
            figures[section.get_attribute("id")] = rows, basis
        bars = page.locator("#bail .bar span").all()
        granted_width, refused_width = (bar.bounding_box()["width"] for bar in bars[:2])
        assert "<script>" in page.locator("#authorities").inner_text()
    courts = Counter(pq.read_table(results / "cases")["court"].to_pylist())
    assert [sum(row) for row in figures["courts"][0]] == [courts[BOMBAY], 1]
    assert figures["courts"][1] == figures["years"][1] == (4, 1)
    assert figures["bail"] == ([(2, 1, 0)], (3, 0))
    assert figures["authorities"][0] == [(0, 1, 0, 0, 1), (0, 0, 0, 0, 1)]
    assert granted_width == pytest.approx(2 * refused_width, abs=1)
