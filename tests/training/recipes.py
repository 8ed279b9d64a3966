"""Run each recipe through the CLI, with settings for which tiny encoders converge."""

import json

from click.testing import CliRunner

from peshkar.cli.main import main

TUNING_OPTIONS = "--learning-rate 1e-2 --batch-size 16 --warmup 0.1"
# Each recipe's arguments, in which {name} is an input path or another recipe's output directory.
RECIPES = {
    "single-sentence": f"{{roles}} --encoder {{xlnet}} --epochs 6 {TUNING_OPTIONS}",
    "sentence-bilstm": (
        f"{{roles}} --encoder {{bert}} --epochs 4 --lstm-width 16 {TUNING_OPTIONS}"
    ),
    "context-aware": f"{{roles}} --encoder {{bert}} --epochs 16 --window 24 {TUNING_OPTIONS}",
    "hierarchical": (
        "{roles} --encoder {bert} --epochs 4 --learning-rate 1e-2 --lstm-width 16 --dropout 0.1 "
        "--attention-heads 2 --setfit-encoder {roberta} --setfit-steps 15 "
        "--setfit-learning-rate 1e-2"
    ),
    "token-classifier": (
        "{entities} --encoder {roberta} --epochs 10 --window 24 --sort-batches " + TUNING_OPTIONS
    ),
    "bilstm-crf": (
        "{entities} --encoder {xlnet} --epochs 10 --window 32 --lstm-width 32 --batch-size 8 "
        "--learning-rate 2e-3 --head-learning-rate 2e-2"
    ),
    "adapt": "{unlabelled} --encoder {roberta} --steps 60 --batch-size 4 --learning-rate 5e-3",
    "teachers": (
        "{roles} {entities} --encoder {adapt} --entity-teachers 2 --role-teachers 1 "
        "--entity-epochs 8 --role-epochs 6 --batch-words 200 --entity-learning-rate 5e-3 "
        "--role-learning-rate 2e-3 --head-learning-rate 5e-3"
    ),
    "label": "{unlabelled} --teachers {teachers} --labelled {roles}",
    "distil": (
        "{roles} {entities} --labels {label} --encoder {bert} --steps 100 --batch-words 160 "
        "--learning-rate 1e-2 --head-learning-rate 1e-2 --encoder-dropout 0"
    ),
    "refine": (
        "{roles} {entities} --labels {label} --encoder {distil} --keep 0.8 --steps 40 "
        "--batch-words 160 --learning-rate 2e-3"
    ),
    "gate": (
        "{unlabelled} --base {two_layer_distil} --snippets {entities} --batches 30 "
        "--batch-words 160 --gate-steps 250 --steps 60 --learning-rate 2e-3"
    ),
    "finetune": (
        "{relabelled} --base {distil} --batch-words 160 --least-steps 50 --learning-rate 3e-3 "
        "--head-learning-rate 3e-3"
    ),
}


def run_cli(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def evaluate_model(model, *files):
    result = run_cli("evaluate", *files, "--model", model, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


class RecipeOutputs(dict):
    """Input paths and recipe output directories, by name. A recipe runs on first access."""

    def __init__(self, input_paths, output_directory):
        super().__init__(input_paths)
        self.output_directory = output_directory

    def build_command(self, recipe):
        arguments = (argument.format_map(self) for argument in RECIPES[recipe].split())
        # For networks this small, threading overhead outweighs the speed-up.
        return ["train", recipe, *arguments, "--threads", "1"]

    def __missing__(self, name):
        command = self.build_command(name.removeprefix("two_layer_"))
        if name.startswith("two_layer_"):
            command += ["--encoder", self["two_layer_bert"]]
        result = run_cli(*command, "--out", self.output_directory / name)
        assert result.exit_code == 0, result.output
        return self.setdefault(name, self.output_directory / name)
