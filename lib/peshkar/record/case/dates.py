"""Choose the date of decision among the dates in the header and the footer."""

import re
from collections.abc import Iterator
from enum import IntEnum, auto

from peshkar.annotations.record import Fact
from peshkar.legal.dates import find_dates
from peshkar.record.case import date_captions
from peshkar.record.case.header import Header


class _Rank(IntEnum):
    """The evidence that a date is the decision's, from the strongest to the weakest."""

    DECISION_CAPTION = auto()
    PRONOUNCEMENT = auto()
    DATE_CAPTION = auto()
    CONFIRMED_DATABASE_TITLE = auto()
    DATE_LINE = auto()
    SIGNATURE = auto()
    DATABASE_TITLE = auto()
    FOOTER = auto()
    PAGE_HEADER = auto()


type _Candidate = tuple[_Rank, Fact]

_PAGE_HEADER_PATTERN = re.compile(
    r"""
    (?:
        (?:JUDGMENT|ORDER)[ ]DATED:[ ] | \d\)?[ ]dt\.           # "No.9412 of 2021 dt."
      | \b(?:Judgment|Order|JUDGMENT|ORDER)[ ]                  # a heading joined to other lines
    )$
    """,
    re.VERBOSE,
)
# "NEW DELHI;\n" after ".......J."
_SIGNATURE_CITY_PATTERN = re.compile(
    r"[.…_][\s,]{0,2}C?JI?\b(?s:.{0,200}?)\bN(?:EW|ew)[ ]D(?:ELHI|elhi)[;,.:\s]{1,80}+"
)
# " 11:02:09": the time of a digital signature.
_TIME_PATTERN = re.compile(r"\s{0,3}\d\d?:\d\d")
_UNKNOWN_DATABASE_DATE = "1800-01-01"
_FOOTER_CHARACTERS, _ANNEX_CHARACTERS = 2500, 30_000


def find_decision_date(header: Header) -> Fact | None:
    """Return the first date with the best `_Rank`, in ISO format, or None."""
    candidates = _rank_dates(header, header.start, header.end + 60, is_footer=False)
    if not any(rank is _Rank.DECISION_CAPTION for rank, _ in candidates):
        footer_start = max(len(header.text) - _FOOTER_CHARACTERS, header.prose_start)
        candidates += _rank_dates(header, footer_start, len(header.text), is_footer=True)
        candidates += _find_dates_before_annex(header.text)
        candidates += _find_database_date(header, {fact.value for _, fact in candidates})
    if not candidates:
        return _find_latest_signed_date(header)
    return min(candidates, key=lambda candidate: candidate[0])[1]


def _rank_dates(header: Header, start: int, end: int, *, is_footer: bool) -> list[_Candidate]:
    rank_date = _rank_footer_date if is_footer else _rank_header_date
    candidates = []
    for fact, caption in date_captions.find_captioned_dates(header, start, end):
        if not date_captions.is_in_prose(header, fact) and (
            rank := rank_date(header, fact, caption)
        ):
            candidates.append((rank, fact))
    return candidates


def _rank_header_date(header: Header, fact: Fact, caption: str) -> _Rank | None:
    if header.is_in_challenge(fact.start):
        return None
    if date_captions.is_decision_caption(caption):
        is_caption = fact.start < header.prose_start or date_captions.is_at_line_end(header, fact)
        return _Rank.DECISION_CAPTION if is_caption else None
    if date_captions.is_other_caption(caption) or _is_in_chronology(header, fact):
        return None
    if date_captions.has_date_caption(header, fact):
        is_quoted = fact.start > header.prose_start and "No." in header.get_line_prefix(fact.start)
        return None if is_quoted else _Rank.DATE_CAPTION
    if date_captions.is_date_line(header, fact) or date_captions.is_in_margin(header, fact):
        return _Rank.DATE_LINE
    return _Rank.PAGE_HEADER if _is_in_page_header(header, fact) else None


def _rank_footer_date(header: Header, fact: Fact, caption: str) -> _Rank | None:
    if date_captions.is_pronouncement(caption):
        return _Rank.PRONOUNCEMENT
    if _is_in_page_header(header, fact):
        return _Rank.PAGE_HEADER
    if date_captions.is_other_caption(caption) or _TIME_PATTERN.match(header.text, fact.end):
        return None
    if date_captions.has_date_caption(header, fact):
        return _Rank.SIGNATURE if date_captions.is_at_line_end(header, fact) else None
    if date_captions.is_date_line(header, fact):
        return _Rank.SIGNATURE
    is_in_footer = fact.start >= header.judgment.body_end > header.prose_start
    return _Rank.FOOTER if is_in_footer and not caption.endswith(("dated", "dt")) else None


def _find_dates_before_annex(text: str) -> Iterator[_Candidate]:
    """Yield the date of each "New Delhi; <date>" that follows a Supreme Court signature."""
    for city in _SIGNATURE_CITY_PATTERN.finditer(text, max(len(text) - _ANNEX_CHARACTERS, 0)):
        for fact in find_dates(text, city.end(), city.end() + 30)[:1]:
            yield _Rank.SIGNATURE, fact


def _find_latest_signed_date(header: Header) -> Fact | None:
    """Return the date of a signature that an annex follows.

    A quoted letter also has a date line, so the date must be the latest one in that part.
    """
    start, end = max(len(header.text) - _ANNEX_CHARACTERS, header.prose_start), len(header.text)
    latest = max((fact.value for fact in find_dates(header.text, start, end)), default=None)
    for rank, fact in _rank_dates(header, start, end, is_footer=True):
        if rank <= _Rank.SIGNATURE and fact.value == latest:
            return fact
    return None


def _find_database_date(header: Header, other_dates: set[str]) -> Iterator[_Candidate]:
    """A database can have the date of the upload or of the order under challenge."""
    for fact in find_dates(header.text, *header.database.date or (0, 0)):
        if fact.value != _UNKNOWN_DATABASE_DATE:
            is_confirmed = fact.value in other_dates
            yield _Rank.CONFIRMED_DATABASE_TITLE if is_confirmed else _Rank.DATABASE_TITLE, fact


def _is_in_page_header(header: Header, fact: Fact) -> bool:
    return bool(_PAGE_HEADER_PATTERN.search(header.get_text_before(fact.start, 30)))


def _is_in_chronology(header: Header, fact: Fact) -> bool:
    """The Central Information Commission lists the dates of a case in a table above "ORDER"."""
    _, caption, table = header.get_text_before(fact.start, 1500).rpartition("Relevant dates")
    return bool(caption) and "ORDER" not in table
