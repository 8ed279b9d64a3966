"""The driver's loop: plan the scanned inputs, submit chunks, and commit their parts."""

import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from threading import Event
from typing import Any

from peshkar.batch.chunking import MAX_CHUNK_SECONDS, ChunkSizer
from peshkar.batch.planner import TaskPlanner
from peshkar.batch.pools import WorkerPool
from peshkar.batch.scan_queue import ScanQueue
from peshkar.batch.summary import BatchSummary
from peshkar.batch.transaction import Transaction
from peshkar.batch.worker import POLL_INTERVAL_SECONDS, AnnotationTask, ChunkResult

# Each slot has a chunk that runs and a chunk that waits.
CHUNKS_PER_SLOT = 2
MIN_COMMIT_INTERVAL_SECONDS = 1.0
STOP_TIMEOUT_SECONDS = 2.0

type ProgressCallback = Callable[[BatchSummary], object]


class BatchRunner:
    def __init__(
        self,
        pool: WorkerPool,
        planner: TaskPlanner,
        transaction: Transaction,
        summary: BatchSummary,
        *,
        model_version: str,
        stop_event: Event,
        report_progress: ProgressCallback,
    ) -> None:
        self._pool, self._planner, self._transaction = pool, planner, transaction
        self._summary, self._model_version = summary, model_version
        self._stop_event, self._report_progress = stop_event, report_progress
        self._sizer = ChunkSizer(pool.get_min_chunk_size())
        self._chunks: dict[Future[ChunkResult], list[AnnotationTask]] = {}
        self._started_at = self._committed_at = time.monotonic()

    def process_tasks(self, scans: ScanQueue) -> None:
        """Run until `scans` and the planner's tasks are exhausted, or until the stop event.

        The finished chunks are committed before this returns, or raises a worker's error.
        """
        while self._chunks or self._planner.tasks or not scans.is_exhausted():
            if self._stop_event.is_set():
                self._pool.stop_tasks()
                wait(self._chunks, STOP_TIMEOUT_SECONDS)
                self._collect_chunks()
                break
            self._wait_for_futures(scans)
            self._collect_chunks()
            self._plan_pages(scans)
            self._submit_chunks(scans)
            self._commit_if_due()
            self._report_progress(self._summary)
        self._transaction.commit()

    def _needs_tasks(self) -> bool:
        return len(self._planner.tasks) < self._sizer.get_task_limit() * self._pool.get_slot_count()

    def _wait_for_futures(self, scans: ScanQueue) -> None:
        futures: list[Future[Any]] = [*self._chunks]
        if self._needs_tasks() and not scans.is_exhausted():
            futures.append(scans.get_next_future())
        wait(futures, POLL_INTERVAL_SECONDS, FIRST_COMPLETED)

    def _plan_pages(self, scans: ScanQueue) -> None:
        deadline = time.monotonic() + POLL_INTERVAL_SECONDS
        while self._needs_tasks() and time.monotonic() < deadline:
            try:
                page = scans.take_page()
            except Exception:
                self._transaction.commit()
                raise
            if not page:
                return
            self._planner.plan_page(page)

    def _submit_chunks(self, scans: ScanQueue) -> None:
        elapsed_seconds = time.monotonic() - self._started_at
        remaining_seconds = self._summary.estimate_remaining_seconds(elapsed_seconds)
        self._sizer.update_target(elapsed_seconds, remaining_seconds or 0)
        tasks, slot_count = self._planner.tasks, self._pool.get_slot_count()
        while tasks and len(self._chunks) < CHUNKS_PER_SLOT * slot_count:
            can_grow = len(tasks) < self._sizer.get_task_limit() and not scans.is_exhausted()
            if can_grow and len(self._chunks) >= slot_count:
                return
            chunk = self._sizer.take_chunk(tasks)
            self._chunks[self._pool.submit_chunk(chunk, self._model_version)] = chunk

    def _collect_chunks(self) -> None:
        errors: list[BaseException] = []
        for future in [future for future in self._chunks if future.done()]:
            tasks = self._chunks.pop(future)
            try:
                result = future.result()
            except Exception as error:
                errors.append(error)
                continue
            self._transaction.add_incoming_files(result.file_names)
            for outcome in result.outcomes:
                self._planner.record_outcome(outcome, result.part)
            self._sizer.record_chunk(tasks, result.elapsed_seconds)
            errors += [result.error] if result.error else []
            if len(result.outcomes) < len(tasks) and not result.error:
                # The worker was shutting down.
                finished_ids = {outcome.id for outcome in result.outcomes}
                self._planner.tasks += (task for task in tasks if task.input.id not in finished_ids)
        if errors and not self._stop_event.is_set():
            self._transaction.commit()
            raise errors[0]

    def _commit_if_due(self) -> None:
        """The interval grows, so a crash loses little work and a long run creates few files."""
        now = time.monotonic()
        interval_seconds = min((now - self._started_at) / 20, MAX_CHUNK_SECONDS)
        if now - self._committed_at > max(interval_seconds, MIN_COMMIT_INTERVAL_SECONDS):
            self._transaction.commit()
            self._committed_at = time.monotonic()
