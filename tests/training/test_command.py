"""`peshkar train`: interruption, invalid arguments and missing dependencies."""

import json
import shutil
import signal
import subprocess
import sys

import pytest

from peshkar.errors import InvalidInputError
from peshkar.models.bundle import open_bundle
from peshkar.models.joint.weights import Weights
from peshkar.training.data.label_files import read_label_files, write_label_file
from peshkar.training.recipes import label
from tests.training.recipes import RECIPES, run_cli

CLI_PROGRAM = "from peshkar.cli.main import main; main()"


def test_train_resumed_after_sigint_writes_identical_bundle(paths, tmp_path):
    output_directory = str(tmp_path / "context-aware")
    command = [*paths.build_command("context-aware"), "--out", output_directory]
    with subprocess.Popen(
        [sys.executable, "-c", CLI_PROGRAM, *command], stderr=subprocess.PIPE, text=True
    ) as process:
        next(line for line in process.stderr if line.startswith("roles: 1/"))
        process.send_signal(signal.SIGINT)
        assert "repeat the command to resume" in process.stderr.read()
    assert process.returncode == 1
    assert "resuming after step" in run_cli(*command).stderr
    assert open_bundle(output_directory).version == open_bundle(paths["context-aware"]).version


def test_label_resumed_after_interrupt_writes_only_missing_files(paths, tmp_path, monkeypatch):
    expected_directory, labels_directory, written_names = paths["label"], tmp_path / "labels", []

    def interrupt_second_write(path, examples):
        written_names.append(path.name)
        if len(written_names) == 2:
            raise KeyboardInterrupt
        write_label_file(path, examples)

    monkeypatch.setattr(label, "write_label_file", interrupt_second_write)
    command = [*paths.build_command("label"), "--out", labels_directory]
    assert run_cli(*command).exit_code == 1
    distil_options = "--labels", labels_directory, "--out", tmp_path / "out"
    assert "is unfinished" in run_cli(*paths.build_command("distil"), *distil_options).stderr
    assert run_cli(*command).exit_code == 0
    assert written_names.count("labels-00000.safetensors") == 1
    for path in expected_directory.iterdir():
        assert (labels_directory / path.name).read_bytes() == path.read_bytes()


def test_read_label_files_combines_subdirectories_unless_one_is_unfinished(paths, tmp_path):
    for name in "ab":
        shutil.copytree(paths["label"], tmp_path / name)
    assert len(read_label_files(tmp_path)) == 2 * len(read_label_files(paths["label"]))
    (tmp_path / "b" / ".unfinished").mkdir()
    with pytest.raises(InvalidInputError, match="b is unfinished"):
        read_label_files(tmp_path)


def test_distil_with_keep_below_one_prunes_encoder(paths, tmp_path):
    options = "--encoder", paths["distil"], "--keep", 0.8, "--steps", 2, "--out", tmp_path / "out"
    assert run_cli(*paths.build_command("distil"), *options).exit_code == 0
    original, pruned = (
        Weights.from_directory(directory / "encoder").config
        for directory in (paths["distil"], tmp_path / "out")
    )
    assert sum(pruned.head_counts + pruned.intermediate_sizes) < sum(
        original.head_counts + original.intermediate_sizes
    )


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("token-classifier {roles} --encoder {bert}", "task 'entities', but none of the 24"),
        ("single-sentence {roles} --encoder {bert} --window 65", "16 to 64"),
        ("single-sentence {roles} --encoder {roles}/..", "cannot load"),
        ("hierarchical {roles} --encoder {bert} --setfit-encoder /no/directory", "'/no/directory'"),
        ("teachers {roles} --role-teachers 0", "--role-teachers is 0 with 24 samples"),
        ("adapt {roles} --encoder {bert}", "roles.json, line 1"),
        ("distil {roles} --labels {bert}", "contains no label files"),
        ("distil {roles} --labels {label} --encoder {roberta}", "BERT encoder"),
        ("gate {unlabelled} --base {gate}", "already has a gate"),
        ("gate {unlabelled} --base {distil}", "--lower-layers must be less than the 1 layers"),
        ("gate {unlabelled} --base {distil} --member other", "--member 'other' is not in"),
        ("finetune {roles} --base {context-aware}", "only kind='joint' can be trained"),
    ],
)
def test_train_with_invalid_argument_reports_cause(paths, tmp_path, arguments, expected_message):
    formatted = [argument.format_map(paths) for argument in arguments.split()]
    result = run_cli("train", *formatted, "--out", tmp_path / "out")
    assert result.exit_code == 1
    assert expected_message in result.stderr


def test_evaluate_on_unsupported_task_reports_task(paths):
    result = run_cli("evaluate", paths["entities"], "--model", paths["context-aware"])
    assert result.exit_code == 1
    assert "labelled for the tasks ['entities']" in result.stderr


def test_evaluate_with_mismatched_weights_reports_member(paths, tmp_path):
    manifest = json.loads((paths["context-aware"] / "manifest.json").read_text())
    for member in manifest["members"]:
        member["path"] = str(paths["context-aware"] / member["path"])
    manifest["members"][0]["settings"]["lstm_width"] = 8
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    assert "member 'roles'" in run_cli("evaluate", paths["dev"], "--model", tmp_path).stderr


def test_train_without_torch_shows_help_and_reports_missing_extra(input_paths, tmp_path):
    def run_without_torch(*arguments):
        program = f"import sys; sys.modules['torch'] = None; {CLI_PROGRAM}"
        command = [sys.executable, "-c", program, "train", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    help_text = run_without_torch("--help").stdout
    assert all(recipe in help_text for recipe in RECIPES)
    result = run_without_torch("finetune", input_paths["dev"], "--out", tmp_path)
    assert "`train` extra" in result.stderr
