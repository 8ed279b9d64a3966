"""The in-memory broker, for a gateway and workers in one process on a machine without Redis."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from threading import Condition

from peshkar.errors import BusyError
from peshkar.queue.broker import POLL_SECONDS, BrokerStatus, Delivery, WorkerState
from peshkar.queue.messages import JobQueue, JobResult, WorkerInfo


class InMemoryBroker:
    """A JobProducer and JobConsumer. Create it on the gateway's event loop.

    Workers call the JobConsumer methods from their own threads.
    """

    def __init__(self) -> None:
        self._loop, self._condition = asyncio.get_running_loop(), Condition()
        self._results: asyncio.Queue[list[JobResult]] = asyncio.Queue()
        self._queued_payloads: defaultdict[JobQueue, dict[str, bytes]] = defaultdict(dict)
        # The queue and the submission time of each queued or claimed job.
        self._unfinished_jobs: dict[str, tuple[JobQueue, float]] = {}
        self._workers: dict[str, WorkerInfo] = {}

    async def submit_job(
        self, job_id: str, queue: JobQueue, payload: bytes, max_depth: int | None
    ) -> None:
        with self._condition:
            if job_id in self._unfinished_jobs:
                return
            if max_depth is not None and len(self._queued_payloads[queue]) >= max_depth:
                raise BusyError(
                    f"the queue is at its limit of {max_depth:,} jobs (--max-queue-depth)"
                )
            self._queued_payloads[queue][job_id] = payload
            self._unfinished_jobs[job_id] = queue, time.monotonic()
            self._condition.notify()

    async def receive_results(self) -> list[JobResult]:
        return await self._results.get()

    async def renew_jobs(self, job_ids: Sequence[str]) -> list[str]:
        return []

    async def cancel_jobs(self, job_ids: Collection[str]) -> None:
        self._delete_jobs(job_ids)

    async def get_status(self) -> BrokerStatus:
        with self._condition:
            now, jobs = time.monotonic(), self._unfinished_jobs.values()
            oldest_age = max((now - submitted_at for _, submitted_at in jobs), default=0.0)
            return BrokerStatus(
                tuple(self._workers.values()),
                queue_depth=len(jobs),
                oldest_job_age_seconds=oldest_age,
            )

    async def pin_versions(self, model_versions: Collection[str]) -> None:
        """Do nothing: the workers stop only after their gateway has drained."""

    def claim_jobs(self, queues: Sequence[JobQueue], max_bytes: int) -> list[Delivery]:
        deliveries: list[Delivery] = []
        remaining_bytes = max_bytes
        with self._condition:
            if queue := self._condition.wait_for(
                lambda: next((queue for queue in queues if self._queued_payloads[queue]), None),
                POLL_SECONDS,
            ):
                for job_id, payload in self._queued_payloads[queue].items():
                    if (remaining_bytes := remaining_bytes - len(payload)) < 0 and deliveries:
                        break
                    deliveries.append(Delivery(job_id, queue, payload))
            for delivery in deliveries:
                del self._queued_payloads[delivery.queue][delivery.job_id]
        return deliveries

    def acknowledge_jobs(self, completed_jobs: Sequence[tuple[Delivery, JobResult]]) -> None:
        self._delete_jobs([delivery.job_id for delivery, _ in completed_jobs])
        self._loop.call_soon_threadsafe(
            self._results.put_nowait, [result for _, result in completed_jobs]
        )

    def send_heartbeat(
        self, worker: WorkerInfo, leased_jobs: Collection[Delivery], state: WorkerState
    ) -> None:
        with self._condition:
            self._workers.pop(worker.id, None)
            if state is WorkerState.READY:
                self._workers[worker.id] = worker

    def read_registry(self) -> BrokerStatus:
        with self._condition:
            return BrokerStatus(tuple(self._workers.values()))

    def _delete_jobs(self, job_ids: Collection[str]) -> None:
        with self._condition:
            for job_id in job_ids:
                if job := self._unfinished_jobs.pop(job_id, None):
                    self._queued_payloads[job[0]].pop(job_id, None)
