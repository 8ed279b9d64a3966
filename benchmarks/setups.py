"""Start a new annotator or service, and warm it up on judgments that are not timed."""

from contextlib import ExitStack, contextmanager

from benchmarks import inputs
from benchmarks.timing import CORE_COUNT, measure_rate
from peshkar.client import Client
from peshkar.pipeline import Annotator
from tests.support.services import start_service, wait_until
from tests.support.triton import start_triton


@contextmanager
def open_annotator(model="fast"):
    annotator = Annotator(model, device="cpu")
    measure_rate(annotator.annotate, inputs.get_warm_up_texts())
    yield annotator


@contextmanager
def open_client(model="fast", worker_count=CORE_COUNT, *arguments, use_triton=False):
    """Start `peshkar serve` and yield a client, whose attribute `service` is that process."""
    with ExitStack() as stack:
        if use_triton:
            server = stack.enter_context(start_triton("--model", model, instances=CORE_COUNT))
            arguments, worker_count = (*arguments, "--triton", server.address), 1
        options = "--model", model, "--workers", worker_count, "--device", "cpu"
        service = stack.enter_context(start_service(*options, *arguments))
        assert "a private Redis" in service.output, "redis-server must be on PATH"
        wait_until(lambda: len(service.get_workers()) == worker_count)
        client = stack.enter_context(Client(service.address))
        client.service = service
        measure_rate(client.annotate, inputs.get_warm_up_texts())
        yield client
