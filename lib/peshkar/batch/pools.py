"""The interface between the driver and its workers, and the pool that runs in this process."""

import math
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import Protocol

from peshkar.annotations.protocol import AnnotatorProtocol
from peshkar.batch.items import InputFile
from peshkar.batch.scanning import ScanPage
from peshkar.batch.worker import AnnotationTask, BatchWorker, BatchWorkerSettings, ChunkResult

# Several chunks share the worker's threads, so one slow document does not leave them idle.
MAX_LOCAL_CHUNKS, LOCAL_SCAN_THREADS = 4, 2


class WorkerPool(Protocol):
    """Calls the methods of a `BatchWorker` asynchronously."""

    def get_slot_count(self) -> int:
        """Return the number of chunks that can run at the same time now."""

    def get_min_chunk_size(self) -> int:
        """Return the number of tasks that a chunk needs to keep its slot busy."""

    def submit_version_query(self) -> Future[str]: ...

    def submit_scan(self, files: Sequence[InputFile], start: int) -> Future[list[ScanPage]]: ...

    def submit_chunk(
        self, tasks: Sequence[AnnotationTask], model_version: str
    ) -> Future[ChunkResult]: ...

    def stop_tasks(self) -> None:
        """Ask the running chunks to return the outcomes that they have."""


class LocalPool:
    """A `WorkerPool` with one worker, in threads of this process."""

    def __init__(self, settings: BatchWorkerSettings, annotator: AnnotatorProtocol) -> None:
        self._stop_event, self._job_count = Event(), settings.job_count
        self._worker = BatchWorker(settings, annotator, self._stop_event)
        self._scan_executor = ThreadPoolExecutor(LOCAL_SCAN_THREADS)
        self._chunk_executor = ThreadPoolExecutor(self.get_slot_count())

    def get_slot_count(self) -> int:
        return min(self._job_count, MAX_LOCAL_CHUNKS)

    def get_min_chunk_size(self) -> int:
        return math.ceil(self._job_count / 2)

    def submit_version_query(self) -> Future[str]:
        return self._scan_executor.submit(self._worker.annotator.get_model_version)

    def submit_scan(self, files: Sequence[InputFile], start: int) -> Future[list[ScanPage]]:
        return self._scan_executor.submit(self._worker.scan_files, files, start)

    def submit_chunk(
        self, tasks: Sequence[AnnotationTask], model_version: str
    ) -> Future[ChunkResult]:
        return self._chunk_executor.submit(self._worker.annotate_chunk, tasks, model_version)

    def stop_tasks(self) -> None:
        self._stop_event.set()

    def close(self) -> None:
        self.stop_tasks()
        for executor in (self._scan_executor, self._chunk_executor):
            executor.shutdown(wait=False, cancel_futures=True)
        self._worker.close()
