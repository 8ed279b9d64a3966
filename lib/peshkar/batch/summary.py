"""The counters of a batch run."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass(slots=True)
class BatchSummary:
    """`skipped_count` and `skipped_failure_count` count outcomes reused from earlier runs.

    `failure_counts` counts this run's failures by error code. Of the `total_bytes` of input, this
    run has processed `processed_bytes`, and `skipped_bytes` needed no processing.
    `has_foreign_inputs` means that inputs were left to the other shards of `shard_count`.
    """

    annotated_count: int = 0
    character_count: int = 0
    failure_counts: Counter[str] = field(default_factory=Counter)
    duplicate_count: int = 0
    skipped_count: int = 0
    skipped_failure_count: int = 0
    total_bytes: float = 0
    processed_bytes: float = 0
    skipped_bytes: float = 0
    shard_count: int = 1
    has_foreign_inputs: bool = False

    @property
    def done_count(self) -> int:
        return self.annotated_count + self.duplicate_count + self.skipped_count

    @property
    def failed_count(self) -> int:
        return self.failure_counts.total() + self.skipped_failure_count

    def count_annotation(self, cause: str | None, character_count: int) -> None:
        """Count a document of `character_count` characters, or a failure if `cause` is set."""
        if cause:
            self.failure_counts[cause] += 1
        else:
            self.annotated_count += 1
            self.character_count += character_count

    def estimate_remaining_seconds(self, elapsed_seconds: float) -> float | None:
        """Assume that this shard has its share of the input. Return None before any result."""
        if not self.processed_bytes:
            return None
        remaining_bytes = max(self.total_bytes - self.processed_bytes - self.skipped_bytes, 0)
        return remaining_bytes / self.shard_count * elapsed_seconds / self.processed_bytes
