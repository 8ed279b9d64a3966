"""Flatten a record into tables. Columns may be added, but never renamed or retyped."""

from typing import Any

from peshkar.annotations.record import AppealFrom, Fact, Mention, Record

type Row = dict[str, Any]

_SPAN_COLUMNS = {"start": int, "end": int}
# `mentions` is a count, and `start` and `end` are the span of the first mention.
_MENTION_COLUMNS = {"mentions": int, **_SPAN_COLUMNS}

TABLES: dict[str, dict[str, type]] = {
    "cases": {
        "court": str,
        "case_numbers": list[str],
        "neutral_citation": str,
        "date": str,
        "bench": list[str],
        "petitioners": list[str],
        "respondents": list[str],
        "outcome": str,
        "outcome_text": str,
        "outcome_start": int,
        "outcome_end": int,
        "on_merits": bool,
        "bail": str,
        "kind": str,
        "seat": str,
        "citations": list[str],
        "appeal_from_court": str,
        "appeal_from_date": str,
        "appeal_from_case_number": str,
    },
    "counsel": {"name": str, "side": str, **_SPAN_COLUMNS},
    "people": {
        "name": str,
        "capacity": str,
        "organisation": bool,
        "aliases": list[str],
        **_MENTION_COLUMNS,
    },
    "statutes": {"name": str, "aliases": list[str], **_MENTION_COLUMNS},
    "provisions": {
        "provision": str,
        "statute": str,
        "link": str,
        "counterparts": list[str],
        "counterpart_statute": str,
        "occurs_in": list[str],
        **_MENTION_COLUMNS,
    },
    "precedents": {
        "key": str,
        "name": str,
        "citations": list[str],
        "occurs_in": list[str],
        **_MENTION_COLUMNS,
    },
    "brief": {"heading": str, "text": str, **_SPAN_COLUMNS},
    "opinions": {"author": str, "kind": str, **_SPAN_COLUMNS},
    "quotations": {**_SPAN_COLUMNS},
    "evidence": {"fact": str, "value": str, "statute": str, "role": str, **_SPAN_COLUMNS},
}


def build_table_rows(record: Record) -> dict[str, list[Row]]:
    """Return the rows of every table in `TABLES`, as built-in types. Any scalar may be None."""
    return {
        "cases": [_build_case_row(record)],
        "counsel": [_build_row("counsel", counsel) for counsel in record.case.counsel],
        "people": [_build_row("people", person) for person in record.people],
        "statutes": [_build_row("statutes", statute) for statute in record.statutes],
        "provisions": [
            _build_row(
                "provisions",
                provision,
                counterparts=[counterpart.provision for counterpart in provision.counterparts],
                counterpart_statute=(
                    provision.counterparts[0].statute if provision.counterparts else None
                ),
            )
            for provision in record.provisions
        ],
        "precedents": [_build_row("precedents", precedent) for precedent in record.precedents],
        "brief": [_build_row("brief", excerpt) for excerpt in record.brief],
        "opinions": [_build_row("opinions", opinion) for opinion in record.opinions],
        "quotations": [_build_row("quotations", quotation) for quotation in record.quotations],
        "evidence": build_evidence_rows(record),
    }


def _build_row(table: str, item: Any, **overrides: Any) -> Row:
    """Fill each column of `table` from `overrides`, or else from that attribute of `item`."""
    if mentions := getattr(item, "mentions", None):
        overrides |= {"mentions": len(mentions), "start": mentions[0].start, "end": mentions[0].end}
    return {
        column: _convert_value(overrides[column] if column in overrides else getattr(item, column))
        for column in TABLES[table]
    }


def _convert_value(value: Any) -> Any:
    """Convert tuples to lists, and facts and string enums to `str`."""
    if isinstance(value, tuple):
        return [_convert_value(element) for element in value]
    if isinstance(value, Fact):
        return value.value
    return str(value) if isinstance(value, str) else value


def _build_case_row(record: Record) -> Row:
    outcome = record.outcome
    return _build_row(
        "cases",
        record.case,
        outcome=outcome.label,
        outcome_text=outcome.text,
        outcome_start=outcome.start,
        outcome_end=outcome.end,
        on_merits=outcome.on_merits,
        bail=record.bail,
        **_flatten_appeal_from(record),
    )


def _flatten_appeal_from(record: Record) -> dict[str, Fact | None]:
    appeal_from = record.case.appeal_from or AppealFrom()
    return {
        "appeal_from_court": appeal_from.court,
        "appeal_from_date": appeal_from.date,
        "appeal_from_case_number": appeal_from.case_number,
    }


def build_evidence_rows(record: Record) -> list[Row]:
    """Return the rows of the `evidence` table: one for each fact of the case and each mention."""
    case = record.case
    facts_by_kind = {
        "court": (case.court,),
        "case_number": case.case_numbers,
        "neutral_citation": (case.neutral_citation,),
        "date": (case.date,),
        "bench": case.bench,
        "petitioner": case.petitioners,
        "respondent": case.respondents,
        "kind": (case.kind,),
        "seat": (case.seat,),
        "citation": case.citations,
        **{kind: (fact,) for kind, fact in _flatten_appeal_from(record).items()},
        "bail": (record.bail,),
    }
    entries: list[tuple[str, str, str | None, tuple[Mention, ...]]] = [
        *(
            (kind, fact.value, None, (Mention(fact.start, fact.end),))
            for kind, facts in facts_by_kind.items()
            for fact in facts
            if fact
        ),
        *(("person", person.name, None, person.mentions) for person in record.people),
        *(("statute", statute.name, None, statute.mentions) for statute in record.statutes),
        *(
            ("provision", provision.provision, provision.statute, provision.mentions)
            for provision in record.provisions
        ),
        *(
            ("precedent", precedent.key, None, precedent.mentions)
            for precedent in record.precedents
        ),
    ]
    return [
        _build_row("evidence", mention, fact=kind, value=value, statute=statute)
        for kind, value, statute, mentions in entries
        for mention in mentions
    ]
