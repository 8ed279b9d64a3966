"""Result types, whose field names are the keys of `peshkar evaluate --json`.

Precision, recall and F1 are in percent.
"""

from dataclasses import dataclass


def to_percent(fraction: float) -> float:
    return round(100 * float(fraction), 2)


@dataclass(frozen=True)
class MatchScores:
    """`support` is the number of gold spans."""

    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class RoleF1:
    """`macro` is the mean over the classes that occur in the gold labels or the predictions."""

    micro: float
    weighted: float
    macro: float
    per_class: dict[str, MatchScores]


@dataclass(frozen=True)
class RawTextScores(RoleF1):
    """Scores with predicted segmentation. A gold sentence gets the role that overlaps it most."""

    sentence_starts: float


@dataclass(frozen=True)
class RoleScores(RoleF1):
    """Scores with gold segmentation. `ece` is the expected calibration error, from 0 to 1."""

    ece: float
    documents: int
    sentences: int
    raw_text: RawTextScores


@dataclass(frozen=True)
class EntityMatchScores(MatchScores):
    """A strict match has the gold offsets and label. In `partial`, an overlap counts as 0.5."""

    partial: MatchScores


@dataclass(frozen=True)
class EntityScores(EntityMatchScores):
    """Scores over all labels. Here `partial` ignores the label, like the shared task's scorer."""

    ece: float
    samples: int
    per_label: dict[str, EntityMatchScores]
