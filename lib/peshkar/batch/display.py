"""Show a run's progress on standard error: a bar on a terminal, otherwise periodic log lines."""

import time
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from peshkar.batch.summary import BatchSummary

BAR_INTERVAL_SECONDS, LOG_INTERVAL_SECONDS = 0.25, 30.0


class ProgressDisplay:
    def __init__(self) -> None:
        self._console = Console(stderr=True)
        self._bar = Progress(
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.description}", markup=False),
            console=self._console,
            auto_refresh=False,
            transient=True,
            disable=not self._console.is_terminal,
        )
        self._task_id = self._bar.add_task("starting", total=None)
        self._started_at = self._shown_at = time.monotonic()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def show_progress(self, summary: BatchSummary) -> None:
        interval_seconds = LOG_INTERVAL_SECONDS if self._bar.disable else BAR_INTERVAL_SECONDS
        if time.monotonic() - self._shown_at < interval_seconds:
            return
        self._shown_at = time.monotonic()
        fraction = (summary.processed_bytes + summary.skipped_bytes) / max(summary.total_bytes, 1)
        line = (
            f"{summary.done_count:,} done, "
            f"{summary.failed_count:,} failed, {self._format_rate(summary)}, "
            f"{self._format_remaining_time(summary)} left"
        )
        if self._bar.disable:
            self._console.out(f"{fraction:.0%}: {line}", highlight=False)
        else:
            self._bar.update(
                self._task_id, completed=fraction, total=1, description=line, refresh=True
            )

    def format_summary(self, summary: BatchSummary) -> str:
        elapsed = timedelta(seconds=round(time.monotonic() - self._started_at))
        details = [f"{count:,} {code}" for code, count in summary.failure_counts.most_common()]
        if summary.skipped_failure_count:
            details.append(f"{summary.skipped_failure_count:,} in earlier runs")
        return (
            f"{summary.annotated_count:,} annotated in {elapsed} ({self._format_rate(summary)}), "
            + (f"{summary.duplicate_count:,} duplicate, " if summary.duplicate_count else "")
            + f"{summary.skipped_count:,} already done, {summary.failed_count:,} failed"
            + (f" ({', '.join(details)})" if details else "")
        )

    def _format_rate(self, summary: BatchSummary) -> str:
        return f"{summary.annotated_count / (time.monotonic() - self._started_at):.1f} documents/s"

    def _format_remaining_time(self, summary: BatchSummary) -> str:
        seconds = summary.estimate_remaining_seconds(time.monotonic() - self._started_at)
        return "-:--:--" if seconds is None else str(timedelta(seconds=round(seconds)))
