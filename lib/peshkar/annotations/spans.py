"""Sentences and entities. Offsets count Unicode code points, end excluded."""

from dataclasses import dataclass

from peshkar.annotations.labels import Label, Role


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Footnote:
    """A footnote. `spans` cover it from its number on, with one span for each page.

    `marker` is the reference to it in the body, or None if none was found. The span is empty if
    the marker was removed from the text.
    """

    number: int
    marker: Span | None
    spans: tuple[Span, ...]


@dataclass(frozen=True, slots=True)
class Entity:
    """An entity mention. `confidence` is the probability that its span and label are correct."""

    start: int
    end: int
    label: Label
    text: str
    confidence: float


@dataclass(frozen=True, slots=True)
class Sentence:
    """A sentence and the entities inside it.

    `role`, `confidence` and `runner_up` (the second most probable role) are None unless roles were
    requested. `page`, `paragraph` and `omitted` (page boilerplate inside the span) are set only
    for a document that was read from a file.
    """

    start: int
    end: int
    text: str
    role: Role | None = None
    confidence: float | None = None
    runner_up: Role | None = None
    entities: tuple[Entity, ...] = ()
    page: int | None = None
    paragraph: str | None = None
    omitted: tuple[Span, ...] = ()
