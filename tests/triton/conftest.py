import os
from contextlib import closing

import pytest

from peshkar.errors import SetupError
from peshkar.models.bundle import open_bundle
from peshkar.triton.engine import TritonEngine
from peshkar.triton.installation import find_triton
from tests.support.triton import start_triton


@pytest.fixture(scope="package", autouse=True)
def installation():
    try:
        return find_triton()
    except SetupError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


@pytest.fixture(scope="package")
def triton(installation):
    """A server with both built-in models. A test that breaks it waits for its restart."""
    with start_triton() as process:
        yield process


@pytest.fixture
def engine(triton):
    with closing(TritonEngine(triton.address, open_bundle("fast"))) as engine:
        yield engine
