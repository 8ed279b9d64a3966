"""Group tasks into chunks. A chunk is one call to a worker, and becomes one part."""

from collections import deque
from collections.abc import Sequence
from itertools import accumulate, islice

from peshkar.batch.worker import AnnotationTask

MIN_CHUNK_SECONDS, MAX_CHUNK_SECONDS = 2.0, 300.0
MAX_CHUNK_TASKS = 10_000
# The weight that earlier measurements keep when a chunk finishes.
MEASUREMENT_DECAY = 0.9


class ChunkSizer:
    """Sizes a chunk to take a given time, at the rate of the recent chunks."""

    def __init__(self, min_task_count: int) -> None:
        self._min_task_count = min_task_count
        self._task_count = self._content_size = self._seconds = 0.0
        self.target_seconds = MIN_CHUNK_SECONDS

    def record_chunk(self, tasks: Sequence[AnnotationTask], elapsed_seconds: float) -> None:
        content_size = sum(task.input.size for task in tasks)
        self._task_count = MEASUREMENT_DECAY * self._task_count + len(tasks)
        self._content_size = MEASUREMENT_DECAY * self._content_size + content_size
        self._seconds = MEASUREMENT_DECAY * self._seconds + elapsed_seconds

    def update_target(self, elapsed_seconds: float, remaining_seconds: float) -> None:
        """A kill loses a small fraction of the run, and the workers finish at the same time."""
        seconds = min(elapsed_seconds / 20, remaining_seconds / 8, MAX_CHUNK_SECONDS)
        self.target_seconds = max(seconds, MIN_CHUNK_SECONDS)

    def get_task_limit(self) -> int:
        task_count = round(self._task_count * self._get_scale())
        return max(min(task_count, MAX_CHUNK_TASKS), self._min_task_count)

    def take_chunk(self, tasks: deque[AnnotationTask]) -> list[AnnotationTask]:
        sizes = accumulate(task.input.size for task in islice(tasks, self.get_task_limit()))
        size_limit = self._content_size * self._get_scale()
        task_count = max(sum(size <= size_limit for size in sizes), self._min_task_count)
        return [tasks.popleft() for _ in range(min(task_count, len(tasks)))]

    def _get_scale(self) -> float:
        return self.target_seconds / self._seconds if self._seconds else 0
