"""Limits, back-pressure and fairness."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import grpc
import pytest

from peshkar.client import Client
from peshkar.errors import BusyError, TooLargeError
from peshkar.v1 import annotator_pb2 as pb
from peshkar.v1.annotator_pb2_grpc import AnnotatorStub
from tests.support.cluster import (
    build_stream_requests,
    get_metric,
    run_cluster,
    start_leak_checked_redis,
    suspend_processes,
)
from tests.support.judgments import TEXT, generate_judgment, split_text
from tests.support.services import start_gateway, wait_until


@pytest.fixture(scope="module")
def cluster():
    with (
        start_leak_checked_redis() as redis_server,
        run_cluster(redis_server) as (gateway, pool, client),
    ):
        yield redis_server, gateway, pool, client


@contextmanager
def start_limited_gateway(cluster, *limit_arguments):
    """Start a second gateway with `limit_arguments`. Yield clients without and with retries."""
    with (
        start_gateway("--redis-url", cluster[0].url, *limit_arguments) as gateway,
        Client(gateway.address, patience=0) as no_retry_client,
        Client(gateway.address) as retrying_client,
    ):
        wait_until(lambda: retrying_client.get_info().models)
        yield no_retry_client, retrying_client


def count_batch_peers(gateway):
    """Return the sum, over all jobs, of the number of other jobs in the same batch."""
    job_count = get_metric(gateway, "peshkar_batch_size_count")
    return get_metric(gateway, "peshkar_batch_size_sum") - job_count


def yield_then_block(release_event, text=TEXT):
    yield text
    release_event.wait(60)


@pytest.mark.parametrize(
    "limit_arguments", [("--max-calls", 1), ("--max-held-characters", len(TEXT) + 5)]
)
def test_call_over_load_limit_is_rejected_and_succeeds_on_retry(cluster, limit_arguments):
    def get_busy_error():
        try:
            no_retry_client.annotate("Heard again.")
        except BusyError as error:
            return str(error)

    release_event = Event()
    with (
        start_limited_gateway(cluster, *limit_arguments) as (no_retry_client, retrying_client),
        ThreadPoolExecutor(2) as executor,
    ):
        blocking_call = executor.submit(retrying_client.annotate, yield_then_block(release_event))
        assert "limit of" in wait_until(get_busy_error)
        retrying_call = executor.submit(retrying_client.annotate, TEXT)
        release_event.set()
        assert blocking_call.result() == retrying_call.result()


def test_new_call_is_rejected_when_queue_is_full(cluster):
    redis_server, _, pool, _ = cluster
    with (
        start_limited_gateway(cluster, "--max-queue-depth", 1) as (no_retry_client, _),
        ThreadPoolExecutor(1) as executor,
    ):
        with suspend_processes(*pool.get_workers()):
            first_call = executor.submit(no_retry_client.annotate, TEXT)
            wait_until(redis_server.list_payload_keys)
            with pytest.raises(BusyError, match="the queue is at its limit"):
                no_retry_client.annotate(TEXT)
        assert first_call.result().sentences


def test_new_call_is_rejected_while_redis_is_out_of_memory(cluster):
    redis_server, gateway, _, client = cluster
    redis_server.create_client().config_set("maxmemory", 1)
    with (
        Client(gateway.address, patience=0) as no_retry_client,
        pytest.raises(BusyError, match="memory"),
    ):
        no_retry_client.annotate(TEXT)
    redis_server.create_client().config_set("maxmemory", 0)
    assert client.annotate(TEXT).sentences


def test_text_over_buffer_limit_is_too_large_and_not_retried(cluster):
    with start_limited_gateway(cluster, "--max-held-characters", 1000) as (_, retrying_client):
        assert retrying_client.get_info().limits["document_characters"] == 1000
        for text in (TEXT, [TEXT], split_text(TEXT, 10)):
            with pytest.raises(TooLargeError, match="limit of 1,000 characters"):
                retrying_client.annotate(text)


def test_oversized_document_and_idle_stream_are_rejected(cluster):
    release_event = Event()
    limit_arguments = "--max-characters", 1000, "--idle-seconds", 0.3
    with start_limited_gateway(cluster, *limit_arguments) as (no_retry_client, retrying_client):
        for text in (TEXT, split_text(TEXT, 10)):
            with pytest.raises(TooLargeError, match="limit of 1,000 characters"):
                retrying_client.annotate(text)
        with pytest.raises(BusyError, match="sent nothing"):
            no_retry_client.annotate(yield_then_block(release_event, "Heard."))
    release_event.set()


def test_stalled_reader_pauses_its_upload_without_blocking_other_calls(cluster):
    _, gateway, _, client = cluster
    text, fragment_lengths = "-" * 15_000_000, []

    def yield_fragments():
        for fragment in split_text(text, 30_000):
            fragment_lengths.append(len(fragment))
            yield fragment

    def is_upload_stalled():
        previous_count = len(fragment_lengths)
        time.sleep(1)
        return len(fragment_lengths) == previous_count

    with grpc.insecure_channel(gateway.address, [("grpc.http2.bdp_probe", 0)]) as channel:
        call = AnnotatorStub(channel).AnnotateStream(build_stream_requests(yield_fragments()))
        wait_until(is_upload_stalled)
        assert sum(fragment_lengths) < 1_000_000
        assert client.annotate(TEXT).sentences
        call.cancel()


def test_short_jobs_are_batched_and_complete_before_queued_long_jobs(cluster):
    redis_server, gateway, pool, _ = cluster
    long_request, completion_order = pb.AnnotateRequest(text=generate_judgment(20_000)), []
    previous_peer_count = count_batch_peers(gateway)
    with grpc.insecure_channel(gateway.address) as channel:
        with suspend_processes(*pool.get_workers()):
            calls = []
            for request in [long_request] * 6 + [pb.AnnotateRequest(text=TEXT)] * 3:
                calls.append(AnnotatorStub(channel).Annotate.future(request))
                calls[-1].add_done_callback(
                    lambda _, is_short=request is not long_request: completion_order.append(
                        is_short
                    )
                )
                wait_until(lambda: len(redis_server.list_payload_keys()) == len(calls))
        wait_until(lambda: len(completion_order) == len(calls))
    assert completion_order[-4:] == [False] * 4
    assert count_batch_peers(gateway) > previous_peer_count


def test_metrics_and_logs_record_call_without_its_text(cluster):
    _, gateway, pool, _ = cluster
    previous_count = get_metric(gateway, "peshkar_characters_total", model="fast")
    with grpc.insecure_channel(gateway.address) as channel:
        stub = AnnotatorStub(channel)
        _, call = stub.Annotate.with_call(pb.AnnotateRequest(text=TEXT))
        assert stub.Annotate.future(pb.AnnotateRequest(config={"model": "x"})).exception()
    request_id = dict(call.trailing_metadata())["x-request-id"]
    (event_fields,) = [
        event for event in gateway.get_events("call") if event["request"] == request_id
    ]
    assert (event_fields["status"], event_fields["characters"]) == ("OK", len(TEXT))
    character_count = get_metric(gateway, "peshkar_characters_total", model="fast")
    assert character_count == previous_count + len(TEXT)
    assert get_metric(gateway, "peshkar_failures_total", cause="invalid_argument") == 1
    assert get_metric(gateway, "peshkar_workers") == 1
    for stage in ("queue", "model", "record", "stitch", "call"):
        assert get_metric(gateway, "peshkar_stage_seconds_sum", stage=stage) > 0
    assert "Tandel" not in gateway.output + pool.output
