import dataclasses

import pytest

from tests.support.corpora import EXAMPLE


@pytest.fixture(scope="session")
def example(annotator):
    return dataclasses.replace(annotator.annotate(EXAMPLE.read_text("utf-8")), id="judgment.txt")
