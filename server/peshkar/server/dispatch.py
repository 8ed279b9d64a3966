"""Submit jobs to the broker, and resolve each one with its result or an error."""

import asyncio
import secrets
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

from peshkar.errors import BusyError, UnavailableError
from peshkar.queue.broker import JobProducer
from peshkar.queue.messages import JobQueue, JobResult, ModelInfo, Priority
from peshkar.server import metrics
from peshkar.server.worker_registry import GRACE_SECONDS, WorkerRegistry

RENEW_INTERVAL_SECONDS = 1.0


@dataclass(eq=False, slots=True)
class PendingJob:
    """A job that is waiting for its result. Its ID is random."""

    model: ModelInfo
    priority: Priority
    payload: bytes
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    future: asyncio.Future[JobResult | Exception] = field(default_factory=asyncio.Future)
    created_at: float = field(default_factory=time.monotonic)
    is_submitted: bool = False
    missing_since: float | None = None

    @property
    def queue(self) -> JobQueue:
        return JobQueue(self.model.version, self.priority)

    async def get_result(self) -> JobResult:
        if isinstance(outcome := await self.future, Exception):
            raise outcome
        return outcome


class Dispatcher:
    """Tracks the jobs of all calls. Run `collect_results` and `renew_jobs` as background tasks."""

    def __init__(self, producer: JobProducer, registry: WorkerRegistry) -> None:
        self._producer, self._registry = producer, registry
        self._pending_jobs: dict[str, PendingJob] = {}

    async def submit_job(self, job: PendingJob, max_depth: int | None) -> None:
        """Submit `job`. Only the first job of a call has a `max_depth`, and can be rejected.

        If the broker fails to accept a later job, `renew_jobs` resubmits it.
        """
        self._pending_jobs[job.id] = job
        try:
            await self._producer.submit_job(job.id, job.queue, job.payload, max_depth)
        except UnavailableError, BusyError:
            if max_depth is not None:
                raise
        job.is_submitted = True

    async def cancel_jobs(self, jobs: Collection[PendingJob]) -> None:
        """Delete `jobs` from the broker. If it is unreachable, they expire for lack of renewal."""
        if job_ids := [job.id for job in jobs if self._pending_jobs.pop(job.id, None)]:
            with suppress(UnavailableError, BusyError):
                await asyncio.shield(self._producer.cancel_jobs(job_ids))

    async def cancel_all_jobs(self) -> None:
        await self.cancel_jobs(list(self._pending_jobs.values()))

    async def collect_results(self) -> None:
        """Receive the results of all calls on one connection, and resolve their jobs."""
        while True:
            try:
                results = await self._producer.receive_results()
            except UnavailableError, BusyError:
                await asyncio.sleep(0.1)
                continue
            for result in results:
                if job := self._pending_jobs.pop(result.job_id, None):
                    _resolve_future(job, result)
                    metrics.observe_result(result, time.monotonic() - job.created_at)

    async def renew_jobs(self) -> None:
        """Every RENEW_INTERVAL_SECONDS, renew pending jobs and resubmit those the broker has lost.

        Fail a job whose model version has been replaced, or has had no worker for GRACE_SECONDS.
        """
        while True:
            await asyncio.sleep(RENEW_INTERVAL_SECONDS)
            jobs = [
                job
                for job in self._pending_jobs.values()
                if job.is_submitted and not job.future.done()
            ]
            for job in jobs:
                if error := self._registry.get_model_error(job.model):
                    _resolve_future(job, error)
            with suppress(UnavailableError, BusyError):
                missing_ids = set(await self._producer.renew_jobs([job.id for job in jobs]))
                for job in jobs:
                    await self._resubmit_if_lost(job, is_missing=job.id in missing_ids)

    async def _resubmit_if_lost(self, job: PendingJob, *, is_missing: bool) -> None:
        # A job that has just completed is also missing, so allow one interval for its result.
        if not is_missing or job.missing_since is None:
            job.missing_since = time.monotonic() if is_missing else None
        elif job.id in self._pending_jobs:
            try:
                await self._producer.submit_job(job.id, job.queue, job.payload, None)
            except BusyError as error:
                if time.monotonic() - job.missing_since > GRACE_SECONDS:
                    _resolve_future(job, error)
                return
            job.missing_since = None
            metrics.REDELIVERIES.labels("lost").inc()
            if job.id not in self._pending_jobs:  # Its call ended during the resubmission.
                await self._producer.cancel_jobs([job.id])


def _resolve_future(job: PendingJob, outcome: JobResult | Exception) -> None:
    if not job.future.done():
        job.future.set_result(outcome)
