import pytest

from peshkar.batch import worker
from peshkar.documents import preprocess_document
from peshkar.pipeline import Annotator
from tests.batch.directories import TINY_BUNDLE, read_outcomes, run_in_process


@pytest.fixture(scope="session")
def tiny_annotator():
    """A real model with random weights, for tests that do not depend on its predictions."""
    return Annotator(TINY_BUNDLE, device="cpu", threads=1)


@pytest.fixture
def output_directory(tmp_path):
    return tmp_path / "out"


class InProcessParsers:
    def __init__(self, *_):
        self.preprocess_document = preprocess_document

    def close(self):
        pass


@pytest.fixture
def in_process_parsers(monkeypatch):
    """Starting a parser process would take most of the time of a small batch."""
    monkeypatch.setattr(worker, "ParserProcessPool", InProcessParsers)


@pytest.fixture
def process_inputs(tiny_annotator, tmp_path, output_directory, in_process_parsers):
    """Run a batch and return `read_outcomes`. The attribute `summary` has the run's counts."""

    def run_and_read_outcomes(*input_paths, **options):
        summary = run_in_process(tiny_annotator, output_directory, *input_paths, **options)
        run_and_read_outcomes.summary = summary
        return read_outcomes(output_directory, tmp_path)

    return run_and_read_outcomes
