"""`peshkar report`: write an HTML report on an output directory."""

from pathlib import Path

import click

from peshkar.cli.link import directory_argument
lazy from peshkar.batch import open_output_directory
lazy from peshkar.corpus.report import render_report
lazy from peshkar.files.atomic import write_atomically


@click.command("report")
@directory_argument
@click.option(
    "--out",
    "output_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The HTML file to write.  [default: DIRECTORY/report.html]",
)
def write_report(directory: Path, output_path: Path | None) -> None:
    """Write a page of charts on the output DIRECTORY of `peshkar batch`, linking it if needed."""
    output_path = output_path or directory / "report.html"
    write_atomically(output_path, render_report(open_output_directory(directory)).encode())
    click.echo(click.format_filename(output_path))
