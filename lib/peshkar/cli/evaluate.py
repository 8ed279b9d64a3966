"""`peshkar evaluate`: score a model on labelled files."""

from pathlib import Path

import click
lazy from rich.console import Console

from peshkar.cli.options import EXISTING_FILE, AnnotatorOptions, add_annotator_options
lazy from peshkar.evaluation import measure, report
lazy from peshkar.evaluation.corpus import read_corpora


@click.command("evaluate")
@click.argument("files", nargs=-1, required=True, type=EXISTING_FILE)
@click.option("--json", "as_json", is_flag=True, help="Print the scores as one JSON object.")
@add_annotator_options
def evaluate_model(
    files: tuple[Path, ...], as_json: bool, annotator_options: AnnotatorOptions
) -> None:
    """Score a model on Label Studio JSON files of roles, entities or both.

    All files are scored together, and scores are percentages. Roles are scored both on the gold
    sentences and from raw text. Entities are scored by strict match and by partial match.
    """
    samples = read_corpora(files)
    if model_labelled_count := sum(sample.model_labelled for sample in samples):
        click.echo(
            f"Note: {model_labelled_count} of {len(samples)} samples have only a model's "
            "predictions, so the scores measure agreement with that model.",
            err=True,
        )
    with annotator_options.open_annotator() as annotator:
        evaluation = measure.evaluate_annotator(annotator, samples)
    if as_json:
        click.echo(report.format_json(evaluation))
    else:
        Console().print(*report.build_tables(evaluation))
