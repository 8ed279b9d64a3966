"""The `json` format: one JSON object per document, each on its own line."""

from collections.abc import Iterable
from typing import TextIO, TypedDict

from peshkar.annotations import Document, Entity, Label, Record, Role, Sentence, Span
from peshkar.annotations.spans import Footnote
from peshkar.export.encoding import encode_json


class SentenceObject(TypedDict):
    start: int
    end: int
    role: Role | None
    confidence: float | None
    runner_up: Role | None
    page: int | None
    paragraph: str | None
    omitted: tuple[Span, ...]


class EntityObject(TypedDict):
    start: int
    end: int
    label: Label
    text: str
    confidence: float


class DocumentObject(TypedDict):
    """An annotated judgment. Offsets count Unicode code points in `text`, end excluded."""

    id: str
    model: str
    model_version: str
    text: str
    sentences: list[SentenceObject]
    entities: list[EntityObject]
    record: Record | None
    metadata: dict[str, str]
    ocr_pages: tuple[int, ...]
    omitted: tuple[Span, ...]
    footnotes: tuple[Footnote, ...]


def write_documents(documents: Iterable[Document], output: TextIO) -> None:
    for document in documents:
        output.write(encode_json(_serialise_document(document)) + "\n")
        output.flush()


def _serialise_document(document: Document) -> DocumentObject:
    return {
        "id": document.id,
        "model": document.model,
        "model_version": document.model_version,
        "text": document.text,
        "sentences": [serialise_sentence(sentence) for sentence in document.sentences],
        "entities": [serialise_entity(entity) for entity in document.entities],
        "record": document.record,
        "metadata": dict(document.metadata),
        "ocr_pages": document.ocr_pages,
        "omitted": document.omitted,
        "footnotes": document.footnotes,
    }


def serialise_sentence(sentence: Sentence) -> SentenceObject:
    return {
        "start": sentence.start,
        "end": sentence.end,
        "role": sentence.role,
        "confidence": None if sentence.confidence is None else round(sentence.confidence, 4),
        "runner_up": sentence.runner_up,
        "page": sentence.page,
        "paragraph": sentence.paragraph,
        "omitted": sentence.omitted,
    }


def serialise_entity(entity: Entity) -> EntityObject:
    return {
        "start": entity.start,
        "end": entity.end,
        "label": entity.label,
        "text": entity.text,
        "confidence": round(entity.confidence, 4),
    }
