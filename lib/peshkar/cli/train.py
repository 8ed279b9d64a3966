"""`peshkar train RECIPE`: one subcommand for each recipe, with its config's fields as options."""

import inspect
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
import msgspec
lazy import torch

from peshkar.cli.options import (
    DIRECTORY,
    EXISTING_DIRECTORY,
    EXISTING_FILE,
    POSITIVE_INTEGER,
    Decorator,
    ValidatedOption,
    combine_options,
    device_option,
    make_option,
)
from peshkar.errors import SetupError
from peshkar.training.recipes import settings
lazy from peshkar.evaluation.corpus import read_corpora
lazy from peshkar.models.devices import count_usable_cores
lazy from peshkar.training.core.run import TrainingRun
lazy from peshkar.training.data.texts import read_texts

POSITIVE_FLOAT = click.FloatRange(min=0, min_open=True)
FRACTION_BELOW_ONE = click.FloatRange(0, 1, max_open=True)
FRACTION_ABOVE_ZERO = click.FloatRange(0, 1, min_open=True)
OUTPUT_DIRECTORY_HELP = "A new or empty directory. Its name becomes the model's name."
# The option type and help text of each config field, by field name.
CONFIG_OPTIONS: dict[str, tuple[Any, str]] = {
    "encoder": (str, "A Hugging Face hub id or a directory."),
    "epochs": (POSITIVE_FLOAT, "Passes over the data. May be fractional."),
    "batch_size": (POSITIVE_INTEGER, "Sentences or windows per step."),
    "learning_rate": (POSITIVE_FLOAT, "The peak learning rate."),
    "head_learning_rate": (
        POSITIVE_FLOAT,
        "The peak learning rate of the layers above the encoder.",
    ),
    "warmup_fraction": (FRACTION_BELOW_ONE, "The fraction of steps for learning rate warm-up."),
    "window_tokens": (
        POSITIVE_INTEGER,
        "Tokens per input. By default, the encoder's maximum, up to 1024.",
    ),
    "sample_fraction": (FRACTION_ABOVE_ZERO, "Train on this fraction of the samples."),
    "encoder_dropout": (
        FRACTION_BELOW_ONE,
        "Override the encoder's dropout. 0 is much faster on a CPU.",
    ),
    "freeze_embeddings": (bool, "Do not train the token embeddings. This is faster on a CPU."),
    "sort_batches": (bool, "Batch inputs of similar length. This is faster on a CPU."),
    "label_smoothing": (FRACTION_BELOW_ONE, "The probability mass spread over all roles."),
    "lstm_hidden_size": (POSITIVE_INTEGER, "Hidden units in each direction of a BiLSTM."),
    "held_out_fraction": (
        FRACTION_BELOW_ONE,
        "Halve the learning rate when F1 on this fraction of the judgments stops improving. "
        "0 selects linear decay.",
    ),
    "attention_heads": (POSITIVE_INTEGER, "Attention pooling heads per sentence."),
    "dropout": (FRACTION_BELOW_ONE, "The dropout probability after each layer."),
    "use_setfit": (
        bool,
        "Merge three pairs of roles and separate them with SetFit, or learn all 13 directly.",
    ),
    "setfit_encoder": (str, "The sentence transformer: a Hugging Face hub id or a directory."),
    "setfit_steps": (POSITIVE_INTEGER, "Contrastive training steps for each pair of roles."),
    "setfit_learning_rate": (POSITIVE_FLOAT, "The peak learning rate of the contrastive steps."),
    "setfit_examples": (POSITIVE_INTEGER, "The maximum sentence count for a logistic head."),
    "steps": (POSITIVE_INTEGER, "The number of optimiser steps."),
    "min_steps": (POSITIVE_INTEGER, "The minimum step count. A small data set gets more epochs."),
    "batch_words": (click.IntRange(min=40), "Words per step."),
    "entity_teacher_count": (click.IntRange(min=0), "The number of teachers for entities."),
    "role_teacher_count": (
        click.IntRange(min=0),
        "The number of teachers for roles and sentence starts.",
    ),
    "entity_epochs": (POSITIVE_FLOAT, "Epochs for each entity teacher."),
    "role_epochs": (POSITIVE_FLOAT, "Epochs for each role teacher."),
    "entity_learning_rate": (POSITIVE_FLOAT, "An entity teacher's peak encoder learning rate."),
    "role_learning_rate": (POSITIVE_FLOAT, "A role teacher's peak encoder learning rate."),
    "teachers": (str, "The bundle whose members label the texts."),
    "gold_label_paths": (
        EXISTING_FILE,
        "A Label Studio file with gold roles, to label and include as well (repeatable).",
    ),
    "max_characters": (POSITIVE_INTEGER, "Remove the middle of texts with more characters."),
    "labels_directory": (EXISTING_DIRECTORY, "The output directory of `peshkar train label`."),
    "keep_fraction": (FRACTION_ABOVE_ZERO, "Prune the encoder to this fraction of its compute."),
    "snippet_fraction": (
        FRACTION_BELOW_ONE,
        "The fraction of each batch that comes from the entity corpus. "
        "In refine, it also includes model-labelled snippets.",
    ),
    "base": (str, "The model to start from: a name, or the directory of a joint model's bundle."),
    "member": (str, "The member of the base model. By default, its first."),
    "snippet_paths": (
        EXISTING_FILE,
        "A Label Studio file with entities, whose texts are added to the judgments (repeatable).",
    ),
    "lower_layer_count": (POSITIVE_INTEGER, "The number of layers below the gate."),
    "batch_count": (
        POSITIVE_INTEGER,
        "Batches of teacher outputs to hold in memory.",
    ),
    "gate_steps": (POSITIVE_INTEGER, "Optimiser steps for the gate's classifier."),
    "validation_paths": (
        EXISTING_FILE,
        "A labelled file to score before and after training, and not to train on (repeatable).",
    ),
}
# Each recipe's config class, and its module in peshkar.training.recipes.
RECIPES: dict[str, tuple[type[settings.RecipeConfig], str]] = {
    "single-sentence": (settings.SingleSentenceConfig, "baselines.sentences"),
    "sentence-bilstm": (settings.SentenceBilstmConfig, "baselines.sentences"),
    "context-aware": (settings.ContextAwareConfig, "baselines.sentences"),
    "hierarchical": (settings.HierarchicalConfig, "baselines.hierarchical"),
    "token-classifier": (settings.TokenClassifierConfig, "baselines.entities"),
    "bilstm-crf": (settings.BilstmCrfConfig, "baselines.entities"),
    "adapt": (settings.AdaptConfig, "adapt"),
    "teachers": (settings.TeachersConfig, "teachers"),
    "label": (settings.LabelConfig, "label"),
    "distil": (settings.DistilConfig, "distil"),
    "refine": (settings.RefineConfig, "refine"),
    "gate": (settings.GateRecipeConfig, "gate"),
    "finetune": (settings.FinetuneConfig, "finetune"),
}
UNLABELLED_RECIPES = ("adapt", "label", "gate")
run_options = combine_options(
    click.option(
        "--out", "output_directory", required=True, type=DIRECTORY, help=OUTPUT_DIRECTORY_HELP
    ),
    click.option("--seed", default=0, type=click.IntRange(min=0), help="The random seed."),
    click.option(
        "--save-seconds",
        "save_interval_seconds",
        cls=ValidatedOption,
        default=120.0,
        type=POSITIVE_FLOAT,
        help="The interval between checkpoints.",
    ),
    device_option,
    make_option(
        "--threads",
        "thread_count",
        type=POSITIVE_INTEGER,
        help="CPU threads. By default, one per core.",
    ),
)


def require_train_extra() -> None:
    if missing := [name for name in ("torch", "transformers", "torchcrf") if not find_spec(name)]:
        raise SetupError(
            f"training requires {', '.join(missing)}: install peshkar with its `train` extra, "
            "as in pip install '.[train]'"
        )


def _make_config_option(field: msgspec.structs.FieldInfo) -> Decorator:
    option_type, help_text = CONFIG_OPTIONS[field.name]
    flag = field.encode_name.replace("_", "-")
    return click.option(
        f"--{flag}/--no-{flag}" if option_type is bool else f"--{flag}",
        field.name,
        cls=ValidatedOption,
        type=option_type,
        help=help_text,
        multiple=field.default == (),
        **({"required": True} if field.required else {"default": field.default}),
    )


def _make_recipe_command(
    name: str, config_type: type[settings.RecipeConfig], module_name: str
) -> click.Command:
    is_labelled, fields = name not in UNLABELLED_RECIPES, msgspec.structs.fields(config_type)
    file_format = "Label Studio JSON" if is_labelled else 'JSON Lines, with a "text" on each line'

    @click.command(name, help=f"{inspect.getdoc(config_type)}\n\nFILES are {file_format}.")
    @click.argument("files", nargs=-1, required=True, type=EXISTING_FILE)
    @run_options
    @combine_options(*map(_make_config_option, fields))
    def run_recipe(files: tuple[Path, ...], thread_count: int | None, **options: Any) -> None:
        require_train_extra()
        config = config_type(**{field.name: options.pop(field.name) for field in fields})
        # Read the files before importing torch, so that an invalid file is reported immediately.
        data = read_corpora(files) if is_labelled else read_texts(files)
        torch.set_num_threads(thread_count or count_usable_cores())
        module = import_module(f"peshkar.training.recipes.{module_name}")
        module.run_recipe(data, config, TrainingRun(**options))
        click.echo(f"Wrote {options['output_directory']}")

    return run_recipe


@click.group("train", commands=[_make_recipe_command(name, *RECIPES[name]) for name in RECIPES])
def train_model() -> None:
    """Train a model. Repeat an interrupted command to resume it."""
