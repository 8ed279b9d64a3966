"""The Redis Streams broker. It uses one consumer group and one Lua script per state transition.

All keys share one hash tag, and therefore one slot of a cluster:

    jobs:KEY:VERSION:PRIORITY   a stream of the job keys of one queue; KEY identifies the queue key
    job:ID                      a hash with a job's payload, expiring unless its gateway renews it
    replies:GATEWAY             a list of results, which also expires
    registry                    a sorted set of registry entries, scored by expiry time

Payloads and results are encrypted.
"""

import asyncio
import secrets
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from threading import Semaphore
from typing import Any

from msgspec import msgpack

from peshkar.errors import BusyError
from peshkar.queue.address import RedisAddress
from peshkar.queue.broker import POLL_SECONDS, BrokerStatus, Delivery, WorkerState
from peshkar.queue.connection import AsyncRedisConnection, RedisConnection, translate_errors
from peshkar.queue.encryption import PayloadCipher
from peshkar.queue.messages import PROTOCOL, JobQueue, JobResult, Priority, WorkerInfo
from peshkar.queue.registry import (
    ENTRY_DECODER,
    ModelEntry,
    PinEntry,
    RegistryEntry,
    WorkerEntry,
    summarise_entries,
)

KEY_PREFIX = f"{{peshkar{PROTOCOL}}}:"
REGISTRY_KEY, JOB_KEY_PREFIX = f"{KEY_PREFIX}registry", f"{KEY_PREFIX}job:"
# After a gateway crashes, a job's payload and then its result each expire within this time.
TEXT_LIFETIME_MS = 30_000
# Another worker can claim a job whose lease has not been renewed for this time.
LEASE_MS = 8_000
ENTRY_LIFETIME_MS, MODEL_NAME_LIFETIME_MS = 5_000, 86_400_000
# Jobs use at most this many of the 100 connections in a process's pool. The others are therefore
# always free for heartbeats, renewals and the one blocking read.
MAX_JOB_CONNECTIONS = 32
CONNECTION_WAIT_SECONDS = 20
RESULT_CONTEXT = "result"


class RedisJobProducer:
    """A JobProducer with its own reply list."""

    def __init__(self, address: RedisAddress, key: bytes) -> None:
        self._connection, self._cipher = AsyncRedisConnection(address), PayloadCipher(key)
        self._job_semaphore = asyncio.Semaphore(MAX_JOB_CONNECTIONS)
        self._gateway_id = secrets.token_hex(16)
        self._reply_key = f"{KEY_PREFIX}replies:{self._gateway_id}"
        self._pinned_versions: set[str] = set()

    async def submit_job(
        self, job_id: str, queue: JobQueue, payload: bytes, max_depth: int | None
    ) -> None:
        keys = [JOB_KEY_PREFIX + job_id, _get_stream_key(self._cipher.key_id, queue)]
        ciphertext, depth = self._cipher.encrypt(payload, job_id), max_depth or -1
        values = ciphertext, self._reply_key, depth, TEXT_LIFETIME_MS
        if not await self._run_job_script("submit_job", keys, values):
            raise BusyError(f"the queue is at its limit of {max_depth:,} jobs (--max-queue-depth)")

    async def receive_results(self) -> list[JobResult]:
        with translate_errors():
            reply = await self._connection.client.blmpop(
                POLL_SECONDS, 1, self._reply_key, direction="LEFT", count=64
            )
        # The job of a corrupt result is missing from Redis, so its gateway resubmits it.
        return [
            msgpack.decode(plaintext, type=JobResult)
            for message in (reply[1] if reply else ())
            if (plaintext := self._cipher.decrypt(message, RESULT_CONTEXT))
        ]

    async def renew_jobs(self, job_ids: Sequence[str]) -> list[str]:
        if not job_ids:
            return []
        keys = [JOB_KEY_PREFIX + job_id for job_id in job_ids]
        indices = await self._connection.run_script("renew_jobs", keys, [TEXT_LIFETIME_MS])
        return [job_ids[index - 1] for index in indices]

    async def cancel_jobs(self, job_ids: Collection[str]) -> None:
        keys = [JOB_KEY_PREFIX + job_id for job_id in job_ids]
        await self._run_job_script("acknowledge_jobs", keys, [TEXT_LIFETIME_MS])

    async def get_status(self) -> BrokerStatus:
        return await read_status(self._connection, self._cipher.key_id)

    async def pin_versions(self, model_versions: Collection[str]) -> None:
        lifetimes: dict[RegistryEntry, int] = {
            PinEntry(self._cipher.key_id, self._gateway_id, version): (
                ENTRY_LIFETIME_MS if version in model_versions else 0
            )
            for version in self._pinned_versions.union(model_versions)
        }
        self._pinned_versions = set(model_versions)
        await self._connection.run_script(
            "update_registry", [REGISTRY_KEY], _encode_lifetimes(lifetimes)
        )

    async def aclose(self) -> None:
        await self._connection.aclose()

    async def _run_job_script(self, name: str, keys: list[str], values: Sequence[object]) -> Any:
        with translate_errors():
            async with asyncio.timeout(CONNECTION_WAIT_SECONDS), self._job_semaphore:
                return await self._connection.run_script(name, keys, values)


class RedisJobConsumer:
    """A JobConsumer. `consumer_name` must be unique within the consumer group."""

    def __init__(self, address: RedisAddress, key: bytes, consumer_name: str) -> None:
        self._connection, self._cipher = RedisConnection(address), PayloadCipher(key)
        self._job_semaphore, self._consumer_name = Semaphore(MAX_JOB_CONNECTIONS), consumer_name

    def claim_jobs(self, queues: Sequence[JobQueue], max_bytes: int) -> list[Delivery]:
        return self._run_claim_script(queues, max_bytes) or self._wait_for_jobs(queues)

    def acknowledge_jobs(self, completed_jobs: Sequence[tuple[Delivery, JobResult]]) -> None:
        keys = [JOB_KEY_PREFIX + delivery.job_id for delivery, _ in completed_jobs]
        messages = [
            self._cipher.encrypt(msgpack.encode(result), RESULT_CONTEXT)
            for _, result in completed_jobs
        ]
        with self._job_semaphore:
            self._connection.run_script("acknowledge_jobs", keys, [TEXT_LIFETIME_MS, *messages])

    def send_heartbeat(
        self, worker: WorkerInfo, leased_jobs: Collection[Delivery], state: WorkerState
    ) -> None:
        key_id = self._cipher.key_id
        lifetimes: dict[RegistryEntry, int] = {
            WorkerEntry(key_id, worker, False): ENTRY_LIFETIME_MS * (state is WorkerState.READY),
            WorkerEntry(key_id, worker, True): ENTRY_LIFETIME_MS * (state is WorkerState.DRAINING),
            **{ModelEntry(model.name): MODEL_NAME_LIFETIME_MS for model in worker.models},
        }
        leases = [*(_get_stream_key(key_id, job.queue), job.entry_id) for job in leased_jobs]
        self._connection.run_script(
            "renew_leases", _list_stream_keys(key_id, worker), [self._consumer_name, *leases]
        )
        self._connection.run_script("update_registry", [REGISTRY_KEY], _encode_lifetimes(lifetimes))

    def read_registry(self) -> BrokerStatus:
        encoded_entries = self._connection.run_script("read_registry", [REGISTRY_KEY])
        return summarise_entries(map(ENTRY_DECODER.decode, encoded_entries), self._cipher.key_id)

    def _wait_for_jobs(self, queues: Sequence[JobQueue]) -> list[Delivery]:
        """Block in XREADGROUP for up to POLL_SECONDS, which a Lua script cannot do."""
        key_id = self._cipher.key_id
        queues_by_key = {_get_stream_key(key_id, queue).encode(): queue for queue in queues}
        with translate_errors():
            reply = self._connection.client.xreadgroup(
                "workers",
                self._consumer_name,
                dict.fromkeys(queues_by_key, ">"),
                count=1,
                block=int(POLL_SECONDS * 1000),
            )
        return [
            *self._run_claim_script([queues_by_key[stream_key]], 0, entry_id, fields[b"job"])
            for stream_key, ((entry_id, fields),) in reply or ()
        ]

    def _run_claim_script(
        self, queues: Sequence[JobQueue], max_bytes: int, *delivered_entry: bytes
    ) -> list[Delivery]:
        """Claim jobs, or load only `delivered_entry`: an entry ID and a job key from XREADGROUP."""
        rows = self._connection.run_script(
            "claim_jobs",
            [_get_stream_key(self._cipher.key_id, queue) for queue in queues],
            [self._consumer_name, max_bytes, LEASE_MS, *delivered_entry],
        )
        return [
            Delivery(
                job_id=(job_id := job_key.decode().removeprefix(JOB_KEY_PREFIX)),
                queue=queues[stream_index - 1],
                # An empty payload fails to decode, which fails only its own job.
                payload=self._cipher.decrypt(message, job_id) or b"",
                attempt_count=attempt_count,
                entry_id=entry_id,
            )
            for stream_index, entry_id, job_key, attempt_count, message in rows
        ]


async def read_status(connection: AsyncRedisConnection, key_id: str | None = None) -> BrokerStatus:
    """Read the registry, and the load of its workers' queues. This needs no queue key."""
    encoded_entries = await connection.run_script("read_registry", [REGISTRY_KEY])
    entries = [ENTRY_DECODER.decode(entry) for entry in encoded_entries]
    stream_keys = {
        *_list_stream_keys(entry.key_id, entry.worker)
        for entry in entries
        if isinstance(entry, WorkerEntry)
    }
    status = summarise_entries(entries, key_id)
    if not stream_keys:
        return status
    queue_depth, oldest_age_ms = await connection.run_script("measure_queues", [*stream_keys])
    return replace(status, queue_depth=queue_depth, oldest_job_age_seconds=oldest_age_ms / 1000)


def _get_stream_key(key_id: str, queue: JobQueue) -> str:
    return f"{KEY_PREFIX}jobs:{key_id}:{queue.model_version}:{queue.priority}"


def _list_stream_keys(key_id: str, worker: WorkerInfo) -> list[str]:
    return [
        _get_stream_key(key_id, JobQueue(model.version, priority))
        for model in worker.models
        for priority in Priority
    ]


def _encode_lifetimes(lifetimes_ms: Mapping[RegistryEntry, int]) -> list[object]:
    return [*(msgpack.encode(entry), lifetime_ms) for entry, lifetime_ms in lifetimes_ms.items()]
