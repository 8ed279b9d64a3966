"""Rolling upgrades of workers, the default model, and the shutdown of a gateway."""

import asyncio
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from threading import Event

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from peshkar.client import AsyncClient, Client
from peshkar.errors import InvalidInputError, ModelVersionError, UnavailableError
from peshkar.pipeline import Annotator
from peshkar.v1 import annotator_pb2 as pb
from peshkar.v1.annotator_pb2_grpc import AnnotatorStub
from peshkar.wire.messages import decode_sentence
from tests.support.cluster import (
    build_stream_requests,
    get_metric,
    is_serving,
    run_cluster,
)
from tests.support.compare import assert_identical
from tests.support.judgments import TEXT, generate_judgment
from tests.support.services import (
    PESHKAR,
    is_alive,
    start_gateway,
    start_service,
    start_worker,
    wait_until,
)
from tests.support.tiny_model import create_tiny_bundle, get_tiny_arguments

LONG_TEXT = generate_judgment(36_000)
# The gateway submits the first chunk of LONG_TEXT once it has this many characters.
FIRST_PART_CHARACTERS = 35_000
OLD, NEW = 0, 1
STATUSES = health_pb2.HealthCheckResponse


@cache
def get_expected(revision, text=LONG_TEXT):
    return Annotator(create_tiny_bundle(revision), device="cpu").annotate(text)


def yield_in_two_parts(resume_event, split_offset=FIRST_PART_CHARACTERS):
    yield LONG_TEXT[:split_offset]
    assert resume_event.wait(120)
    yield LONG_TEXT[split_offset:]


def start_pool(redis_server, *arguments):
    return start_worker("--redis-url", redis_server.url, "--workers", 1, *arguments)


def list_versions(client):
    return [model.version for model in client.get_info().models]


def test_stopping_worker_finishes_pinned_stream_while_new_calls_use_new_version(redis_server):
    resume_event, old, new = Event(), get_expected(OLD), get_expected(NEW)
    with run_cluster(redis_server) as (_, old_pool, client):
        stream = client.annotate_stream(yield_in_two_parts(resume_event))
        first_sentence = next(stream)
        with start_pool(redis_server, *get_tiny_arguments(NEW)):
            wait_until(lambda: len(list_versions(client)) == 2)
            for revision in (OLD, NEW):
                expected = get_expected(revision, TEXT)
                document = client.annotate(TEXT, model_version=expected.model_version)
                assert_identical(document, expected)
            old_pool.process.terminate()
            wait_until(lambda: list_versions(client) == [new.model_version])
            assert_identical(client.annotate(TEXT), get_expected(NEW, TEXT))
            assert old_pool.process.poll() is None
            resume_event.set()
            assert_identical([first_sentence, *stream], old)
            assert (stream.model_version, stream.record) == (old.model_version, old.record)
            assert old_pool.process.wait(20) == 0  # Less than its drain time.


def test_calls_move_to_new_version_unless_they_have_yielded_or_require_old_one(redis_server):
    async def annotate_async():
        async def yield_fragments():
            yield LONG_TEXT[:FIRST_PART_CHARACTERS]
            await asyncio.to_thread(resume_event.wait, 120)
            yield LONG_TEXT[FIRST_PART_CHARACTERS:]

        async with AsyncClient(gateway.address) as async_client:
            return await async_client.annotate(yield_fragments())

    resume_event, old, new = Event(), get_expected(OLD), get_expected(NEW)
    both_versions = f"{old.model_version}.*{new.model_version}"
    with ExitStack() as stack:
        gateway, old_pool, client = stack.enter_context(run_cluster(redis_server))
        stub = AnnotatorStub(stack.enter_context(grpc.insecure_channel(gateway.address)))
        executor = stack.enter_context(ThreadPoolExecutor(2))
        stack.callback(resume_event.set)
        started_stream = client.annotate_stream(yield_in_two_parts(resume_event))
        next(started_stream)
        buffered_calls = [
            executor.submit(client.annotate, yield_in_two_parts(resume_event)),
            executor.submit(asyncio.run, annotate_async()),
        ]
        wait_until(lambda: get_metric(gateway, "peshkar_batch_size_count") == 3)
        old_pool.stop(signal.SIGKILL)
        # gRPC's own stubs do not retry, so only the gateway can move these two calls.
        unary_call = stub.Annotate.future(pb.AnnotateRequest(text=TEXT))
        raw_stream = stub.AnnotateStream(build_stream_requests([LONG_TEXT]))
        wait_until(lambda: client.get_info().load["open_calls"] == 5)
        stack.enter_context(start_pool(redis_server, *get_tiny_arguments(NEW)))
        resume_event.set()

        with pytest.raises(ModelVersionError, match=both_versions):
            list(started_stream)
        with pytest.raises(ModelVersionError, match=both_versions):
            client.annotate(TEXT, model_version=old.model_version)
        for call in buffered_calls:
            assert_identical(call.result(), new)
        for responses, expected in (
            ([unary_call.result()], get_expected(NEW, TEXT)),
            (list(raw_stream), new),
        ):
            assert {response.model_version for response in responses} == {new.model_version}
            sentences = [*map(decode_sentence, response.sentences) for response in responses]
            assert_identical(sentences, expected)


def test_batch_stops_and_names_both_versions_after_drain_time(redis_server, tmp_path):
    (input_path := tmp_path / "input.jsonl").write_text(
        "".join(f'{{"id": "{n}", "text": "Appeal {n} is allowed."}}\n' for n in range(100_000))
    )
    with (
        start_gateway("--redis-url", redis_server.url, "--log-level", "warning") as gateway,
        start_pool(redis_server, *get_tiny_arguments(OLD), "--drain-seconds", 0.2) as old_pool,
        Client(gateway.address) as client,
    ):
        arguments = input_path, "--out", tmp_path / "out", "--server", gateway.address, "--jobs=1"
        with subprocess.Popen([PESHKAR, "batch", *arguments], stderr=subprocess.PIPE) as batch:
            try:
                wait_until(
                    lambda: (
                        redis_server.create_client().keys("*:job:*")
                        and (tmp_path / "out").exists()
                        and any((tmp_path / "out").glob("*.json"))
                    ),
                    interval=0.002,
                )
                with start_pool(redis_server, *get_tiny_arguments(NEW)):
                    wait_until(lambda: len(list_versions(client)) == 2)
                    assert old_pool.stop() == 0
                    message = batch.communicate(timeout=60)[1].decode()
            finally:
                batch.kill()
    assert batch.returncode == 1
    assert all(get_expected(revision, TEXT).model_version in message for revision in (OLD, NEW))


def test_default_model_is_gateway_setting_and_restarting_model_is_unavailable(redis_server):
    redis_arguments = "--redis-url", redis_server.url
    with ExitStack() as stack:
        gateway = stack.enter_context(start_gateway(*redis_arguments))
        client = stack.enter_context(Client(gateway.address, patience=0))
        with start_pool(redis_server, *get_tiny_arguments(name="other")):
            wait_until(lambda: list_versions(client))
            assert client.annotate("Heard.", model="other").model == "other"
            with pytest.raises(UnavailableError, match=r"model='fast'.*--default-model.*other"):
                client.annotate("Heard.")
            assert not is_serving(gateway.address)
            assert not client.get_info().is_serving
        stack.enter_context(start_pool(redis_server, *get_tiny_arguments()))
        gateway.stop()
        gateway.start()  # The new process has never seen a worker of the model "other".
        wait_until(lambda: is_serving(gateway.address))
        client = stack.enter_context(Client(gateway.address, patience=0))
        for use_model in (client.get_info().get_model, client.get_model_version):
            with pytest.raises(UnavailableError, match="model='other'"):
                use_model("other")
            with pytest.raises(InvalidInputError, match="unknown model 'slow'"):
                use_model("slow")


def test_draining_gateway_reports_not_serving_and_open_watch_does_not_delay_exit():
    resume_event, request = Event(), health_pb2.HealthCheckRequest()
    with (
        start_service("--workers", 1, "--drain-seconds", 600, *get_tiny_arguments()) as service,
        Client(service.address, patience=0) as client,
        grpc.insecure_channel(service.address) as channel,
    ):
        watch = health_pb2_grpc.HealthStub(channel).Watch(request)
        assert next(watch).status == STATUSES.SERVING
        stream = client.annotate_stream(yield_in_two_parts(resume_event))
        first_sentence, children = next(stream), service.get_children()
        service.process.terminate()
        assert next(watch).status == STATUSES.NOT_SERVING
        with grpc.insecure_channel(service.address, [("grpc.use_local_subchannel_pool", 1)]) as new:
            assert health_pb2_grpc.HealthStub(new).Check(request).status == STATUSES.NOT_SERVING
        with pytest.raises(UnavailableError, match="shutting down"):
            client.annotate(TEXT)
        resume_event.set()
        assert_identical([first_sentence, *stream], get_expected(OLD))
        assert service.process.wait(60) == 0
        assert not any(map(is_alive, children))
        assert "Traceback" not in service.output
