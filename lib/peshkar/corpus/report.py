"""Render an output directory's statistics as one HTML page that makes no requests."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from peshkar.batch.output_directory import OutputDirectory
from peshkar.corpus.exporting import open_tables
from peshkar.export.encoding import replace_control_characters
from peshkar.export.page import create_environment

ASSET_DIRECTORY = Path(__file__).with_name("assets")
# The SQL names files, so that a reader can run it as it stands. The report reads views of them.
_TABLE_PATH_PATTERN = re.compile(r"'(\w+)/\*\.parquet'")


@dataclass(frozen=True)
class Figure:
    """A chart. Each of `rows` has a label, and then a count for each of `series`."""

    name: str
    definition: dict[str, str]
    series: list[str]
    rows: list[tuple[Any, ...]]
    known_count: int
    unknown_count: int

    @property
    def max_total(self) -> int:
        return max((sum(row[1:]) for row in self.rows), default=0) or 1


def render_report(directory: OutputDirectory) -> str:
    source = (ASSET_DIRECTORY / "figures.toml").read_text("utf-8")
    with open_tables(directory, *set(_TABLE_PATH_PATTERN.findall(source))) as database:
        figures = [
            _compute_figure(database, name, definition)
            for name, definition in tomllib.loads(source).items()
        ]
    environment = create_environment(ASSET_DIRECTORY)
    page = environment.get_template("report.html").render(
        title=directory.path.resolve().name.encode(errors="replace").decode(), figures=figures
    )
    return replace_control_characters(page)


def _compute_figure(database: DuckDBPyConnection, name: str, definition: dict[str, str]) -> Figure:
    chart, basis = (
        database.sql(_TABLE_PATH_PATTERN.sub(r"\1", definition[key]))
        for key in ("sql", "basis_sql")
    )
    return Figure(name, definition, chart.columns[1:], chart.fetchall(), *basis.fetchall()[0])
