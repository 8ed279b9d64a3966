import grpc
import pytest

from peshkar.client import Client
from peshkar.pipeline import Annotator
from peshkar.v1.annotator_pb2_grpc import AnnotatorStub
from tests.support.cluster import start_leak_checked_redis
from tests.support.services import start_service
from tests.support.tiny_model import create_tiny_bundle, get_tiny_arguments


@pytest.fixture
def redis_server():
    with start_leak_checked_redis() as server:
        yield server


@pytest.fixture(scope="session")
def stub(service):
    with grpc.insecure_channel(service.address) as channel:
        yield AnnotatorStub(channel)


@pytest.fixture(scope="session")
def tiny_annotator():
    return Annotator(create_tiny_bundle(), device="cpu")


@pytest.fixture(scope="session")
def tiny_client():
    with (
        start_service("--workers", 2, *get_tiny_arguments()) as service,
        Client(service.address) as client,
    ):
        yield client
