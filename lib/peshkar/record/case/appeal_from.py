"""Find the order under challenge.

Most judgments state it in the header or the opening. The others narrate the case first, and then
call the last order "impugned" or follow it with "Hence this appeal".
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from peshkar.annotations.record import AppealFrom, Fact
from peshkar.legal.court_names import SUPREME_COURT, find_court_name
from peshkar.record.case.challenged_orders import (
    ORDER_WORD,
    SENTENCE_END_PATTERN,
    OrderParser,
    merge_orders,
)
from peshkar.record.case.header import Header

_CHALLENGE_PATTERN = re.compile(
    rf"""
    \b(?=[acdeiqs])
    (?:
        against | impugn(?:s|ing)? | correctness\s+of | exception\s+to      # "against"
      | (?:challeng\w+|assail\w*) (?:\s+\w+){{0,6}}?                # "Challenge here is to"
      | aggrieved\s+(?:by|of|with) | dissatisfied\s+with
      | aris(?:es?|ing|en)\s+(?:out\s+of|from) | arose\s+(?:out\s+of|from) | emanat\w+\s+from
      | appeals?\s+ (?:\w+\s+){{0,4}}? from                         # "appeal by leave from"
      | (?:(?<=to[ ])set | (?<=or[ ]|ks[ ]|ng[ ])setting) \s+aside (?:\s+of)?
      | quash(?:ing)? (?:\s+of)? | questions? | questioning
    )
    \s+ (?:(?:the|an?|his|her)\s+)?+ (?!said\b) (?:[a-z]+\s+){{0,2}}?    # " the common "
    (?:{ORDER_WORD}|conviction)
    """,
    re.IGNORECASE | re.VERBOSE,
)
# A law report states the order after its headnote: "From the Judgment and Order dated".
_REPORT_CHALLENGE_PATTERN = re.compile(
    r"""
    (?:From | Appeals?\s+ (?:by\s+[Ss]pecial\s+[Ll]eave\s+)? from) \s+the\s+
    (?:(?i:judge?ment\s+(?:and|&)\s+(?:order|decree)) | (?:Judge?ment|Order|Award)(?=\s+dated))
    """,
    re.VERBOSE,
)
# "impugned common judgment", "order dated 02.01.2020, impugned herein"
_IMPUGNED_PATTERN = re.compile(
    rf"[Ii]mpugned \s+ (?:(?:[a-z]+\s+){{0,2}}? {ORDER_WORD} | (?P<is_after>herein|before))",
    re.VERBOSE,
)
# "this appeal", "before us"
_THIS_CASE = r"""
    \b(?:
        (?i:this|these|present|instant) \s+ (?:\w+\s+){0,2}? (?i:appeal|petition|revision|court)
      | before\s+us
    )
"""
_THIS_CASE_PATTERN = re.compile(_THIS_CASE, re.VERBOSE)
# The words that end a narrative: "Hence this appeal", "Aggrieved, the State is before us".
_NARRATIVE_END_PATTERN = re.compile(
    rf"(?:[Hh]ence | [Aa]ggrieved | [Dd]issatisfied) [^.]{{0,120}}? {_THIS_CASE}", re.VERBOSE
)
_DATED_ORDER_PATTERN = re.compile(rf"\b{ORDER_WORD}(?=\s+dated)")
_HIGH_COURT_PATTERN = re.compile(r"High\s+Court")
_APPELLATE_FORUM_PATTERN = re.compile(r"high\s+court|tribunal|commission\b|special", re.IGNORECASE)
_APPELLATE_KIND_PATTERN = re.compile("appeal|revision|leave")
_FIRST_PARAGRAPH_CHARACTERS, _NARRATIVE_CHARACTERS, _MAX_SUBJECT_CHARACTERS = 800, 12_000, 200
_MAX_HEADNOTE_CHARACTERS, _MAX_SENTENCE_CHARACTERS, _MAX_CLAUSE_COUNT = 30_000, 700, 12


def find_appeal_from(parser: OrderParser, kind: Fact | None) -> AppealFrom | None:
    """Return the order under challenge, or None.

    Of the orders in a narrative, the latest is the one under challenge. They can also complete a
    stated order. A narrative alone is used only for an appellate `kind`, because any other case
    mentions many orders that it does not challenge.
    """
    is_valid = partial(_can_be_challenged, parser.court)
    order = next(filter(is_valid, _find_stated_orders(parser)), AppealFrom())
    is_appellate = not kind or _APPELLATE_KIND_PATTERN.search(kind.value)
    if not (order.court and order.date) and (is_appellate or order.date):
        narrated = [*filter(is_valid, _find_narrated_orders(parser))]
        narrated.sort(key=lambda other: other.date.value if other.date else "", reverse=True)
        for other in narrated:
            if _is_same_order(order, other):
                order = merge_orders(order, other)
    if order.court and order.court.value.lower() == "high court":
        order = replace(order, court=_find_only_high_court(parser.header) or order.court)
    if order == AppealFrom():
        return None
    # A writ appeal is from a single judge of the same court.
    is_internal = kind and kind.value == "writ appeal"
    return replace(order, court=parser.court) if is_internal and parser.court else order


def _find_stated_orders(parser: OrderParser) -> Iterator[AppealFrom]:
    """Yield the orders that the header, a law report or the first paragraph calls challenged."""
    header = parser.header
    for span in header.challenges[:_MAX_CLAUSE_COUNT]:
        order = parser.parse_span(span)
        if span[0] < header.prose_start and (order.date or order.court):
            yield order
    for pattern, end in (
        (_REPORT_CHALLENGE_PATTERN, _MAX_HEADNOTE_CHARACTERS),
        (_CHALLENGE_PATTERN, header.end + _FIRST_PARAGRAPH_CHARACTERS),
    ):
        for match in islice(pattern.finditer(header.text, header.start, end), _MAX_CLAUSE_COUNT):
            if (order := parser.parse_clause(match.end())) != AppealFrom():
                yield order


def _find_narrated_orders(parser: OrderParser) -> Iterator[AppealFrom]:
    """An order's court can be the subject of its sentence: "The High Court, by its order ..."."""
    header = parser.header
    for offset in islice(_find_narrated_offsets(header), _MAX_CLAUSE_COUNT):
        if not header.judgment.is_in_precedent_sentence(offset):
            subject = parser.find_last_forum((_find_sentence_start(header.text, offset), offset))
            yield merge_orders(parser.parse_clause(offset), AppealFrom(court=subject))


def _find_narrated_offsets(header: Header) -> Iterator[int]:
    """Yield the end of each word "order" that refers to the order under challenge."""
    text, narrative = header.text, (header.prose_start, header.end + _NARRATIVE_CHARACTERS)
    for match in islice(_NARRATIVE_END_PATTERN.finditer(text, *narrative), 1):
        previous_start = _find_sentence_start(text, _find_sentence_start(text, match.start()) - 1)
        yield from _find_last_dated_order(text, previous_start, match.end())
    for match in _CHALLENGE_PATTERN.finditer(text, *narrative):
        sentence = _find_sentence_start(text, match.start()), match.end() + _MAX_SUBJECT_CHARACTERS
        if _THIS_CASE_PATTERN.search(text, *sentence):
            yield match.end()
    for match in _IMPUGNED_PATTERN.finditer(text, *narrative):
        if match["is_after"]:
            start = _find_sentence_start(text, match.start())
            yield from _find_last_dated_order(text, start, match.start())
        else:
            yield match.end()


def _find_last_dated_order(text: str, start: int, end: int) -> list[int]:
    return [match.end() for match in _DATED_ORDER_PATTERN.finditer(text, start, end)][-1:]


def _find_sentence_start(text: str, offset: int) -> int:
    start = max(offset - _MAX_SENTENCE_CHARACTERS, 0)
    ends = SENTENCE_END_PATTERN.finditer(text, start, offset + 9)
    return max((end.end() for end in ends if end.end() <= offset), default=start)


def _is_same_order(order: AppealFrom, other: AppealFrom) -> bool:
    """Orders with the same date are the same. Without two dates, the courts must not differ."""
    if order.date and other.date:
        return order.date.value == other.date.value
    if order.court and other.court:
        return order.court.value in other.court.value or other.court.value in order.court.value
    return not order.date or bool(other.court and _HIGH_COURT_PATTERN.search(other.court.value))


def _can_be_challenged(court: Fact | None, order: AppealFrom) -> bool:
    """An appeal to the Supreme Court is from a High Court or a tribunal, never a trial court."""
    if not court or court.value != SUPREME_COURT or not order.court:
        return True
    return bool(_APPELLATE_FORUM_PATTERN.search(order.court.value))


def _find_only_high_court(header: Header) -> Fact | None:
    """Return the High Court that the narrative names, unless it names several."""
    courts: dict[str, Fact] = {}
    for match in _HIGH_COURT_PATTERN.finditer(header.text, 0, header.end + _NARRATIVE_CHARACTERS):
        court = find_court_name(header.text, max(match.start() - 25, 0), match.end())
        if court and _HIGH_COURT_PATTERN.search(court.value):
            courts.setdefault(court.value, court)
    return next(iter(courts.values())) if len(courts) == 1 else None
