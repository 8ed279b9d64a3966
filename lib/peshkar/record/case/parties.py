"""Read the parties from the cause titles."""

import re

from peshkar.annotations import Label
from peshkar.annotations.record import Fact
from peshkar.record.case.cause_titles import CauseTitle, CauseTitleLayout
from peshkar.record.case.header import Header
from peshkar.record.case.party_blocks import (
    find_first_name,
    find_first_petitioner,
    list_names,
    split_cells,
)
from peshkar.record.case.party_columns import complete_column_name, split_columns
from peshkar.record.case.party_text import LINE_END_LABEL, NOT_A_NAME_PATTERN
from peshkar.record.people.names import deduplicate_names
from peshkar.text.spans import OffsetRange, mask_spans
from peshkar.text.whitespace import normalise_whitespace

_LINE_END_LABEL_PATTERN = re.compile(LINE_END_LABEL, re.IGNORECASE)
# " s/o. Arun Dhote", before a comma, a description or the end of the line.
_PARENTAGE_PATTERN = re.compile(
    r"""
    [ ]{1,3} (?P<parentage>(?i:(?:[sdw]|wd)/o)\.? (?:[ ]{1,3}(?!(?i:age|occ))[A-Z][A-Za-z]++){2,3})
    (?=[ ]*(?:[,.\n\])] | (?i:age)) | [ ]{3})
    """,
    re.VERBOSE,
)

type _Sides = tuple[list[OffsetRange], list[OffsetRange]]


def find_parties(
    header: Header, titles: list[CauseTitle]
) -> tuple[tuple[Fact, ...], tuple[Fact, ...]]:
    """Return the petitioners and the respondents, each with the first-named party first.

    Without a cause title, use a database's title, and without that the model's entities.
    """
    sides = [_parse_title(header, title) for title in titles]
    petitioners = [span for spans, _ in sides for span in spans]
    respondents = [span for _, spans in sides for span in spans]
    database = header.database
    is_in_columns = bool(titles) and titles[0].has_columns
    return (
        _make_facts(
            header,
            petitioners or _find_fallback(header, database.petitioner, Label.PETITIONER),
            is_in_columns=is_in_columns,
        ),
        _make_facts(
            header,
            respondents or _find_fallback(header, database.respondent, Label.RESPONDENT),
            is_in_columns=is_in_columns,
        ),
    )


def _parse_title(header: Header, title: CauseTitle) -> _Sides:
    if title.has_columns:
        return split_columns(header, title)
    return (
        _parse_block(
            header, title.petitioners, is_open=title.layout is not CauseTitleLayout.CAPTIONED
        ),
        _parse_block(header, title.respondents, is_open=False),
    )


def _parse_block(header: Header, span: OffsetRange, *, is_open: bool) -> list[OffsetRange]:
    """Return the names in `span`. With `is_open`, other text can precede the first name."""
    cells = split_cells(header, *span)
    index = (find_first_petitioner if is_open else find_first_name)(header, cells)
    return [] if index is None else list(list_names(header, cells[index:], span[1]))


def _find_fallback(
    header: Header, title_span: OffsetRange | None, label: Label
) -> list[OffsetRange]:
    if title_span and not NOT_A_NAME_PATTERN.match(header.text, *title_span):
        return [title_span]
    return [
        (entity.start, entity.end)
        for entity in header.judgment.get_header_entities(label)
        if entity.start >= header.start and not header.judgment.is_digital_signature(entity)
    ]


def _make_facts(
    header: Header, spans: list[OffsetRange], *, is_in_columns: bool
) -> tuple[Fact, ...]:
    text = header.text[: header.end]
    labels = [label.span() for label in _LINE_END_LABEL_PATTERN.finditer(text)]
    facts = deduplicate_names(mask_spans(text, labels), spans)
    return tuple(
        complete_column_name(header, fact) if is_in_columns else _add_surname(text, fact)
        for fact in facts
    )


def _add_surname(text: str, fact: Fact) -> Fact:
    """Keep the parentage of a one-word name, whose surname is last: "Asha w/o Arun Dhote"."""
    rest = _PARENTAGE_PATTERN.match(text, fact.end) if fact.value.isalpha() else None
    if not rest:
        return fact
    return Fact(f"{fact.value} {normalise_whitespace(rest['parentage'])}", fact.start, rest.end())
