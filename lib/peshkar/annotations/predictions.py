"""A model's input and output, in a compact form for transfer between processes."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Passage:
    """The text and tasks of one model call. `sentences` are caller-supplied spans in `text`."""

    text: str
    roles: bool = True
    entities: bool = True
    sentences: tuple[tuple[int, int], ...] | None = None


class EntityPrediction(NamedTuple):
    """`start` and `end` are offsets into the passage, and `label` is an index into LABELS."""

    start: int
    end: int
    label: int
    confidence: float


class SentencePrediction(NamedTuple):
    """`start` and `end` are offsets into the passage. `role` and `runner_up` index ROLES."""

    start: int
    end: int
    role: int | None
    confidence: float | None
    runner_up: int | None
    entities: tuple[EntityPrediction, ...]


Predictions = list[SentencePrediction]
