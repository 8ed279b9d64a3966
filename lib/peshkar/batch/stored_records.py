"""Build case records from the stored texts, sentences and entities, without a model."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa

from peshkar.annotations import Entity, Label, Record, Role, Sentence
from peshkar.annotations.record import Fact
from peshkar.annotations.request import AnnotateOptions
from peshkar.batch.output_directory import OutputDirectory
from peshkar.batch.parts import read_part_rows, read_part_table
from peshkar.batch.tables import Row
from peshkar.text.spans import mask_spans
lazy from peshkar.record import build_record


def rebuild_records(
    directory: OutputDirectory, part: str, options: AnnotateOptions
) -> Iterator[tuple[str, Record]]:
    """Yield the id and the record of each document of `part`."""
    sentences, entities = (
        _RowsById(read_part_table(directory.get_part_path(table, part), table))
        for table in ("sentences", "entities")
    )
    for document in read_part_rows(directory.get_part_path("documents", part)):
        if "text" not in document:
            continue
        # Spaces in place of the page boilerplate keep the stored offsets valid.
        omitted = [(span["start"], span["end"]) for span in document["omitted"]]
        id, text = document["id"], mask_spans(document["text"], omitted)
        record = build_record(
            text,
            _build_sentences(text, sentences.get_rows(id), entities.get_rows(id)),
            statutes=options.get("statutes"),
            brief=options.get("brief"),
        )
        yield id, _add_header_citation(record, document)


class _RowsById:
    """Keeps `table` in Arrow's compact form, and converts the rows of one id at a time."""

    def __init__(self, table: pa.Table) -> None:
        self._table = table.combine_chunks()
        self._indices: dict[str, list[int]] = defaultdict(list)
        for index, id in enumerate(table["id"].to_pylist()):
            self._indices[id].append(index)

    def get_rows(self, id: str) -> list[Row]:
        rows: list[Row] = self._table.take(pa.array(self._indices[id], pa.int64())).to_pylist()
        return rows


def _build_sentences(text: str, sentence_rows: list[Row], entity_rows: list[Row]) -> list[Sentence]:
    entities: dict[int, list[Entity]] = defaultdict(list)
    for row in entity_rows:
        start, end = row["start"], row["end"]
        entity = Entity(start, end, Label(row["label"]), text[start:end], row["confidence"])
        entities[row["sentence"]].append(entity)
    return [
        Sentence(
            row["start"],
            row["end"],
            text[row["start"] : row["end"]],
            role=row["role"] and Role(row["role"]),
            confidence=row["confidence"],
            runner_up=row["runner_up"] and Role(row["runner_up"]),
            entities=tuple(entities[row["sentence"]]),
        )
        for row in sentence_rows
    ]


def _add_header_citation(record: Record, document: Row) -> Record:
    """Default to the neutral citation of the page headers, which are not in the masked text."""
    if record.case.neutral_citation or not (citation := document["neutral_citation"]):
        return record
    start = document["text"].find(citation)
    span = (start, start + len(citation)) if start >= 0 else (0, 0)
    return replace(record, case=replace(record.case, neutral_citation=Fact(citation, *span)))
