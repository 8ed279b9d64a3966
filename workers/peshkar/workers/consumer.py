"""The consumer loop: claim a batch, process it and publish its results, while renewing leases."""

import logging
import math
import socket
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from queue import Empty, SimpleQueue
from threading import Event, Lock

from tenacity import Retrying, retry_if_exception_type, wait_exponential

from peshkar.annotations.predictions import Passage
from peshkar.errors import BusyError, PeshkarError, UnavailableError
from peshkar.processes.logs import OutageLogger, log_event
from peshkar.queue.broker import Delivery, JobConsumer, WorkerState
from peshkar.queue.messages import JobQueue, ModelInfo, Priority, WorkerInfo
from peshkar.workers.batch import process_batch
from peshkar.workers.engines import InferenceEngine

# About one chunk. A larger batch has no higher throughput, and delays short jobs for longer.
MAX_BATCH_BYTES = 32_000
HEARTBEAT_INTERVAL_SECONDS = 1.0
DRAIN_POLL_SECONDS = 0.2
BATCH_TIMEOUT_SECONDS = 600.0
# A worker exits when its engine has been unavailable for this long. That clears GPU faults that
# persist for the life of a process, and counts an attempt against a job that causes the outage.
OUTAGE_TIMEOUT_SECONDS = 120.0
ENGINE_BACKOFF = wait_exponential(multiplier=0.1, max=2.0)
WARM_UP_PASSAGE = Passage(
    "The appeal under Section 96 of the Code of Civil Procedure is allowed. " * 40
)


class WorkerHungError(PeshkarError):
    """A batch is making no progress, and the worker process must be restarted."""


@dataclass
class WorkerSlot:
    """The state of one consumer thread."""

    leased_jobs: Sequence[Delivery] = ()
    attempt_started_at: float = 0.0
    outage_started_at: float | None = None


@dataclass
class QueueScheduler:
    """`queues` is in order of least recently served."""

    queues: list[JobQueue]

    def rank_queues(self) -> list[JobQueue]:
        """Order the queues round-robin, with SHORT queues first unless one was served last."""
        *other_queues, last_queue = self.queues
        was_short = last_queue.priority is Priority.SHORT
        other_queues.sort(key=lambda queue: (queue.priority is Priority.SHORT) == was_short)
        return [*other_queues, last_queue]

    def mark_served(self, queue: JobQueue) -> None:
        self.queues.remove(queue)
        self.queues.append(queue)


class Worker:
    """Runs one consumer thread per slot, and sends heartbeats from the calling thread.

    Only one idle slot at a time waits for jobs, so a worker has one blocking read for any number
    of slots. If `compute_thread_count` is below `slot_count`, the slots only claim batches, and
    that many threads process them: more would compete for the GIL and the processor's caches.
    """

    def __init__(
        self,
        name: str,
        consumer: JobConsumer,
        engines: Sequence[InferenceEngine],
        slot_count: int,
        drain_seconds: float = 0.0,
        compute_thread_count: int | None = None,
    ) -> None:
        self._consumer, self._stop_event = consumer, Event()
        self._engines = {engine.bundle.version: engine for engine in engines}
        models = tuple(
            ModelInfo(bundle.name, bundle.version, tuple(sorted(bundle.tasks)))
            for bundle in (engine.bundle for engine in engines)
        )
        self._info = WorkerInfo(name, socket.gethostname(), slot_count, models)
        queues = [JobQueue(version, priority) for priority in Priority for version in self._engines]
        self._scheduler, self._claim_lock = QueueScheduler(queues), Lock()
        self._slots = [WorkerSlot() for _ in range(slot_count)]
        self._compute_executor = (
            ThreadPoolExecutor(compute_thread_count)
            if compute_thread_count and compute_thread_count < slot_count
            else None
        )
        self._drain_seconds, self._stop_requested_at = drain_seconds, math.inf
        self._is_version_pinned = False
        # Unlike an Event, a SimpleQueue is safe to use from a signal handler.
        self._wakeups: SimpleQueue[object] = SimpleQueue()
        self._broker_outage, self._engine_outage = OutageLogger("Redis"), OutageLogger("the model")

    def run_until_stopped(self) -> None:
        """Warm up, then process jobs until `request_stop`. Batches in flight are completed.

        The last worker with a model version first serves the open calls that are pinned to that
        version, for up to `drain_seconds`.
        """
        with suppress(UnavailableError):
            for engine in self._engines.values():
                self._retry_inference(self._slots[0], partial(engine.annotate, [WARM_UP_PASSAGE]))
        if self._is_stopping:
            return
        log_event("worker ready", models={model.name: model.version for model in self._info.models})
        executor = ThreadPoolExecutor(len(self._slots))
        try:
            futures = [executor.submit(self._consume_jobs, slot) for slot in self._slots]
            self._supervise_slots(futures)
        finally:
            self._stop_event.set()
            executor.shutdown(wait=False)
        self._send_heartbeat(WorkerState.STOPPED)

    def request_stop(self) -> None:
        self._stop_requested_at = min(self._stop_requested_at, time.monotonic())
        self._wakeups.put(None)

    @property
    def _is_stopping(self) -> bool:
        return self._stop_requested_at < math.inf

    def _supervise_slots(self, futures: list[Future[None]]) -> None:
        """Send heartbeats until all `futures` are done, and raise the exception of any of them."""
        for future in futures:
            future.add_done_callback(self._wakeups.put)
        while futures:
            is_stopping = self._is_stopping
            self._send_heartbeat(WorkerState.DRAINING if is_stopping else WorkerState.READY)
            if is_stopping and not self._stop_event.is_set() and self._is_drained():
                self._stop_event.set()
            self._wait_for_wakeups(
                DRAIN_POLL_SECONDS if is_stopping else HEARTBEAT_INTERVAL_SECONDS
            )
            for future in [future for future in futures if future.done()]:
                futures.remove(future)
                future.result()

    def _wait_for_wakeups(self, timeout_seconds: float) -> None:
        with suppress(Empty):
            self._wakeups.get(timeout=timeout_seconds)
            while True:
                self._wakeups.get_nowait()

    def _is_drained(self) -> bool:
        """Return whether no gateway depends on this worker, or `drain_seconds` have passed."""
        # While the broker is unreachable, the previous answer applies.
        with suppress(UnavailableError, BusyError):
            status = self._consumer.read_registry()
            ready_versions = {model.version for worker in status.workers for model in worker.models}
            self._is_version_pinned = bool(
                self._engines.keys() & status.pinned_versions - ready_versions
            )
        elapsed_seconds = time.monotonic() - self._stop_requested_at
        return not self._is_version_pinned or elapsed_seconds >= self._drain_seconds

    def _send_heartbeat(self, state: WorkerState) -> None:
        """Renew the registration and the leases, or raise WorkerHungError after a timeout."""
        now = time.monotonic()
        for slot in self._slots:
            if slot.leased_jobs and now - slot.attempt_started_at > BATCH_TIMEOUT_SECONDS:
                raise WorkerHungError(
                    f"a batch has not finished in {BATCH_TIMEOUT_SECONDS:.0f} seconds"
                )
            if now - (slot.outage_started_at or now) > OUTAGE_TIMEOUT_SECONDS:
                raise WorkerHungError(
                    f"the model has been unavailable for {OUTAGE_TIMEOUT_SECONDS:.0f} seconds"
                )
        leased_jobs = [*slot.leased_jobs for slot in self._slots]
        try:
            self._consumer.send_heartbeat(self._info, leased_jobs, state)
        except (UnavailableError, BusyError) as error:
            self._broker_outage.record_failure(error)
        else:
            self._broker_outage.record_success()

    def _consume_jobs(self, slot: WorkerSlot) -> None:
        while not self._stop_event.is_set():
            try:
                deliveries = self._claim_jobs()
                slot.attempt_started_at, slot.leased_jobs = time.monotonic(), deliveries
                for queue, batch in groupby(deliveries, lambda delivery: delivery.queue):
                    self._run_batch(slot, list(batch), self._engines[queue.model_version])
            except UnavailableError, BusyError:
                pass  # The leased jobs will be reclaimed, or resubmitted if Redis has lost them.
            finally:
                slot.leased_jobs = ()

    def _claim_jobs(self) -> list[Delivery]:
        with self._claim_lock:
            if self._stop_event.is_set():
                return []
            try:
                deliveries = self._consumer.claim_jobs(
                    self._scheduler.rank_queues(), MAX_BATCH_BYTES
                )
            except UnavailableError, BusyError:
                self._stop_event.wait(0.2)
                return []
            for delivery in deliveries:
                self._scheduler.mark_served(delivery.queue)
            return deliveries

    def _run_batch(self, slot: WorkerSlot, batch: list[Delivery], engine: InferenceEngine) -> None:
        if (attempt_count := batch[0].attempt_count) > 1:
            log_event("job reclaimed", logging.WARNING, job=batch[0].job_id, attempt=attempt_count)
        results = self._retry_inference(slot, partial(process_batch, batch, engine.annotate))
        self._consumer.acknowledge_jobs(list(zip(batch, results, strict=True)))

    def _retry_inference[T](self, slot: WorkerSlot, run_inference: Callable[[], T]) -> T:
        """Call `run_inference`, retrying on UnavailableError with ENGINE_BACKOFF.

        The jobs in `slot` stay leased. Raise UnavailableError if the worker stops during a backoff.
        """

        def run_attempt() -> T:
            slot.attempt_started_at = time.monotonic()
            try:
                return run_inference()
            except UnavailableError as error:
                self._engine_outage.record_failure(error)
                slot.outage_started_at = slot.outage_started_at or slot.attempt_started_at
                raise

        def sleep_unless_stopped(backoff_seconds: float) -> None:
            if self._stop_event.wait(backoff_seconds) or (
                self._is_stopping and not slot.leased_jobs
            ):
                raise UnavailableError(f"worker {self._info.id} stopped during a model outage")

        def schedule_attempt() -> T:
            if not self._compute_executor:
                return run_attempt()
            slot.attempt_started_at = math.inf  # The batch timeout excludes the wait for a thread.
            return self._compute_executor.submit(run_attempt).result()

        result = Retrying(
            sleep_unless_stopped,
            wait=ENGINE_BACKOFF,
            retry=retry_if_exception_type(UnavailableError),
        )(schedule_attempt)
        slot.outage_started_at = None
        self._engine_outage.record_success()
        return result
