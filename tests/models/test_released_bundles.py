"""Compatibility with the bundles in tests/fixtures/bundles, which released versions wrote."""

import json

import numpy as np
import pytest
from safetensors import safe_open

from peshkar.models.baselines.encoder import Encoder
from peshkar.models.baselines.teacher import RoleTeacher, TeacherNetworkConfig
from peshkar.models.bundle import get_model_version, open_bundle, write_manifest
from peshkar.models.joint.network import JointNetwork
from peshkar.models.joint.weights import WEIGHTS_FILENAME, Weights
from peshkar.models.member import Runtime, load_member
from peshkar.models.words import split_words
from peshkar.pipeline import Annotator
from tests.support.compare import assert_invariants
from tests.support.corpora import ROOT

BUNDLES_DIRECTORY = ROOT / "tests" / "fixtures" / "bundles"
BUNDLE_NAMES = ["format1", "format1_baselines", "format2"]


def read_expected(name):
    return json.loads((BUNDLES_DIRECTORY / f"{name}.json").read_text())


def read_stored_keys(directory):
    with safe_open(directory / WEIGHTS_FILENAME, "numpy") as file:
        return set(file.keys())


@pytest.mark.parametrize("name", BUNDLE_NAMES)
def test_released_bundle_annotates_with_a_version_derived_from_its_released_one(name):
    expected = read_expected(name)
    document = Annotator(BUNDLES_DIRECTORY / name, device="cpu").annotate(expected["text"])
    assert document.model_version == get_model_version(expected["model_version"])
    assert document.model_version != expected["model_version"]
    assert_invariants(expected["text"], document.sentences)


@pytest.mark.parametrize("name", BUNDLE_NAMES)
def test_released_members_compute_the_released_probabilities(name):
    bundle, expected = open_bundle(BUNDLES_DIRECTORY / name), read_expected(name)
    words, ranges = split_words(expected["text"]), np.array(expected["sentence_word_ranges"])
    for spec in bundle.manifest.members:
        member = load_member(bundle.get_member_directory(spec), spec, Runtime())
        (scores,) = member.score_words([words])
        # A joint member uses bfloat16 only on some processors.
        tolerance = 0.02 if spec.kind == "joint" else 2e-4
        for task in spec.tasks:
            match task:
                case "entities":
                    actual = np.exp(scores.tag_emissions)
                case "sentences":
                    actual = scores.sentence_start_probabilities
                case "roles":
                    actual = member.score_roles(words, scores.vectors, ranges)
            np.testing.assert_allclose(
                actual, expected["probabilities"][spec.name][task], atol=tolerance
            )


@pytest.mark.parametrize("name", ["format1", "format2"])
def test_saving_a_released_joint_bundle_writes_identical_files(name, tmp_path):
    source = BUNDLES_DIRECTORY / name
    (tmp_path / "encoder").mkdir()
    (tmp_path / "crf.safetensors").touch()
    Weights.from_directory(source / "encoder").save_to_directory(tmp_path / "encoder")
    write_manifest(tmp_path, open_bundle(source).manifest)
    for path in ("manifest.json", f"encoder/{WEIGHTS_FILENAME}"):
        assert (tmp_path / path).read_bytes() == (source / path).read_bytes()


def test_torch_loads_released_joint_weights_under_attribute_paths():
    directory = BUNDLES_DIRECTORY / "format1" / "encoder"
    with safe_open(directory / WEIGHTS_FILENAME, "numpy") as file:
        expected = file.get_tensor("opens.bias").tolist()
    assert JointNetwork.from_member(directory).sentence_start_head.bias.tolist() == expected


def test_saving_released_baselines_writes_the_same_settings_and_keys(tmp_path):
    bundle = open_bundle(BUNDLES_DIRECTORY / "format1_baselines")
    for spec in bundle.manifest.members[1:]:
        directory = bundle.get_member_directory(spec)
        saved_spec = load_member(directory, spec, Runtime()).network.save_member(
            tmp_path, spec.name
        )
        assert json.dumps(saved_spec.settings) == json.dumps(spec.settings)
        assert saved_spec.window_tokens == spec.window_tokens
        assert read_stored_keys(tmp_path / spec.name) == read_stored_keys(directory)


def test_teacher_saves_its_heads_under_the_released_keys(tmp_path):
    encoder = Encoder.from_config_directory(BUNDLES_DIRECTORY / "format1_baselines/hierarchical")
    teacher = RoleTeacher(encoder, TeacherNetworkConfig(window_tokens=32, context_tokens=4))
    spec = teacher.save_member(tmp_path, "teacher")
    assert (spec.context_tokens, spec.settings) == (4, {"network": "RoleTeacher"})
    keys = read_stored_keys(tmp_path / "teacher")
    modules = {key.rpartition(".")[0] for key in keys if not key.startswith("encoder.model.")}
    assert modules == {"tags", "opens", "norm", "context.ahead", "context.back", "roles"}
