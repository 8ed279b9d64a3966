"""Select the samples of a run, and the batch of each step."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from peshkar.errors import InvalidInputError
from peshkar.evaluation.corpus import Sample, filter_by_task
from peshkar.models.arrays import IntArray
from peshkar.training.core.run import TrainingRun


def select_samples(
    task: str, samples: Sequence[Sample], sample_fraction: float, run: TrainingRun
) -> list[Sample]:
    """Return a seeded random subset of the samples labelled for `task`, in their input order."""
    labelled = filter_by_task(task, samples)
    if not labelled:
        raise InvalidInputError(
            f"this recipe needs labels for task {task!r}, "
            f"but none of the {len(samples)} samples in FILES has any"
        )
    order = run.seed_generators("share").permutation(len(labelled))
    return [labelled[i] for i in sorted(order[: math.ceil(sample_fraction * len(labelled))])]


@dataclass(frozen=True)
class EpochSampler[Item]:
    """Batches for `epoch_count` passes over `items`, which are reshuffled for each pass.

    `epoch_count` may be fractional. If the items' `lengths` are set, a batch consists of two
    buckets of similar length, which needs little padding and still mixes short and long items.
    """

    items: Sequence[Item]
    batch_size: int
    epoch_count: float
    seed: int
    lengths: Sequence[int] | None = None

    @property
    def steps_per_epoch(self) -> int:
        return math.ceil(len(self.items) / self.batch_size)

    @property
    def step_count(self) -> int:
        return math.ceil(self.epoch_count * self.steps_per_epoch)

    def get_batch(self, step: int) -> list[Item]:
        epoch, batch_index = divmod(step, self.steps_per_epoch)
        order = self._shuffle_indices(np.random.default_rng([self.seed, epoch]))
        return [self.items[i] for i in order[batch_index * self.batch_size :][: self.batch_size]]

    def _shuffle_indices(self, rng: np.random.Generator) -> IntArray:
        order = rng.permutation(len(self.items))
        if self.lengths is None:
            return order
        bucket_size = math.ceil(self.batch_size / 2)
        bucketed, remainder = np.split(order, [len(order) - len(order) % bucket_size])
        by_length = bucketed[np.argsort(np.take(self.lengths, bucketed), kind="stable")]
        return np.append(rng.permutation(by_length.reshape(-1, bucket_size)), remainder)
