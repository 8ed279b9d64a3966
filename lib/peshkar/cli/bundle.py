"""`peshkar bundle`: create model bundles from checkpoints and from other bundles."""

from pathlib import Path

import click

from peshkar.cli.options import DIRECTORY, EXISTING_DIRECTORY, EXISTING_FILE, ValidatedOption
from peshkar.cli.train import OUTPUT_DIRECTORY_HELP, POSITIVE_FLOAT, require_train_extra
lazy from peshkar.evaluation.corpus import read_corpora
lazy from peshkar.models.bundle import open_bundle
lazy from peshkar.models.ensemble_builder import create_ensemble
lazy from peshkar.training.bundles.joint import build_bundle
lazy from peshkar.training.postprocessing.balance import balance_bundle
lazy from peshkar.training.postprocessing.calibrate import calibrate_bundle


def _require_empty_directory(_: click.Context, __: click.Parameter, directory: Path) -> Path:
    if directory.exists() and any(directory.iterdir()):
        raise click.BadParameter(f"{directory} is not empty: delete it or use a new directory")
    return directory


output_directory_option = click.option(
    "--out",
    "output_directory",
    required=True,
    type=DIRECTORY,
    callback=_require_empty_directory,
    help=OUTPUT_DIRECTORY_HELP,
)
files_argument = click.argument("files", nargs=-1, required=True, type=EXISTING_FILE)


@click.group("bundle")
def manage_bundles() -> None:
    """Build, join, balance and calibrate model bundles."""


@manage_bundles.command("build")
@click.argument("checkpoint", type=EXISTING_DIRECTORY)
@files_argument
@output_directory_option
def convert_checkpoint(checkpoint: Path, files: tuple[Path, ...], output_directory: Path) -> None:
    """Quantise a trained joint CHECKPOINT to int8 and fit its CRF, using the training FILES.

    CHECKPOINT is a BertModel directory that also contains tokenizer.json and heads.safetensors.
    """
    require_train_extra()
    build_bundle(checkpoint, read_corpora(files), output_directory)
    click.echo(f"Wrote {output_directory}")


@manage_bundles.command("join")
@click.argument("models", nargs=-1, required=True)
@click.option(
    "--weight",
    "weights",
    cls=ValidatedOption,
    multiple=True,
    type=POSITIVE_FLOAT,
    help="The ensemble weight of each model, in order. By default, all are equal.",
)
@click.option(
    "--link",
    is_flag=True,
    help="Refer to the first model's files instead of copying them, unless it is built in.",
)
@output_directory_option
def join_models(
    models: tuple[str, ...], weights: tuple[float, ...], link: bool, output_directory: Path
) -> None:
    """Create an ensemble of MODELS. Each is fast, accurate or a bundle directory."""
    if weights and len(weights) != len(models):
        raise click.UsageError(
            f"expected one --weight for each model or none, but got {len(weights)} "
            f"for {len(models)} models"
        )
    bundles = [open_bundle(model) for model in models]
    create_ensemble(
        bundles, weights or [1.0] * len(models), output_directory, linked_count=int(link)
    )
    click.echo(f"Wrote {output_directory}")


@manage_bundles.command("balance")
@click.argument("directory", type=EXISTING_DIRECTORY)
@files_argument
def balance_roles(directory: Path, files: tuple[Path, ...]) -> None:
    """Improve the recall of rare roles for the bundle in DIRECTORY, using held-out FILES.

    Run `peshkar bundle calibrate` afterwards.
    """
    result = balance_bundle(open_bundle(directory), read_corpora(files))
    for average, before, after in zip(
        ("micro", "macro"), result.f1_before, result.f1_after, strict=True
    ):
        click.echo(f"{average} F1: {before:.2f} unbalanced, {after:.2f} balanced (out of fold)")


@manage_bundles.command("calibrate")
@click.argument("directory", type=EXISTING_DIRECTORY)
@files_argument
def calibrate_confidences(directory: Path, files: tuple[Path, ...]) -> None:
    """Calibrate the confidences of the bundle in DIRECTORY, using held-out labelled FILES."""
    for task, result in calibrate_bundle(open_bundle(directory), read_corpora(files)).items():
        click.echo(
            f"{task}: calibration error {result.error_before:.3f}, "
            f"now {result.error_after:.3f} out of fold"
        )
