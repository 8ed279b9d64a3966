"""An annotated judgment."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from peshkar.annotations.record import Record
from peshkar.annotations.spans import Entity, Footnote, Sentence, Span


@dataclass(frozen=True, slots=True)
class Document:
    """Sentences in order, with offsets into `text`. `model_version` identifies the weights.

    Four fields are set only for a document that was read from a file: `metadata` (values parsed
    from page headers), `ocr_pages` (the pages read by OCR), `omitted` (the spans of page
    boilerplate in `text`) and `footnotes`.
    """

    text: str
    sentences: tuple[Sentence, ...]
    model: str
    model_version: str
    record: Record | None = None
    id: str = ""
    metadata: Mapping[str, str] = field(default_factory=dict)
    ocr_pages: tuple[int, ...] = ()
    omitted: tuple[Span, ...] = ()
    footnotes: tuple[Footnote, ...] = ()

    @property
    def entities(self) -> tuple[Entity, ...]:
        return tuple(entity for sentence in self.sentences for entity in sentence.entities)
