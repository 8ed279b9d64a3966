"""Inject faults into real processes. Each call must return an identical result or a clear error."""

import json
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import grpc
import pytest

from peshkar.client import Client
from peshkar.errors import PeshkarError, UnavailableError
from peshkar.queue.redis import TEXT_LIFETIME_MS
from peshkar.v1 import annotator_pb2 as pb
from peshkar.v1.annotator_pb2_grpc import AnnotatorStub
from tests.support.cluster import (
    build_stream_requests,
    get_metric,
    install_startup_code,
    is_serving,
    run_cluster,
    suspend_processes,
)
from tests.support.compare import assert_identical
from tests.support.judgments import TEXT, generate_judgment
from tests.support.services import (
    PESHKAR,
    is_alive,
    start_gateway,
    start_service,
    wait_until,
)
from tests.support.tiny_model import get_tiny_arguments

LONG_TEXT = generate_judgment(150_000)
FAULT_INJECTION_CODE = """
import os
from peshkar.models.ensemble import Ensemble
from peshkar.errors import UnavailableError
from peshkar.queue import redis
from peshkar.workers import consumer

def annotate(self, passages, original=Ensemble.annotate):
    if any("FATAL" in passage.text for passage in passages):
        os.kill(os.getpid(), 9)
    if any("FAULTY" in passage.text for passage in passages):
        raise ValueError("FAULTY")
    if any("OUTAGE" in passage.text for passage in passages):
        raise UnavailableError("the GPU has failed")
    return original(self, passages)

Ensemble.annotate, redis.LEASE_MS, consumer.OUTAGE_TIMEOUT_SECONDS = annotate, 1500, 0.1
"""


@pytest.fixture(scope="module")
def expected(tiny_annotator):
    return tiny_annotator.annotate(LONG_TEXT)


def yield_in_two_parts(resume_event):
    yield LONG_TEXT[:60_000]
    assert resume_event.wait(120)
    yield LONG_TEXT[60_000:]


def assert_all_text_expires(redis_server):
    """Assert that every key with text has an expiry, then delete it instead of waiting."""
    for key in redis_server.list_payload_keys():
        assert 0 < redis_server.create_client().pttl(key) <= TEXT_LIFETIME_MS
        redis_server.create_client().delete(key)


def test_result_is_identical_when_worker_is_killed_mid_document(redis_server, expected):
    with run_cluster(redis_server, workers=2) as (gateway, pool, client):
        stream = client.annotate_stream(LONG_TEXT)
        first_sentence, workers = next(stream), pool.get_workers()
        wait_until(lambda: redis_server.count_pending_jobs() >= 2, interval=0.001)
        workers[0].kill()
        assert_identical([first_sentence, *stream], expected)
        assert stream.record == expected.record
        assert get_metric(gateway, "peshkar_redeliveries_total", cause="reclaimed") >= 1
        assert [call["status"] for call in gateway.get_events("call")] == ["OK"]
        wait_until(lambda: len(pool.get_workers()) == 2)


def test_stream_resumes_on_second_gateway_without_duplicates_when_first_is_killed(
    redis_server, expected
):
    resume_event = Event()
    with (
        run_cluster(redis_server) as (surviving_gateway, _, _),
        start_gateway("--redis-url", redis_server.url) as killed_gateway,
        Client([killed_gateway.address, surviving_gateway.address]) as client,
    ):
        wait_until(lambda: is_serving(killed_gateway.address))
        stream = client.annotate_stream(yield_in_two_parts(resume_event))
        first_sentence = next(stream)
        killed_gateway.stop(signal.SIGKILL)
        resume_event.set()
        assert_identical([first_sentence, *stream], expected)
        assert stream.record == expected.record
        assert_all_text_expires(redis_server)


@pytest.mark.parametrize("keep_data", [True, False])
def test_open_call_completes_when_redis_restarts(redis_server, expected, keep_data):
    with run_cluster(redis_server) as (gateway, _, client):
        stream = client.annotate_stream(LONG_TEXT)
        first_sentence = next(stream)
        if keep_data:
            redis_server.create_client().save()
        redis_server.stop(signal.SIGKILL)
        wait_until(lambda: not is_serving(gateway.address))
        redis_server.start()
        assert_identical([first_sentence, *stream], expected)


def test_other_jobs_in_batch_succeed_when_one_job_raises_or_kills_worker(
    redis_server, tiny_annotator, tmp_path
):
    env = install_startup_code(tmp_path, FAULT_INJECTION_CODE)
    with (
        run_cluster(redis_server, env=env) as (gateway, pool, client),
        ThreadPoolExecutor(4) as executor,
    ):
        for failing_text, message in (("FAULTY", "a worker failed"), ("FATAL", "4 workers died")):
            with suspend_processes(*wait_until(pool.get_workers)):
                # An idle worker claims the first job alone, so the other three form one batch.
                calls = []
                for text in ("Heard.", TEXT, failing_text, TEXT):
                    calls.append(executor.submit(client.annotate, text))
                    wait_until(
                        lambda calls=calls: len(redis_server.list_payload_keys()) == len(calls)
                    )
            with pytest.raises(PeshkarError, match=message):
                calls[2].result()
            assert_identical(calls[1].result(), tiny_annotator.annotate(TEXT))
            assert_identical(calls[3].result(), tiny_annotator.annotate(TEXT))
        assert len(pool.get_events("worker ended")) == 4
        assert "FAULTY" not in pool.output + gateway.output


def test_call_fails_with_unavailable_when_no_worker_is_alive(redis_server):
    status_command = [PESHKAR, "status", "--server"]
    with (
        run_cluster(redis_server) as (gateway, pool, client),
        grpc.insecure_channel(gateway.address) as channel,
    ):
        assert subprocess.check_output([*status_command, gateway.address]).startswith(
            b"SERVING\nmodel"
        )
        pool.stop(signal.SIGKILL)
        for _ in ("accepted before the registration expires", "rejected immediately"):
            with pytest.raises(grpc.RpcError) as error_info:
                AnnotatorStub(channel).Annotate(pb.AnnotateRequest(text=TEXT), timeout=120)
            assert error_info.value.code() == grpc.StatusCode.UNAVAILABLE
        with pytest.raises(UnavailableError, match="no peshkar worker is alive"):
            client.annotate(TEXT)
        assert not is_serving(gateway.address)
        report = subprocess.run([*status_command, gateway.address, "--json"], capture_output=True)
        assert (report.returncode, json.loads(report.stdout)["status"]) == (1, "NOT_SERVING")


def test_text_in_redis_is_deleted_on_cancellation_and_expires_after_gateway_crash(redis_server):
    with (
        run_cluster(redis_server) as (gateway, pool, _),
        grpc.insecure_channel(gateway.address) as channel,
    ):
        stub = AnnotatorStub(channel)
        with suspend_processes(*pool.get_workers()):
            call = stub.AnnotateStream(build_stream_requests([LONG_TEXT]))
            wait_until(lambda: len(redis_server.list_payload_keys()) == 2)
            call.cancel()
            wait_until(lambda: not redis_server.list_payload_keys())
        assert stub.Annotate(pb.AnnotateRequest(text="Heard.")).sentences
        assert get_metric(gateway, "peshkar_batch_size_count") == 1
        with suspend_processes(*pool.get_workers()):
            call = stub.Annotate.future(pb.AnnotateRequest(text=TEXT))
            (key,) = wait_until(redis_server.list_payload_keys)
            gateway.stop(signal.SIGKILL)
            assert 0 < redis_server.create_client().pttl(key) <= TEXT_LIFETIME_MS
        wait_until(lambda: key not in redis_server.list_payload_keys())
        assert_all_text_expires(redis_server)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_serve_leaves_no_child_process_after_signal(signal_number, tmp_path):
    with start_service(
        "--workers", 1, *get_tiny_arguments(), env={"TMPDIR": str(tmp_path)}
    ) as service:
        children = service.get_children()
        assert sorted(child.name()[:5] for child in children) == ["pytho", "redis"]
        service.stop(signal_number)
        wait_until(
            lambda: not any(map(is_alive, children)), 0 if signal_number == signal.SIGINT else 30
        )
        assert "Traceback" not in service.output
    assert signal_number == signal.SIGKILL or not list(tmp_path.iterdir())


def test_document_fails_and_worker_recovers_when_document_causes_model_outage(
    redis_server, tmp_path
):
    env = install_startup_code(tmp_path, FAULT_INJECTION_CODE)
    with run_cluster(redis_server, env=env) as (_, _, client):
        with pytest.raises(PeshkarError, match="4 workers died"):
            client.annotate("OUTAGE")
        assert client.annotate(TEXT).sentences


def test_private_redis_starts_when_tmpdir_is_too_long_for_socket(tmp_path):
    (long_directory := tmp_path / ("long" * 30)).mkdir()
    env = {"TMPDIR": str(long_directory)}
    with (
        start_service("--workers", 1, *get_tiny_arguments(name="other"), env=env) as service,
        Client(service.address) as client,
    ):
        assert "a private Redis" in service.output
        assert client.annotate("Heard.").model == "other"
