"""Log progress as plain lines on standard error, which suit both terminals and log files."""

import sys
import time
from datetime import timedelta
from statistics import fmean

LOG_INTERVAL_SECONDS = 15


def log_progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class ProgressLogger:
    """Logs the first step, the last step, and one step every `LOG_INTERVAL_SECONDS`."""

    def __init__(self, stage: str, step_count: int, initial_step: int = 0) -> None:
        self._stage, self._step_count = stage, step_count
        self._step = self._initial_step = initial_step
        self._started_at, self._next_log_seconds = time.monotonic(), 0.0
        self._losses: list[float] = []

    def record_step(self, loss: float | None = None) -> None:
        self._step += 1
        if loss is not None:
            self._losses.append(loss)
        elapsed_seconds = time.monotonic() - self._started_at
        if elapsed_seconds >= self._next_log_seconds or self._step == self._step_count:
            log_progress(self._format_line(elapsed_seconds))
            self._next_log_seconds, self._losses = elapsed_seconds + LOG_INTERVAL_SECONDS, []

    def _format_line(self, elapsed_seconds: float) -> str:
        seconds_per_step = elapsed_seconds / (self._step - self._initial_step)
        loss_text = f", loss {fmean(self._losses):.4f}" if self._losses else ""
        return (
            f"{self._stage}: {self._step}/{self._step_count}{loss_text}, "
            f"{timedelta(seconds=round(elapsed_seconds))} elapsed, "
            f"{timedelta(seconds=round(seconds_per_step * (self._step_count - self._step)))} "
            "remaining"
        )
