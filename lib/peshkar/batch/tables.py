"""The tables of an output directory. Columns may be added, but never renamed or retyped."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import pyarrow as pa

from peshkar.annotations import Document, Span
from peshkar.documents import UnreadableError
from peshkar.export.sentence_text import get_visible_text
from peshkar.record import tables as record_tables

type Row = dict[str, Any]
type RowsByTable = dict[str, list[Row]]

ARROW_TYPES = {
    str: pa.string(),
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    list[str]: pa.list_(pa.string()),
    list[int]: pa.list_(pa.int64()),
    list[Span]: pa.list_(pa.struct({"start": pa.int64(), "end": pa.int64()})),
}
ORIGIN_COLUMNS = {"source": str, "file": str, "file_stamp": str, "sha256": str}
SPAN_COLUMNS = {"start": int, "end": int}
COLUMNS_BY_TABLE: dict[str, dict[str, Any]] = {
    "documents": {
        "text": str,
        "model": str,
        "model_version": str,
        "neutral_citation": str,
        "case_number": str,
        "metadata": str,
        "ocr_pages": list[int],
        "omitted": list[Span],
        **ORIGIN_COLUMNS,
    },
    "sentences": {
        "sentence": int,
        **SPAN_COLUMNS,
        "text": str,
        "role": str,
        "confidence": float,
        "runner_up": str,
        "page": int,
        "paragraph": str,
        "omitted": list[Span],
    },
    "entities": {"sentence": int, **SPAN_COLUMNS, "label": str, "text": str, "confidence": float},
    "failures": {"cause": str, "message": str, **ORIGIN_COLUMNS},
    "duplicates": {"document_id": str, "metadata": str, **ORIGIN_COLUMNS},
    **record_tables.TABLES,
    # `id` is a judgment's file name without its suffix. The highest `revision` applies.
    "catalogue": {
        "partition": str,
        "cnr": str,
        "court": str,
        "decision_date": str,
        "revision": int,
    },
    # `id` is the file's absolute name. `removed_sources` have rows but are no longer in the file.
    "finished_files": {
        "file_stamp": str,
        "shard": str,
        "row_count": int,
        "done_count": int,
        "failure_count": int,
        "removed_sources": list[str],
    },
}
# The tables that have rows with the id of a document.
DOCUMENT_TABLES = ("documents", "sentences", "entities", *record_tables.TABLES)
SCHEMAS = {
    table: pa.schema(
        {"id": pa.string()}
        | {name: ARROW_TYPES[python_type] for name, python_type in columns.items()}
    )
    for table, columns in COLUMNS_BY_TABLE.items()
}


@dataclass(frozen=True, slots=True)
class InputOrigin:
    """The input behind a result or a failure. The field names are column names.

    `sha256` is None if the content could not be read.
    """

    id: str
    source: str
    file: str
    file_stamp: str
    sha256: str | None


def encode_metadata(metadata: Mapping[str, str]) -> str:
    return json.dumps(dict(metadata), ensure_ascii=False)


def build_failure_rows(origin: InputOrigin, error: UnreadableError) -> RowsByTable:
    return {"failures": [{**asdict(origin), "cause": error.cause, "message": error.message}]}


def build_document_rows(origin: InputOrigin, document: Document) -> RowsByTable:
    tables = record_tables.build_table_rows(document.record) if document.record else {}
    tables |= {
        "documents": [asdict(origin) | _build_document_columns(document)],
        "sentences": _build_sentence_rows(document),
        "entities": _build_entity_rows(document),
    }
    return {table: [row | {"id": origin.id} for row in rows] for table, rows in tables.items()}


def _build_document_columns(document: Document) -> dict[str, Any]:
    return {
        "text": document.text,
        "model": document.model,
        "model_version": document.model_version,
        "neutral_citation": document.metadata.get("neutral_citation"),
        "case_number": document.metadata.get("case_number"),
        "metadata": encode_metadata(document.metadata),
        "ocr_pages": document.ocr_pages,
        "omitted": _convert_spans(document.omitted),
    }


def _build_sentence_rows(document: Document) -> list[dict[str, Any]]:
    return [
        {
            "sentence": sentence_index,
            "start": sentence.start,
            "end": sentence.end,
            "text": get_visible_text(sentence) if sentence.omitted else sentence.text,
            "role": sentence.role,
            "confidence": _round_confidence(sentence.confidence),
            "runner_up": sentence.runner_up,
            "page": sentence.page,
            "paragraph": sentence.paragraph,
            "omitted": _convert_spans(sentence.omitted),
        }
        for sentence_index, sentence in enumerate(document.sentences)
    ]


def _build_entity_rows(document: Document) -> list[dict[str, Any]]:
    return [
        {
            "sentence": sentence_index,
            "start": entity.start,
            "end": entity.end,
            "label": entity.label,
            "text": entity.text,
            "confidence": _round_confidence(entity.confidence),
        }
        for sentence_index, sentence in enumerate(document.sentences)
        for entity in sentence.entities
    ]


def _convert_spans(spans: tuple[Span, ...]) -> list[tuple[int, int]]:
    return [(span.start, span.end) for span in spans]


def _round_confidence(confidence: float | None) -> float | None:
    return None if confidence is None else round(confidence, 4)
