from contextlib import ExitStack
from functools import cache

import pytest
from hypothesis import HealthCheck, settings

from peshkar.client import Client
from peshkar.pipeline import Annotator
from tests.support.services import start_service
lazy from tests.support.browsers import start_browser

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def annotator():
    return Annotator(device="cpu")


@pytest.fixture(scope="session")
def service():
    with start_service("--workers", 2, "--device", "cpu") as process:
        yield process


@pytest.fixture(scope="session")
def get_browser(tmp_path_factory):
    """A function that starts each browser once, on first use."""
    with ExitStack() as stack:
        yield cache(
            lambda name: stack.enter_context(start_browser(name, tmp_path_factory.mktemp(name)))
        )


@pytest.fixture(params=["chromium", "firefox"])
def started_browser(request, get_browser):
    return get_browser(request.param)


@pytest.fixture(params=["desktop", "phone"])
def browser(request, started_browser):
    """A browser at each size. An uncaught script error fails the test."""
    started_browser.resize_viewport(request.param)
    started_browser.errors.clear()
    yield started_browser
    assert started_browser.errors == []


@pytest.fixture(scope="session")
def client(service):
    with Client(service.address) as client:
        yield client
