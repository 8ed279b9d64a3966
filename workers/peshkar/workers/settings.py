"""The configuration of a worker pool. Each field corresponds to a command-line flag."""

from dataclasses import dataclass


@dataclass(frozen=True)
class WorkerSettings:
    """`workers` is the process count, and `slots` the number of concurrent batches per process."""

    models: tuple[str, ...] = ("fast", "accurate")
    device: str = "auto"
    triton: str | None = None
    workers: int | None = None
    slots: int | None = None
