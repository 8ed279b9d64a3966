"""The `csv` format: a row for each sentence, each entity and each fact of the record."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TextIO

from peshkar.annotations import Document, Entity, Record, Sentence
from peshkar.export.encoding import format_single_line
from peshkar.export.sentence_text import get_visible_text
from peshkar.record.tables import build_evidence_rows

COLUMNS = (
    *("id", "kind", "label", "start", "end", "text"),
    *("value", "statute", "role", "confidence", "page", "paragraph"),
)
# Spreadsheets evaluate a cell that starts with one of these, in ASCII or full-width form.
_FORMULA_PREFIXES = tuple("=+-@＝＋－＠")


def write_documents(documents: Iterable[Document], output: TextIO) -> None:
    write_rows((), COLUMNS, output)
    for document in documents:
        rows = ({"id": document.id, **row} for row in _generate_rows(document))
        write_rows(rows, COLUMNS, output, header=False)
        output.flush()


def write_rows(
    rows: Iterable[dict[str, Any]], columns: Sequence[str], output: TextIO, *, header: bool = True
) -> None:
    """Write CSV in which a spreadsheet evaluates no cell as a formula."""
    writer = csv.DictWriter(output, columns, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    if header:
        writer.writeheader()
    writer.writerows({key: _format_cell(value) for key, value in row.items()} for row in rows)


def _format_cell(value: Any) -> Any:
    if isinstance(value, str):
        text = format_single_line(value)
        return "'" + text if text.startswith(_FORMULA_PREFIXES) else text
    return round(value, 4) if isinstance(value, float) else value


def _generate_rows(document: Document) -> Iterator[dict[str, Any]]:
    for sentence in document.sentences:
        sentence_columns = {
            "role": sentence.role,
            "page": sentence.page,
            "paragraph": sentence.paragraph,
        }
        yield (
            _build_row("sentence", sentence, sentence.role, get_visible_text(sentence))
            | sentence_columns
        )
        for entity in sentence.entities:
            yield _build_row("entity", entity, entity.label, entity.text) | sentence_columns
    if document.record:
        yield from _generate_record_rows(document.record, document.text)


def _build_row(
    kind: str, annotation: Sentence | Entity, label: str | None, text: str
) -> dict[str, Any]:
    span = {"start": annotation.start, "end": annotation.end, "confidence": annotation.confidence}
    return {"kind": kind, "label": label, "text": text, **span}


def _generate_record_rows(record: Record, text: str) -> Iterator[dict[str, Any]]:
    for row in build_evidence_rows(record):
        yield {
            "kind": "record",
            "label": row.pop("fact"),
            "text": text[row["start"] : row["end"]],
            **row,
        }
    outcome = record.outcome
    span = {"start": outcome.start, "end": outcome.end, "text": outcome.text}
    yield {"kind": "record", "label": "outcome", "value": outcome.label, **span}
    if outcome.on_merits is not None:
        value = "true" if outcome.on_merits else "false"
        yield {"kind": "record", "label": "on_merits", "value": value, **span}
    # These rows have no `text`, which would repeat the sentences and exceed a spreadsheet's cell.
    for opinion in record.opinions:
        span = {"start": opinion.start, "end": opinion.end}
        label = f"{opinion.kind}_opinion"
        yield {"kind": "record", "label": label, "value": opinion.author, **span}
    for quotation in record.quotations:
        span = {"start": quotation.start, "end": quotation.end}
        yield {"kind": "record", "label": "quotation", **span}
