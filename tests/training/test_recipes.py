"""Each recipe learns a synthetic corpus and writes a valid, self-contained bundle."""

import shutil

import numpy as np
import pytest
import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer

from peshkar.annotations import ROLES
from peshkar.evaluation.corpus import read_corpus
from peshkar.models.bundle import open_bundle
from peshkar.training.data.label_files import read_label_files
from tests.training.recipes import evaluate_model, run_cli
from tests.training.synthetic_corpus import generate_texts

TASKS_BY_RECIPE = {
    "single-sentence": {"roles"},
    "sentence-bilstm": {"roles"},
    "context-aware": {"roles"},
    "hierarchical": {"roles"},
    "token-classifier": {"entities"},
    "bilstm-crf": {"entities"},
    "teachers": {"roles", "entities"},
    "distil": {"roles", "entities"},
    "refine": {"roles", "entities"},
    "gate": {"roles", "entities"},
}
METRIC_BY_TASK = {"roles": "micro", "entities": "f1"}


@pytest.mark.parametrize("recipe", TASKS_BY_RECIPE)
def test_recipe_reaches_f1_of_90_on_held_out_text(paths, recipe):
    scores = evaluate_model(paths[recipe], paths["dev"])
    assert set(scores) == TASKS_BY_RECIPE[recipe]
    for task in scores:
        assert scores[task][METRIC_BY_TASK[task]] >= 90


@pytest.mark.parametrize("recipe", [*TASKS_BY_RECIPE, "finetune"])
def test_bundle_contains_card_and_data_files_without_local_paths(paths, recipe):
    files = [path for path in paths[recipe].rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".safetensors", ".md"}
    assert not (paths[recipe] / ".unfinished").exists()
    assert "labelled texts" in (paths[recipe] / "MODEL_CARD.md").read_text()
    for path in files:
        assert str(paths.output_directory.parent).encode() not in path.read_bytes()


def test_bundle_gives_same_scores_after_move_and_encoder_deletion(paths, tmp_path):
    encoder = shutil.copytree(paths["roberta"], tmp_path / "encoder")
    run_cli(*paths.build_command("token-classifier"), "--encoder", encoder, "--out", tmp_path / "a")
    shutil.rmtree(encoder)
    moved_directory = (tmp_path / "a").rename(tmp_path / "b")
    expected = evaluate_model(paths["token-classifier"], paths["dev"])
    assert evaluate_model(moved_directory, paths["dev"]) == expected


def test_hierarchical_with_setfit_separates_merged_roles(paths):
    per_class = evaluate_model(paths["hierarchical"], paths["dev"])["roles"]["per_class"]
    assert all(per_class[role]["f1"] >= 90 for role in ("STA", "ANALYSIS", "RLC", "RPC"))
    assert (paths["hierarchical"] / "roles" / "setfit").is_dir()


def test_hierarchical_with_setfit_disabled_in_manifest_predicts_one_role_per_pair(paths, tmp_path):
    directory = shutil.copytree(paths["hierarchical"], tmp_path / "disabled")
    manifest = directory / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"use_setfit": true', '"use_setfit": false'))
    per_class = evaluate_model(directory, paths["dev"])["roles"]["per_class"]
    assert min(per_class["STA"]["recall"], per_class["ANALYSIS"]["recall"]) == 0


def test_hierarchical_trained_without_setfit_learns_all_roles(paths, tmp_path):
    run_cli(*paths.build_command("hierarchical"), "--no-setfit", "--out", tmp_path)
    assert evaluate_model(tmp_path, paths["dev"])["roles"]["macro"] >= 90
    assert not (tmp_path / "roles" / "setfit").exists()


def test_adapt_reduces_masked_language_loss(paths):
    def compute_loss(directory):
        tokenizer = AutoTokenizer.from_pretrained(directory)
        ids = tokenizer(" The appeal is allowed with costs.", return_tensors="pt").input_ids
        is_masked = torch.arange(ids.shape[1]) % 3 == 1
        inputs, labels = ids.where(~is_masked, tokenizer.mask_token_id), ids.where(is_masked, -100)
        return AutoModelForMaskedLM.from_pretrained(directory)(inputs, labels=labels).loss

    assert compute_loss(paths["adapt"]) < 0.8 * compute_loss(paths["roberta"])


def test_label_covers_every_text_and_keeps_gold_roles(paths):
    examples = {example.words.text: example for example in read_label_files(paths["label"])}
    samples = read_corpus(paths["roles"])
    assert set(examples) == {
        *generate_texts(seed=5, count=70),
        *(sample.text for sample in samples),
    }
    for sample in samples:
        probabilities = examples[sample.text].sentences.role_probabilities
        expected_roles = [span.label for span in sample.roles]
        assert [ROLES[index] for index in probabilities.argmax(1)] == expected_roles
        assert np.allclose(probabilities.sum(1), 1, atol=1e-3)
        assert examples[sample.text].tags.ids[:, 0].any()


def test_finetune_on_relabelled_entities_learns_them_and_keeps_roles(paths):
    before, after = (
        evaluate_model(paths[recipe], paths["relabelled_dev"]) for recipe in ("distil", "finetune")
    )
    assert before["entities"]["per_label"]["ORG"]["f1"] == 0
    assert after["entities"]["per_label"]["ORG"]["f1"] >= 90
    assert after["entities"]["f1"] >= 90
    assert after["roles"]["micro"] >= before["roles"]["micro"] - 1


def test_finetune_on_ensemble_trains_each_member_and_keeps_ensemble_weights(paths, tmp_path):
    base, output = tmp_path / "base", tmp_path / "output"
    models = paths["distil"], paths["finetune"]
    run_cli("bundle", "join", *models, "--weight", "3", "--weight", "1", "--link", "--out", base)
    run_cli(*paths.build_command("finetune"), "--base", base, "--out", output)
    before, after = (open_bundle(directory).manifest.members for directory in (base, output))
    assert [member.weight for member in after] == [member.weight for member in before]
    assert all((output / member.path).resolve().parent == output for member in after)
    scores = evaluate_model(output, paths["relabelled_dev"])
    assert scores["entities"]["per_label"]["ORG"]["f1"] >= 90
