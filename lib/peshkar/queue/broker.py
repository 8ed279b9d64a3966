"""The producer and consumer interfaces of a job broker.

Every method raises UnavailableError while the broker is unreachable.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from peshkar.queue.messages import JobQueue, JobResult, WorkerInfo

# The timeout of a blocking read.
POLL_SECONDS = 0.5


class WorkerState(Enum):
    """A DRAINING worker still claims jobs, but no call selects its model version by default."""

    READY = auto()
    DRAINING = auto()
    STOPPED = auto()


@dataclass(frozen=True, slots=True)
class BrokerStatus:
    """The live workers and the unfinished jobs of all queues.

    `workers` are in the state READY. `model_names` include those of recently stopped workers.
    `pinned_versions` are the model versions for which a gateway may submit more jobs.
    """

    workers: tuple[WorkerInfo, ...] = ()
    draining_workers: tuple[WorkerInfo, ...] = ()
    other_key_worker_count: int = 0
    model_names: frozenset[str] = frozenset()
    pinned_versions: frozenset[str] = frozenset()
    queue_depth: int = 0
    oldest_job_age_seconds: float = 0.0


@dataclass(frozen=True, slots=True)
class Delivery:
    """A claimed job. `attempt_count` includes this attempt; `entry_id` is its Redis stream ID."""

    job_id: str
    queue: JobQueue
    payload: bytes
    attempt_count: int = 1
    entry_id: bytes = b""


class JobProducer(Protocol):
    """The broker operations of a gateway."""

    async def submit_job(
        self, job_id: str, queue: JobQueue, payload: bytes, max_depth: int | None
    ) -> None:
        """Enqueue a job idempotently. Raise BusyError if `queue` already has `max_depth` jobs."""

    async def receive_results(self) -> list[JobResult]:
        """Wait for results of this producer's jobs. A result can be lost or delivered twice."""

    async def renew_jobs(self, job_ids: Sequence[str]) -> list[str]:
        """Reset the expiry of the jobs, and return the IDs that the broker no longer has."""

    async def cancel_jobs(self, job_ids: Collection[str]) -> None:
        """Delete the jobs and their payloads, so that no worker can claim them."""

    async def get_status(self) -> BrokerStatus: ...

    async def pin_versions(self, model_versions: Collection[str]) -> None:
        """Replace this producer's pinned model versions. They expire after a few seconds."""


class JobConsumer(Protocol):
    """The broker operations of a worker."""

    def claim_jobs(self, queues: Sequence[JobQueue], max_bytes: int) -> list[Delivery]:
        """Claim jobs from the first non-empty queue: up to `max_bytes`, but at least one job.

        A job whose lease has expired has priority. It is returned alone, because it may have
        crashed its previous worker. Only one thread of a process may call this at a time.
        """

    def acknowledge_jobs(self, completed_jobs: Sequence[tuple[Delivery, JobResult]]) -> None:
        """Atomically publish each result, and acknowledge and delete its job."""

    def send_heartbeat(
        self, worker: WorkerInfo, leased_jobs: Collection[Delivery], state: WorkerState
    ) -> None:
        """Publish the `state` of `worker`, and renew its leases."""

    def read_registry(self) -> BrokerStatus:
        """Return the workers and the pinned versions, without the load."""
