"""`peshkar export`: print a table as CSV, or the citation graph as GraphML."""

from pathlib import Path
from typing import TextIO

import click

from peshkar.cli.link import directory_argument
lazy from peshkar.batch import open_output_directory
lazy from peshkar.corpus.exporting import write_csv, write_graphml


@click.command("export")
@directory_argument
@click.option("--table", help="The table to write as CSV.  [default: citations]")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["csv", "graphml"]),
    default="csv",
    help="A table, or the graph of citations and appeals.",
)
@click.option(
    "--out",
    "output",
    type=click.File("w", encoding="utf-8", lazy=True),
    default="-",
    help="The file to write, or - for standard output.",
)
def run_export(directory: Path, table: str | None, output_format: str, output: TextIO) -> None:
    """Export a table or the graph of a batch's output DIRECTORY, linking it if needed."""
    if output_format == "csv":
        write_csv(open_output_directory(directory), table or "citations", output)
    elif table:
        raise click.UsageError(f"--table {table} does not apply to --format graphml")
    else:
        write_graphml(open_output_directory(directory), output)
