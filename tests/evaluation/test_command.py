"""`peshkar evaluate`, in process and through the service."""

import json

import pytest

from peshkar.annotations import LABELS
from tests.support.corpora import EXAMPLE
from tests.support.services import start_service
from tests.training.recipes import run_cli
from tests.training.synthetic_corpus import make_span, make_task, write_corpus


@pytest.fixture(scope="module")
def corpus_paths(tmp_path_factory):
    directory = tmp_path_factory.mktemp("corpora")
    return {
        "roles": write_corpus(directory / "roles.json", seed=1, count=3, entities=False),
        "entities": write_corpus(directory / "entities.json", seed=2, count=3, roles=False),
        "more_entities": write_corpus(directory / "more.json", seed=3, count=2, roles=False),
    }


def get_scores(*arguments):
    return json.loads(run_cli("evaluate", *arguments, "--json").stdout)


def format_cells(scores):
    return [
        str(scores["support"]),
        *(f"{scores[key]:.1f}" for key in ("precision", "recall", "f1")),
    ]


def test_evaluate_scores_only_labelled_tasks_and_combines_files(corpus_paths):
    (roles,) = get_scores(corpus_paths["roles"]).values()
    assert {"micro", "weighted", "macro", "per_class", "raw_text", "ece"} <= set(roles)
    (entities,) = get_scores(corpus_paths["entities"], corpus_paths["more_entities"]).values()
    assert {"f1", "precision", "recall", "partial", "per_label", "ece"} <= set(entities)
    assert entities["samples"] == 5


def test_evaluate_on_the_models_predictions_scores_100_and_warns(annotator, tmp_path):
    document = annotator.annotate(text := EXAMPLE.read_text("utf-8"))
    spans = [make_span(text, s.start, s.end, s.role) for s in document.sentences]
    spans += [make_span(text, e.start, e.end, e.label) for e in document.entities]
    path = tmp_path / "predictions.json"
    path.write_text(json.dumps([{"data": {"text": text}, "predictions": [{"result": spans}]}]))
    result = run_cli("evaluate", path, "--json")
    scores = json.loads(result.stdout)
    assert scores["roles"]["micro"] == scores["roles"]["raw_text"]["micro"] == 100
    assert scores["roles"]["raw_text"]["sentence_starts"] == scores["entities"]["f1"] == 100
    assert "only a model's predictions" in result.stderr


def test_scores_through_the_service_equal_scores_in_process(corpus_paths):
    paths = corpus_paths.values()
    with start_service("--workers", "1") as service:
        assert get_scores(*paths, "--server", service.address) == get_scores(*paths)


def test_table_rows_equal_the_json_scores(corpus_paths):
    paths = corpus_paths["roles"], corpus_paths["entities"]
    scores = get_scores(*paths)
    roles, raw_text, entities = scores["roles"], scores["roles"]["raw_text"], scores["entities"]
    assert "FAC" in roles["per_class"] and "STATUTE" in entities["per_label"]
    expected_rows = [
        [role, *format_cells(row), f"{raw_text['per_class'].get(role, {'f1': 0})['f1']:.1f}"]
        for role, row in roles["per_class"].items()
    ]
    expected_rows += [
        [average, f"{roles[average]:.1f}", f"{raw_text[average]:.1f}"]
        for average in ("micro", "weighted", "macro")
    ]
    expected_rows += [
        [label, *format_cells(row), f"{row['partial']['f1']:.1f}"]
        for label, row in (entities["per_label"] | {"all": entities}).items()
    ]
    row_names = {row[0] for row in expected_rows}
    rows = [line.split() for line in run_cli("evaluate", *paths).stdout.splitlines()]
    assert [row for row in rows if row and row[0] in row_names] == expected_rows


@pytest.mark.parametrize("command", [["evaluate"], ["train", "finetune", "--out", "unused"]])
def test_invalid_corpus_exits_with_status_1_and_names_the_sample(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "invalid.json"
    path.write_text(json.dumps([make_task("Belgarh", [make_span("Belgarh", 0, 7, "TOWN")], 41)]))
    result = run_cli(*command, path)
    assert result.exit_code == 1
    assert f"{path}, sample 1 (id 41)" in result.stderr
    assert all(label in result.stderr for label in LABELS)
    assert not (tmp_path / "unused").exists()
