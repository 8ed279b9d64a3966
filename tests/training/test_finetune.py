"""Fine-tuning learns the labels that differ from the base model's, and changes little else."""

import json

import numpy as np
import pytest
import torch

from peshkar.annotations import Label, Role
from peshkar.evaluation.corpus import LabelledSpan, Sample
from peshkar.models.bundle import open_bundle
from peshkar.models.joint.network import JointNetwork
from peshkar.models.joint.weights import Weights
from peshkar.pipeline import Annotator
from peshkar.training.data.corrections import extract_corrections, get_corrected_words
from peshkar.training.data.examples import build_examples
from peshkar.training.postprocessing.quantise import requantise_network
from tests.training.recipes import evaluate_model, run_cli
from tests.training.synthetic_corpus import generate_texts, make_span, make_task


def read_weights(directory):
    bundle = open_bundle(directory)
    return Weights.from_directory(bundle.get_member_directory(bundle.manifest.members[0]))


def predict_spans(model, text):
    """Return the roles and the entities, each as a list of (start, end, label)."""
    document = Annotator(model, threads=1).annotate(text, record=False)
    roles = [(sentence.start, sentence.end, sentence.role) for sentence in document.sentences]
    return roles, [(entity.start, entity.end, entity.label) for entity in document.entities]


def run_finetune(paths, base, text, spans, directory, *options):
    task = make_task(text, [make_span(text, *span) for span in spans], 0)
    (directory / "labels.json").write_text(json.dumps([task]))
    _, _, _, *settings = paths.build_command("finetune")
    arguments = *settings, "--base", base, *options, "--out", directory / "out"
    result = run_cli("train", "finetune", directory / "labels.json", *arguments)
    assert result.exit_code == 0, result.output
    return result


@pytest.fixture(scope="module")
def text():
    return generate_texts(seed=9, count=1)[0]


def test_corrections_hold_only_the_labels_that_differ(paths, text):
    roles, entities = predict_spans(paths["distil"], text)
    roles[1], entities[0] = (*roles[1][:2], Role.PRE_NOT_RELIED), (*entities[0][:2], Label.JUDGE)
    gold = (tuple(LabelledSpan(*span) for span in spans) for spans in (roles, entities))
    sample = Sample(text, *gold, frozenset({"roles", "entities"}))
    example = extract_corrections(sample, Annotator(paths["distil"], threads=1))
    (word_range,) = example.words.get_word_ranges(np.array([entities[0][:2]]))
    assert np.flatnonzero(get_corrected_words(example)).tolist() == list(range(*word_range))
    assert np.flatnonzero(example.sentences.role_probabilities.any(1)).tolist() == [1]


def test_finetune_without_corrections_keeps_every_weight(paths, text, tmp_path):
    roles, entities = predict_spans(paths["gate"], text)
    run_finetune(paths, paths["gate"], text, roles + entities, tmp_path)
    np.testing.assert_equal(*(read_weights(p).tensors for p in (tmp_path / "out", paths["gate"])))


def test_finetune_on_a_gated_model_learns_a_missed_entity_and_logs_scores(paths, text, tmp_path):
    roles, entities = predict_spans(paths["gate"], text)
    # The last word of a sentence without entities, which the gate would merge.
    start, end, _ = next(r for r in roles[::-1] if not any(r[0] <= e[0] < r[1] for e in entities))
    end = start + len(text[start:end].rstrip(" ."))
    correction = (text.rindex(" ", start, end) + 1, end, Label.WITNESS)
    spans = [*roles, *entities, correction]
    options = "--least-steps", 150, "--learning-rate", 1e-2, "--validation", paths["dev"]
    result = run_finetune(paths, paths["gate"], text, spans, tmp_path, *options)
    new_roles, new_entities = predict_spans(tmp_path / "out", text)
    assert new_roles == roles
    assert {*entities, correction} <= set(new_entities)
    assert "from `gate`: 1 entities and 0 roles" in result.stderr
    before = evaluate_model(paths["gate"], paths["dev"])["entities"]["f1"]
    assert f"validation entity F1: {before:.1f} before" in result.stderr


def test_finetune_on_a_role_correction_keeps_the_encoder(paths, text, tmp_path):
    roles, entities = predict_spans(paths["distil"], text)
    roles[-1] = (*roles[-1][:2], Role.RATIO if roles[-1][2] != Role.RATIO else Role.FAC)
    run_finetune(paths, paths["distil"], text, roles, tmp_path, "--head-learning-rate", "1e-2")
    new_roles, new_entities = predict_spans(tmp_path / "out", text)
    assert (new_roles[-1], new_entities) == (roles[-1], entities)
    before, after = (read_weights(path).tensors for path in (paths["distil"], tmp_path / "out"))
    changed = {name.split(".")[0] for name in before if (before[name] != after[name]).any()}
    assert changed == {"sentence_norm", "sentence_lstm", "role_head"}


def test_requantisation_keeps_an_update_smaller_than_one_step(paths):
    base, layer = read_weights(paths["distil"]), "layers.0.intermediate_projection"
    network = JointNetwork.from_member(paths["distil"] / "encoder")
    grid = base[f"{layer}.scale"][:, None] / base[f"{layer}.step"]
    network.get_submodule(layer).weight.data += torch.tensor(0.2 * grid)
    weights = requantise_network(network, base)
    old, new = (each.dequantise_tensors()[f"{layer}.weight"] for each in (base, weights))
    assert ((new - old) / grid).mean() == pytest.approx(0.2, abs=0.05)
    assert np.abs(weights[f"{layer}.weight"].reshape(-1, 2).sum(1, dtype=int)).max() <= 128


def test_gold_tags_exclude_what_is_attached_to_a_mention():
    spans = LabelledSpan(0, 7, Label.PETITIONER), LabelledSpan(8, 15, Label.DATE)
    (example,) = build_examples([Sample("5.Teloo dt.1996", (), spans, frozenset({"entities"}))])
    tagged_words = np.array(example.words.get_strings())[example.tags.ids[:, 0] > 0]
    assert tagged_words.tolist() == ["Teloo", "1996"]
