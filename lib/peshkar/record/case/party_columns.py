"""Separate the two parties of a cause title that is printed in columns or as a table's row."""

import re

from peshkar.annotations import Label
from peshkar.annotations.record import Fact
from peshkar.record.case.cause_titles import CauseTitle, CauseTitleLayout, find_versus
from peshkar.record.case.header import Header
from peshkar.record.case.party_blocks import (
    can_start_name,
    find_first_name,
    split_cells,
)
from peshkar.record.case.party_text import LEGAL_FORM_END_PATTERN, find_name_end
from peshkar.text.spans import OffsetRange

# One side of a tax appeal is a tax officer: "DCIT-4(1)", "The Dy. Commissioner".
TAX_OFFICER_PATTERN = re.compile(
    r"""
    \b(?:the\s+)?
    (?:
        (?:pr\.?\s?)? (?:[adjp]\.?\s?)? [cd]\.?\s?i\.?\s?t\b
      | i\.?\s?t\.?\s?o\b | income[\s-]+tax\s+officer
      | (?:dy|deputy|asstt?|assistant|addl|additional|jt|joint|pr|principal)\b\.?
        \s*(?:commi|director|c\.?i)
      | commissioner
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)
# "M/s. ", "Shri "
_HONORIFIC_PATTERN = re.compile(r"\b(?:m/s|shri|sri|sh|smt|mrs?|dr)\b", re.IGNORECASE)
# "1. 9412/Pun/2021 2017-18 ": the cells of a table's row before the parties.
_ROW_PREFIX_PATTERN = re.compile(r"(?:\W|\d[\w/.-]*|(?i:i\.?t\.?a|nos?|a\.?y)\b)*+")
# The rest of a name's line, unless a comma closes the name, and the next line.
_NEXT_LINE_PATTERN = re.compile(r"(?!,)[^\n]{0,200}+\n\s*+(?P<line>[^\n]{0,200})")
_LETTERS_PATTERN = re.compile(r"[A-Za-z]{2}")
_OFFICER_REST_PATTERN = re.compile(r"\b(?:income[ -])?tax\b", re.IGNORECASE)
# "Insurance Co. Ltd." in "2nd Floor, Aayakar Bhavan Insurance Co. Ltd."
_NAME_REST_PATTERN = re.compile(
    r"""
    (?<!\S)
    (?:
        (?!(?i:vs?|bha[vw]an|road|marg|floor|tax|circle|ward|range)\b) [A-Z(&][A-Za-z.)]*+[ ]
    ){0,4}
    (?i:ltd\b\.? | (?:limited|llp|corporation|authority|trust|society|association)\b)
    """,
    re.VERBOSE,
)
_GAP_PATTERN = re.compile(r"[ ]{3,}+[^\w\n]*+|\t[^\w\n]*+")


def split_columns(header: Header, title: CauseTitle) -> tuple[list[OffsetRange], list[OffsetRange]]:
    """Return the span of the first petitioner and that of the first respondent, each in a list."""
    end = title.petitioners[1]
    petitioner_start = _find_petitioner_start(header, title)
    if petitioner_start is None:
        return [], []
    respondent_start = _find_respondent_start(header, petitioner_start, end)
    petitioner = (
        petitioner_start,
        _find_cell_name_end(header, petitioner_start, respondent_start or end),
    )
    if respondent_start is None:
        return [petitioner], []
    return [petitioner], [(respondent_start, _find_cell_name_end(header, respondent_start, end))]


def complete_column_name(header: Header, name: Fact) -> Fact:
    """Add the end of `name` from the next line, where it is beside the other column's text."""
    next_line = _NEXT_LINE_PATTERN.match(header.text, name.end)
    pattern = _get_name_rest_pattern(name.value)
    if not next_line or not pattern:
        return name
    # The first word of a line is in the left column.
    is_right_column = bool(_LETTERS_PATTERN.search(header.get_line_prefix(name.start)))
    rest = pattern.search(header.text, next_line.start("line") + is_right_column, next_line.end())
    return Fact(f"{name.value} {rest[0]}", name.start, rest.end()) if rest else name


def _get_name_rest_pattern(name: str) -> re.Pattern[str] | None:
    """Return the pattern of the words that `name` can lack, or None if it is complete."""
    if TAX_OFFICER_PATTERN.match(name):
        return _OFFICER_REST_PATTERN if name.lower().endswith((" of", " income")) else None
    return None if LEGAL_FORM_END_PATTERN.search(name) else _NAME_REST_PATTERN


def _find_cell_name_end(header: Header, start: int, max_end: int) -> int:
    """A row's next line starts with the other column, so a name ends with its line."""
    line_end = header.text.find("\n", start, max_end)
    return find_name_end(header, start, max_end if line_end < 0 else line_end)


def _find_petitioner_start(header: Header, title: CauseTitle) -> int | None:
    start, end = title.petitioners
    if title.layout is CauseTitleLayout.TABLE:
        prefix = _ROW_PREFIX_PATTERN.match(header.text, start, end)
        return prefix.end() if prefix and prefix.end() < end else None
    versus = find_versus(header.text, start, end)
    cells = split_cells(header, start, versus.start() if versus else end)
    last_heading = max((index for index, cell in enumerate(cells) if cell.is_heading), default=-1)
    return next((cell.start for cell in cells[last_heading + 1 :] if can_start_name(cell)), None)


def _find_respondent_start(header: Header, petitioner_start: int, end: int) -> int | None:
    """Look in the petitioner's line first, and then after "Versus" or in the following lines."""
    text = header.text
    line_end = line_end if (line_end := text.find("\n", petitioner_start, end)) >= 0 else end
    is_officer = TAX_OFFICER_PATTERN.match(text, petitioner_start)
    for search_end in (line_end, end):
        if (
            search_end > line_end
            and not is_officer
            and (officer := TAX_OFFICER_PATTERN.search(text, line_end, end))
        ):
            return officer.start()
        if versus := find_versus(text, petitioner_start, search_end):
            cells = split_cells(header, versus.end(), end)
            index = find_first_name(header, cells)
            if index is not None:
                return cells[index].start
        gap = _GAP_PATTERN.search(text, petitioner_start, line_end)
        if gap and gap.end() < line_end:
            return gap.end()
        pattern = _HONORIFIC_PATTERN if is_officer else TAX_OFFICER_PATTERN
        if opening := pattern.search(text, petitioner_start + 3, search_end):
            return opening.start()
        for entity in header.judgment.get_header_entities(Label.RESPONDENT):
            if petitioner_start + 3 < entity.start < search_end:
                return entity.start
    return None
