"""Client, gateway, Redis, worker and Triton together."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from peshkar.client import Client
from peshkar.triton.backend.tensors import PROBE_PASSAGE
from tests.support.compare import assert_identical
from tests.support.corpora import EXAMPLE
from tests.support.services import start_redis, start_service, wait_until
from tests.support.triton import get_live_processes, make_busy_condition, try_annotate

TEXT = EXAMPLE.read_text("utf-8")
# Long enough for a chunk boundary, and for the first chunk to leave before the rest is sent.
LONG = TEXT * (36_000 // len(TEXT) + 1)


@pytest.fixture(scope="module")
def triton_client(triton):
    with (
        start_redis() as redis,
        start_service("--redis-url", redis.url, "--triton", triton.address) as process,
        Client(process.address) as client,
    ):
        yield client


@pytest.mark.parametrize("model", ["fast", "accurate"])
def test_service_on_triton_matches_in_process_result(triton_client, annotator, model):
    text = LONG if model == "fast" else TEXT
    assert_identical(
        triton_client.annotate(text, model=model), annotator.annotate(text, model=model)
    )


def test_concurrent_calls_are_batched_with_unchanged_results(triton_client, triton, annotator):
    texts = [TEXT[start:] for start in range(0, 1600, 100)]
    before = triton.count_batches().get(2, 0)
    with ThreadPoolExecutor(len(texts)) as threads:
        documents = list(threads.map(triton_client.annotate, texts))
    assert triton.count_batches()[2] > before
    for text, document in zip(texts, documents, strict=True):
        assert_identical(document, annotator.annotate(text))


@pytest.mark.parametrize(
    ("victim", "signal_number"),
    [("server", signal.SIGKILL), ("member", signal.SIGKILL), ("member", signal.SIGSTOP)],
)
def test_stream_completes_after_triton_process_fault(
    triton_client, triton, engine, annotator, victim, signal_number
):
    server, member = triton.find_server(), triton.find_model_process("fast.0.")
    old, busy = [server, *server.children()], make_busy_condition(member)
    with ThreadPoolExecutor(1) as thread:
        sentences = thread.submit(lambda: list(triton_client.annotate_stream([LONG, LONG])))
        wait_until(busy, interval=0.01)
        (server if victim == "server" else member).send_signal(signal_number)
        assert not sentences.done()
        assert_identical(sentences.result(), annotator.annotate(LONG * 2))
    assert wait_until(lambda: isinstance(try_annotate(engine, PROBE_PASSAGE), list))
    assert not get_live_processes(old)
