import json
import shutil
import subprocess

import numpy as np
import pytest

from peshkar.annotations import ROLES, Role
from peshkar.errors import InvalidInputError, SetupError
from peshkar.evaluation.corpus import LabelledSpan, Sample
from peshkar.models.bundle import (
    BUILTIN_MODELS,
    BUILTIN_MODELS_DIRECTORY,
    MODEL_CARD_FILENAME,
    RESULT_REVISION,
    open_bundle,
)
from peshkar.models.ensemble_builder import create_ensemble
from peshkar.pipeline import Annotator
from peshkar.training.postprocessing.balance import balance_bundle, fit_balance
from peshkar.training.postprocessing.calibrate import calibrate_bundle
from tests.support.compare import assert_identical
from tests.support.judgments import TEXT, generate_judgment
from tests.support.services import PESHKAR


@pytest.fixture
def directory(tmp_path):
    """A writable copy of the bundle `fast`."""
    return shutil.copytree(BUILTIN_MODELS_DIRECTORY / "fast", tmp_path / "copy")


def edit_manifest(directory, modify):
    manifest = json.loads((directory / "manifest.json").read_text())
    modify(manifest)
    (directory / "manifest.json").write_text(json.dumps(manifest))


def test_builtin_bundles_are_small_and_have_cards_and_no_pickle():
    paths = [path for path in BUILTIN_MODELS_DIRECTORY.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in paths) < 62 * 2**20
    assert {path.suffix for path in paths} == {".json", ".md", ".safetensors"}
    for name in BUILTIN_MODELS:
        assert (BUILTIN_MODELS_DIRECTORY / name / MODEL_CARD_FILENAME).exists()


def test_accurate_references_the_member_directory_of_fast():
    fast, accurate = map(open_bundle, BUILTIN_MODELS)
    directories = [accurate.get_member_directory(member) for member in accurate.manifest.members]
    assert len(directories) == 2
    assert fast.get_member_directory(fast.manifest.members[0]) in directories


def test_version_depends_on_weights_and_not_on_directory(directory):
    assert open_bundle(directory).version == open_bundle("fast").version
    with next(directory.rglob("weights.safetensors")).open("r+b") as weights:
        weights.seek(-1, 2)
        weights.write(b"\x55")
    assert open_bundle(directory).version != open_bundle("fast").version


def test_version_depends_on_the_result_revision(monkeypatch):
    version = open_bundle("fast").version
    monkeypatch.setattr("peshkar.models.bundle.RESULT_REVISION", RESULT_REVISION + 1)
    assert open_bundle("fast").version != version


def test_link_to_a_builtin_model_copies_its_files(tmp_path):
    bundle = create_ensemble([open_bundle("fast")], [1], tmp_path, linked_count=1)
    assert bundle.get_member_directory(bundle.manifest.members[0]).parent == tmp_path


def test_linked_bundle_with_changed_weights_raises_setup_error(tmp_path, directory):
    create_ensemble([open_bundle(directory)], [1], tmp_path / "linked", linked_count=1)
    assert not list((tmp_path / "linked").rglob("weights.safetensors"))
    with next(directory.rglob("weights.safetensors")).open("ab") as weights:
        weights.write(b"\x55")
    with pytest.raises(SetupError, match=r"path='../copy/small' have changed"):
        open_bundle(tmp_path / "linked")


@pytest.mark.parametrize(
    "change_source",
    [
        lambda directory: edit_manifest(directory, lambda m: m.update(format=3)),
        lambda directory: (directory / "crf.safetensors").write_bytes(b"other scores"),
    ],
    ids=["later format", "other CRF"],
)
def test_format_2_link_to_a_replaced_bundle_raises_setup_error(tmp_path, directory, change_source):
    edit_manifest(directory, lambda m: m.update(format=2))
    linked = create_ensemble([open_bundle(directory)], [1], tmp_path / "linked", linked_count=1)
    edit_manifest(linked.directory, lambda m: m.update(format=2) or m["members"][0].pop("digest"))
    open_bundle(linked.directory)
    change_source(directory)
    with pytest.raises(SetupError, match="have changed since this bundle was linked"):
        open_bundle(linked.directory)


@pytest.mark.parametrize(
    ("modify", "message"),
    [
        (lambda m: m.update(format=4), r"has format=4, .* supports the formats \(1, 2, 3\)"),
        (lambda m: m.pop("members"), "not a valid manifest"),
        (lambda m: m["members"][0].pop("window"), "missing required field `window`"),
        (lambda m: m["members"][0].update(path="missing"), "path='missing' is not a directory"),
        (lambda m: m["members"][0].update(kind="oracle"), "unknown kind 'oracle'"),
        (lambda m: m["members"][0].update(tasks=["roles"]), r"'sentences' .* are \['roles'\]"),
        (lambda m: m["members"][0].update(margin=200), "margin=200 and window=256"),
        (lambda m: m["members"][0].update(weight=0), "weight must be above 0, not 0"),
        (lambda m: m["members"][0].update(tokenizer="missing.json"), "missing.json"),
        (lambda m: m["members"].append(m["members"][0]), "'small' occurs 2 times"),
        (lambda m: m["join"].update(crf="missing"), "join.crf='missing' is not a file"),
    ],
)
def test_invalid_manifest_raises_setup_error_with_key_and_value(directory, modify, message):
    edit_manifest(directory, modify)
    with pytest.raises(SetupError, match=message):
        Annotator(directory)


def test_unknown_model_error_lists_the_builtin_models():
    with pytest.raises(InvalidInputError, match="'quick': expected fast, accurate or a directory"):
        Annotator("quick")


def test_ensemble_of_a_model_with_itself_gives_identical_results(tmp_path, directory):
    defaults = {"role_calibration": [1, 0], "entity_calibration": [1, 0], "role_balance": {}}
    edit_manifest(directory, lambda m: m["join"].update(defaults))
    output_directory = tmp_path / "ensemble"
    options = ["--weight", "1", "--weight", "3", "--out", output_directory]
    subprocess.run([PESHKAR, "bundle", "join", directory, directory, *options], check=True)
    expected = Annotator(directory).annotate(TEXT)
    shutil.rmtree(directory)
    assert [member.weight for member in open_bundle(output_directory).manifest.members] == [1, 3]
    assert_identical(Annotator(output_directory).annotate(TEXT), expected)


def test_calibration_lowers_confidence_to_the_observed_precision(directory, annotator):
    samples = []
    for seed in range(10):
        document = annotator.annotate(generate_judgment(3000, seed))
        # Only every second prediction is a gold entity, so the precision is 0.5.
        gold = tuple(
            LabelledSpan(e.start, e.end, e.label) for e in document.entities[seed % 2 :: 2]
        )
        samples.append(Sample(document.text, entities=gold, tasks=frozenset({"entities"})))
    result = calibrate_bundle(open_bundle(directory), samples)["entities"]
    assert result.error_after < 0.15 < 0.3 < result.error_before
    confidences = [entity.confidence for entity in Annotator(directory).annotate(TEXT).entities]
    assert np.mean(confidences) == pytest.approx(0.5, abs=0.1)


def test_format_1_manifest_with_omitted_defaults_keeps_its_weights_version(tmp_path):
    (tmp_path / "member").mkdir()
    (tmp_path / "member" / "weights.safetensors").write_bytes(b"weights")
    member = {"name": "a", "kind": "joint", "path": "member", "tasks": ["sentences"], "window": 256}
    manifest = {"format": 1, "name": "own", "members": [member], "join": {"entity_threshold": 0.5}}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    assert open_bundle(tmp_path).weights_version == "2eb7c31096bcdef4"


def test_role_with_a_high_cost_is_replaced_by_the_runner_up(directory):
    edit_manifest(directory, lambda m: m["join"].update(role_calibration=[1, 0]))
    edit_manifest(directory, lambda m: m.update(format=1) or m["join"].pop("role_balance", None))
    unbalanced = Annotator(directory).annotate(TEXT).sentences
    edit_manifest(
        directory, lambda m: m.update(format=2) or m["join"].update(role_balance={"FAC": [1, 2]})
    )
    pairs = list(zip(unbalanced, Annotator(directory).annotate(TEXT).sentences, strict=True))
    assert {before.role == Role.FAC for before, _ in pairs} == {True, False}
    for before, after in pairs:
        if before.role == Role.FAC:
            assert (after.role, after.runner_up) == (before.runner_up, Role.FAC)
            assert after.confidence <= before.confidence
        else:
            assert after == before


def test_fitted_balance_selects_a_rare_role_that_is_never_most_probable():
    probabilities = np.zeros((1000, len(ROLES)))
    probabilities[:, 1], probabilities[:20, 1], probabilities[:20, 2] = 1, 0.6, 0.4
    gain, cost = fit_balance(probabilities).T
    assert (gain * probabilities - cost).argmax(1).tolist() == [2] * 20 + [1] * 980


def test_balance_bundle_scores_long_judgments_like_the_annotator(directory):
    edit_manifest(directory, lambda m: m["join"].update(role_balance={}))
    annotator, samples = Annotator(directory), []
    for seed, character_count in enumerate([40_000, *[1500] * 9]):
        text = generate_judgment(character_count, seed)
        spans = [(sentence.start, sentence.end) for sentence in annotator.annotate(text).sentences]
        sentences = annotator.annotate(text, sentences=spans).sentences
        roles = tuple(LabelledSpan(s.start, s.end, s.role) for s in sentences)
        samples.append(Sample(text, roles, tasks=frozenset({"roles"})))
    with pytest.raises(InvalidInputError, match="10 judgments"):
        balance_bundle(open_bundle(directory), samples[1:])
    assert balance_bundle(open_bundle(directory), samples).f1_before == (100, 100)
    assert set(open_bundle(directory).manifest.ensemble.role_balance) == set(ROLES)
