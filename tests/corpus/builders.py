"""Write output directories of invented judgments from their records."""

import json
import uuid
from collections import defaultdict
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq

from peshkar.annotations import Document, Record, Role, Sentence
from peshkar.annotations.record import (
    AppealFrom,
    Case,
    Fact,
    Mention,
    Opinion,
    OpinionKind,
    Precedent,
    Quotation,
)
from peshkar.batch import open_output_directory
from peshkar.batch.tables import SCHEMAS, InputOrigin, build_document_rows
from peshkar.corpus.database import LINKED_TABLES
from peshkar.corpus.linking import link_directory

SUPREME_COURT, BOMBAY = "Supreme Court of India", "Bombay High Court"


@dataclass
class Reference:
    """A cited case. `text` is its sentences, divided by "|", with {} for the mention."""

    name: str | None
    citations: tuple[str, ...] = ()
    text: str = "See {}."
    role: Role = Role.ANALYSIS
    voice: str = "court"


def make_fact(value):
    return Fact(value, 0, 0) if value else None


def make_judgment(
    id,
    *references,
    name=None,
    court=SUPREME_COURT,
    date="2020-01-15",
    citations=(),
    bench=(),
    case_number=None,
    appeal_from=None,
    **record_fields,
):
    text, sentences, precedents, opinions, quotations = "", [], [], [], []
    for reference in references:
        mention = ", ".join(filter(None, [reference.name, *reference.citations]))
        start = len(text) + reference.text.index("{}")
        for sentence in reference.text.format(mention).split("|"):
            sentences.append(Sentence(len(text), len(text + sentence), sentence, reference.role))
            text += f"{sentence}\n"
        key = (*reference.citations, reference.name)[0]
        mentions = (Mention(start, start + len(mention), reference.role),)
        precedents.append(Precedent(reference.name, reference.citations, key, (), mentions))
        if reference.voice == "dissent":
            opinions.append(Opinion(None, OpinionKind.DISSENTING, start, len(text)))
        if reference.voice == "quotation":
            quotations.append(Quotation(start, len(text)))
    parties = [(make_fact(party),) for party in name.split(" v. ")] if name else [(), ()]
    case = Case(
        court=make_fact(court),
        date=make_fact(date),
        petitioners=parties[0],
        respondents=parties[1],
        citations=tuple(map(make_fact, citations)),
        bench=tuple(map(make_fact, bench)),
        case_numbers=(make_fact(case_number),) if case_number else (),
        appeal_from=appeal_from and AppealFrom(*map(make_fact, appeal_from)),
    )
    record = Record(
        case,
        precedents=tuple(precedents),
        opinions=tuple(opinions),
        quotations=tuple(quotations),
        **record_fields,
    )
    return Document(text, tuple(sentences), "fast", "0", record, id)


def add_documents(path, documents):
    rows_by_table, part = defaultdict(list), uuid.uuid4().hex
    for document in documents:
        origin = InputOrigin(document.id, "source", "file", "stamp", document.id)
        for table, rows in build_document_rows(origin, document).items():
            rows_by_table[table] += rows
    for table, schema in SCHEMAS.items():
        (path / table).mkdir(parents=True, exist_ok=True)
        with (path / table / f"{part}.parquet").open("wb") as file:
            pq.write_table(pa.Table.from_pylist(rows_by_table[table], schema), file)
    (path / ".work").mkdir(exist_ok=True)
    (path / "peshkar.json").write_text(json.dumps({"format": 2}))


def read_linked_tables(path):
    return {table: pq.read_table(path / table).to_pylist() for table in LINKED_TABLES}


def link_documents(path, documents):
    add_documents(path, documents)
    link_directory(open_output_directory(path))
    return read_linked_tables(path)
