"""The service annotates with trained bundles, individually and as an ensemble."""

import pytest

from peshkar.client import Client
from peshkar.evaluation.corpus import read_corpus
from peshkar.evaluation.measure import evaluate_annotator
from peshkar.models.bundle import open_bundle
from peshkar.pipeline import Annotator
from tests.support.services import start_service
from tests.training.recipes import RECIPES, run_cli

BUNDLE_RECIPES = [recipe for recipe in RECIPES if recipe not in ("adapt", "label")]
# Two architectures for each task, which cover WordPiece, SentencePiece and byte-level BPE.
ENSEMBLE_RECIPES = ("context-aware", "single-sentence", "token-classifier", "bilstm-crf")


@pytest.fixture(scope="module")
def bundle_directories(paths):
    ensemble_directory = paths.output_directory / "ensemble"
    members = [paths[recipe] for recipe in ENSEMBLE_RECIPES]
    result = run_cli("bundle", "join", *members, "--out", ensemble_directory)
    assert result.exit_code == 0, result.output
    return {recipe: paths[recipe] for recipe in BUNDLE_RECIPES} | {"ensemble": ensemble_directory}


@pytest.fixture(scope="module")
def address(bundle_directories):
    model_options = [f"--model={directory}" for directory in bundle_directories.values()]
    with start_service("--workers", "1", *model_options) as service:
        yield service.address


def get_predictions(document):
    return [
        (
            sentence.start,
            sentence.end,
            sentence.role,
            [(entity.text, entity.label) for entity in sentence.entities],
        )
        for sentence in document.sentences
    ]


@pytest.mark.parametrize("name", [*BUNDLE_RECIPES, "ensemble"])
def test_served_bundle_matches_in_process_annotator(bundle_directories, address, input_paths, name):
    text = read_corpus(input_paths["dev"])[0].text + "\r\nन्याय ⚖️"
    with Client(address, model=name) as client:
        document = client.annotate(text)
    expected = Annotator(bundle_directories[name], threads=1).annotate(text)
    assert document.model == name
    assert get_predictions(document) == get_predictions(expected)
    tasks = open_bundle(bundle_directories[name]).tasks
    assert bool(document.entities) == ("entities" in tasks)
    assert all(sentence.role for sentence in document.sentences) == ("roles" in tasks)


def test_served_ensemble_with_different_tokenizers_predicts_both_tasks(address, input_paths):
    with Client(address, model="ensemble") as client:
        scores = evaluate_annotator(client, read_corpus(input_paths["dev"]))
    assert scores.roles.micro >= 90
    assert scores.entities.f1 >= 90
