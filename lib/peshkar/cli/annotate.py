"""`peshkar annotate`: annotate files and print the results."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import click

from peshkar.cli.options import (
    EXISTING_FILE,
    AnnotatorOptions,
    add_annotator_options,
    group_options,
    make_option,
)
from peshkar.export import DEFAULT_PASSAGE_CHARACTERS, FORMATS
lazy from peshkar.annotations import Document
lazy from peshkar.annotations.request import AnnotateOptions
lazy from peshkar.documents import ParserProcessPool, UnreadableError, annotate_file
lazy from peshkar.errors import TooLargeError
lazy from peshkar.export import write_documents
lazy from peshkar.export.encoding import format_single_line
lazy from peshkar.record import load_statutes


@dataclass(frozen=True)
class RecordOptions:
    statutes: Path | None = None
    brief: int | None = None

    def load_annotate_options(self) -> AnnotateOptions:
        statutes = load_statutes(self.statutes) if self.statutes else None
        return {"statutes": statutes, "brief": self.brief}


add_record_options = group_options(
    "record_options",
    RecordOptions,
    make_option(
        "--statutes",
        type=EXISTING_FILE,
        metavar="CSV",
        help="Additional names of Acts, in the columns fullforms and shortforms.",
    ),
    make_option(
        "--brief", type=click.IntRange(0), metavar="N", help="The number of sentences in the brief."
    ),
)


@click.command("annotate")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@make_option(
    "--format",
    "output_format",
    type=click.Choice(FORMATS),
    default="text",
    help="The output format.",
)
@make_option(
    "--only", "only_task", type=click.Choice(["roles", "entities"]), help="Run only this task."
)
@make_option(
    "--passage-characters",
    type=click.IntRange(1),
    default=DEFAULT_PASSAGE_CHARACTERS,
    help="The maximum length of a passage, with --format passages.",
)
@add_record_options
@add_annotator_options
def annotate_files(
    files: tuple[str, ...],
    output_format: str,
    only_task: str | None,
    passage_characters: int,
    record_options: RecordOptions,
    annotator_options: AnnotatorOptions,
) -> None:
    """Annotate judgments: PDF, DOCX, HTML or text files, or - for standard input.

    If a file cannot be read, the error is reported, the other files are still annotated, and the
    exit status is 1.
    """
    if only_task and record_options != RecordOptions():
        raise click.UsageError(
            f"--statutes and --brief configure the record, which --only {only_task} omits"
        )
    options = record_options.load_annotate_options() | AnnotateOptions(
        roles=only_task != "entities", entities=only_task != "roles"
    )
    failed_files: list[str] = []
    # Machine-readable formats are UTF-8 in every locale.
    encoding = None if output_format == "text" else "utf-8"
    sys.stdout.reconfigure(encoding=encoding, errors="replace")  # type: ignore[union-attr]
    documents = _generate_documents(files, annotator_options, options, failed_files)
    write_documents(documents, output_format, sys.stdout, passage_characters=passage_characters)
    if failed_files:
        raise SystemExit(1)


def _generate_documents(
    files: tuple[str, ...],
    annotator_options: AnnotatorOptions,
    options: AnnotateOptions,
    failed_files: list[str],
) -> Iterator[Document]:
    """Yield the document of each readable file, and append the other files to `failed_files`."""
    with (
        ParserProcessPool(prestart=True) as parsers,
        annotator_options.open_annotator() as annotator,
    ):
        for file in files:
            name = click.format_filename(file)
            source = sys.stdin.buffer if file == "-" else file
            try:
                yield annotate_file(annotator, source, name=name, parsers=parsers, **options)
            except (UnreadableError, TooLargeError) as error:
                failed_files.append(file)
                prefix = "" if isinstance(error, UnreadableError) else f"{name}: "
                click.echo(format_single_line(f"Error: {prefix}{error}"), err=True)
