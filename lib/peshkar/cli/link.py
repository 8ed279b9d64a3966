"""`peshkar link`: add the linked tables to an output directory."""

from pathlib import Path

import click

lazy from peshkar.batch import open_output_directory
lazy from peshkar.corpus.linking import link_directory

directory_argument = click.argument(
    "directory", type=click.Path(exists=True, file_okay=False, path_type=Path)
)


@click.command("link")
@directory_argument
def run_link(directory: Path) -> None:
    """Link the judgments in the output DIRECTORY of `peshkar batch`.

    Adds the tables authorities, citations, appeals, judges and benches.
    """
    row_counts = link_directory(open_output_directory(directory))
    click.echo(", ".join(f"{count:,} {table}" for table, count in row_counts.items()))
