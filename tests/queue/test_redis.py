"""Test the Lua scripts on a real Redis server, reproducing each race step by step."""

import asyncio

import pytest

from peshkar.queue import redis
from peshkar.queue.address import RedisAddress
from peshkar.queue.broker import WorkerState
from peshkar.queue.messages import JobQueue, JobResult, Priority, WorkerInfo
from peshkar.queue.redis import RedisJobConsumer, RedisJobProducer
from tests.support.cluster import start_leak_checked_redis

QUEUE = JobQueue("v1", Priority.NORMAL)
KEY = bytes(32)


@pytest.fixture
def redis_server():
    with start_leak_checked_redis() as server:
        yield server


@pytest.fixture
def broker_clients(redis_server):
    """A function that runs a coroutine, one producer and two consumers."""
    address = RedisAddress.from_url(redis_server.url)
    with asyncio.Runner() as runner:
        producer = RedisJobProducer(address, KEY)
        yield (
            runner.run,
            producer,
            RedisJobConsumer(address, KEY, "a"),
            RedisJobConsumer(address, KEY, "b"),
        )
        runner.run(producer.aclose())


def test_duplicate_job_is_delivered_once_and_batches_respect_max_bytes(broker_clients):
    run_coroutine, producer, consumer, _ = broker_clients
    for job_id in "aabbcd":  # Encryption adds 28 bytes to each payload.
        run_coroutine(producer.submit_job(job_id, QUEUE, b"x" * 10, None))
    batches = [consumer.claim_jobs([QUEUE], max_bytes) for max_bytes in (80, 1, 99, 99)]
    assert ["".join(job.job_id for job in batch) for batch in batches] == ["ab", "c", "d", ""]
    run_coroutine(producer.cancel_jobs("abcd"))


def test_job_is_reclaimed_only_after_lease_expires_and_late_result_is_dropped(
    broker_clients, redis_server
):
    run_coroutine, producer, consumer, other_consumer = broker_clients
    run_coroutine(producer.submit_job("a", QUEUE, b"x", None))
    (job,) = consumer.claim_jobs([QUEUE], 99)

    def expire_lease():
        stream_key = redis_server.create_client().keys("*:jobs:*")[0]
        redis_server.create_client().xclaim(
            stream_key, "workers", "a", 0, [job.entry_id], idle=redis.LEASE_MS
        )

    expire_lease()
    consumer.send_heartbeat(WorkerInfo("a", "host", 1, ()), [job], WorkerState.READY)
    assert other_consumer.claim_jobs([QUEUE], 99) == []
    expire_lease()
    (reclaimed_job,) = other_consumer.claim_jobs([QUEUE], 99)
    other_consumer.acknowledge_jobs(
        [(reclaimed_job, JobResult("a", attempt_count=reclaimed_job.attempt_count))]
    )
    consumer.acknowledge_jobs([(job, JobResult("a"))])
    assert run_coroutine(producer.receive_results()) == [JobResult("a", attempt_count=2)]
    assert redis_server.count_pending_jobs() == 0


def test_expired_and_cancelled_jobs_are_not_delivered(broker_clients, redis_server):
    run_coroutine, producer, consumer, _ = broker_clients
    for job_id in "abc":
        run_coroutine(producer.submit_job(job_id, QUEUE, b"x", None))
    redis_server.create_client().pexpire(redis.JOB_KEY_PREFIX + "a", 0)
    run_coroutine(producer.cancel_jobs(["b"]))
    assert run_coroutine(producer.renew_jobs(["a", "b", "c"])) == ["a", "b"]
    assert [job.job_id for job in consumer.claim_jobs([QUEUE], 99)] == ["c"]
    run_coroutine(producer.cancel_jobs(["c"]))


def test_producer_receives_only_results_of_its_own_jobs(broker_clients, redis_server):
    run_coroutine, producer, consumer, _ = broker_clients
    other_producer = RedisJobProducer(RedisAddress.from_url(redis_server.url), KEY)
    run_coroutine(producer.submit_job("a", QUEUE, b"x", None))
    consumer.acknowledge_jobs(
        [(job, JobResult(job.job_id)) for job in consumer.claim_jobs([QUEUE], 99)]
    )
    assert run_coroutine(other_producer.receive_results()) == []
    assert run_coroutine(producer.receive_results()) == [JobResult("a")]
    run_coroutine(other_producer.aclose())
