"""The result types that all peshkar interfaces return."""

from peshkar.annotations.document import Document
from peshkar.annotations.labels import LABELS, ROLES, TAGS, Label, Role
from peshkar.annotations.limits import (
    MAX_DOCUMENT_CHARACTERS,
    MAX_SENTENCE_CHARACTERS,
    MAX_SENTENCE_SPAN_CHARACTERS,
)
from peshkar.annotations.record import Record
from peshkar.annotations.spans import Entity, Footnote, Sentence, Span

__all__ = [
    "LABELS",
    "MAX_DOCUMENT_CHARACTERS",
    "MAX_SENTENCE_CHARACTERS",
    "MAX_SENTENCE_SPAN_CHARACTERS",
    "ROLES",
    "TAGS",
    "Document",
    "Entity",
    "Footnote",
    "Label",
    "Record",
    "Role",
    "Sentence",
    "Span",
]
