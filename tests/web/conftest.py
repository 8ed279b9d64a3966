import pytest

from tests.web.servers import start_http_service


@pytest.fixture(scope="session")
def http_service():
    with start_http_service("--model", "fast") as service:
        yield service
