"""Prepare batches in worker processes, so that the GPU does not wait for the CPU."""

import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader

from peshkar.training.core.run import TrainingRun

WORKER_COUNT = 2


class BatchPrefetcher[Batch]:
    """Maps a step index to the result of `build_batch` on that step's random generator.

    The first requested step may have any index. Later requests must be consecutive.
    """

    def __init__(
        self,
        build_batch: Callable[[np.random.Generator], Batch],
        step_count: int,
        run: TrainingRun,
        stage: str,
    ) -> None:
        self._build_batch, self._step_count = build_batch, step_count
        self._run, self._stage = run, stage
        self._batches: Iterator[Batch] | None = None

    def __getitem__(self, step: int) -> Batch:
        if self._batches is None:
            # Only the fork start method shares the examples with workers without copying them.
            use_workers = self._run.torch_device.type == "cuda" and sys.platform == "linux"
            remaining_steps: Any = range(step, self._step_count)
            loader = DataLoader(
                remaining_steps,
                batch_size=None,
                collate_fn=self._build_step_batch,
                num_workers=WORKER_COUNT if use_workers else 0,
                multiprocessing_context="fork" if use_workers else None,
                worker_init_fn=_leave_process_group,
                # Consuming the global generator would change the dropout masks of a resumed step.
                generator=torch.Generator(),
            )
            self._batches = iter(loader)
        return next(self._batches)

    def _build_step_batch(self, step: Any) -> Batch:
        return self._build_batch(self._run.make_generator(self._stage, step))


def _leave_process_group(_worker_id: int) -> None:
    """Ctrl-C signals the entire process group, but the parent must finish its current step."""
    os.setpgrp()
