"""Parse the court, the date and the case number in the description of an order."""

import re
from dataclasses import dataclass

from peshkar.annotations.record import AppealFrom, Fact
from peshkar.legal.case_number_parser import CaseNumber, find_case_numbers
from peshkar.legal.court_names import find_court_name
from peshkar.legal.dates import find_dates
from peshkar.record.case.header import Header
from peshkar.text.spans import OffsetRange
from peshkar.text.whitespace import make_word_set

# "judgment", "Orders"
ORDER_WORD = r"(?i:judge?ments?|orders?|decrees?|awards?|decisions?)\b"
SENTENCE_END_PATTERN = re.compile(
    r"(?:(?<=[a-z]{4})|(?<=\d{4})|(?<=[)'\"]))\.\s+(?=[A-Z]|\d[\d.]*\s)"
)
# The start of a clause that says what the order did: "whereby the High Court dismissed ...".
_EFFECT_PATTERN = re.compile(
    r"\b(?:where(?:by|in|under)|(?:by|vide|under)\s+which)\b", re.IGNORECASE
)
# A word that starts the description of an earlier order, or of the reasons.
_EARLIER_ORDER_PATTERN = re.compile(
    r"""
    \b(?=[acfhmqrstuw])
    (?:
        which\s+(?:has|was|in\s+turn) | while | arising | against | challenging | assailing
      | (?:(?:confirm|affirm|revers|quash)(?:ing|ed) | upholding | upheld | modifying) \s+ (?!by\b)
      | set(?:ting)?\s+aside | following\s+grounds | held | that
    )\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
_ORDER_WORD_PATTERN = re.compile(rf"\b{ORDER_WORD}")
# A capitalised word of a court's name or of its place.
_NAME_WORD = r"""
    (?!(?i:of|by|in|on|for|the|dated|passed|order|judgment|no|under|vide|learned)\b)
    [A-Z\d][\w.()&'/-]*+ (?:[ ](?:st|nd|rd|th)\b)?
"""
_FORUM_PATTERN = re.compile(
    rf"""
    \b(?i:by|of|before|the)\s+ (?i:(?:the|an?|learned|ld|hon'ble|court\s+of)\b\.?\s*)*+
    (?P<name>
        (?:{_NAME_WORD} [\s,]{{1,80}}+ (?:(?:and|&|cum)\s+)?){{0,7}}?   # "Additional Sessions "
        (?=[A-Z])
        (?i:
            judge | court | magistrate | tribunal | commission(?:er)? | forum | authority | board
          | collector | officer | munsif+ | arbitrator | controller | registrar | secretary
          | director | engineer
          | centre | cit | asj | adj | [ac]*jm | jmfc
        )\b
        (?:\s+(?i:of) (?:\s+{_NAME_WORD}){{1,3}})?                      # " of Income Tax"
        (?:[ ]?\([^()'"]{{1,30}}\) | (?:[ ]Class)?[ ]?-[ ]?[\dIVX]+\b)* # "(Appeals)-2"
        (?:,?\s+(?i:first\s+class))?
        (?:                                                             # ", Pune"
            (?:,|\s+at|\s+(?i:and|&)) (?:\s+(?={_NAME_WORD})[A-Z][A-Za-z]{{2,}}+(?![.(]\w)){{1,4}}
        ){{0,2}}
    )
    """,
    re.VERBOSE,
)
_GENERAL_FORUM_WORDS = make_word_set("authority board commission court forum judge officer")
# "a learned Single Judge of this Court"
_SAME_COURT_PATTERN = re.compile(r"single\s+(?:judge|bench)|of\s+this\s+court", re.IGNORECASE)
# "dated ", "Dt. ", "passed on ", "passed by the High Court on "
_DATE_PREFIX_PATTERN = re.compile(
    r"(?:\b(?:dated?|dt|dtd|of|order)|(?<!granted)(?<!filed)\s+on)\W*(?:the\s+)?$", re.IGNORECASE
)
_MAX_CLAUSE_CHARACTERS, _MAX_EFFECT_CHARACTERS, _MAX_SUBJECT_CHARACTERS = 400, 160, 40


@dataclass(frozen=True, slots=True)
class OrderParser:
    """`court`, `date` and `numbers` are those of the judgment that describes the orders."""

    header: Header
    court: Fact | None
    date: Fact | None
    numbers: list[CaseNumber]

    def parse_span(self, span: OffsetRange) -> AppealFrom:
        return AppealFrom(self._find_forum(span), self._find_date(span), self._find_number(span))

    def parse_clause(self, start: int) -> AppealFrom:
        """Parse the words after "order", from `start` until they describe another order."""
        text = self.header.text
        end = _find_stop(text, start, start + _MAX_CLAUSE_CHARACTERS, SENTENCE_END_PATTERN)
        end = _find_stop(text, start, end, _EARLIER_ORDER_PATTERN)
        effect = _EFFECT_PATTERN.search(text, start, end)
        if not effect:
            return self.parse_span((start, end))
        order = self.parse_span((start, effect.start()))
        end = min(end, effect.end() + _MAX_EFFECT_CHARACTERS)
        span = effect.end(), _find_stop(text, effect.end(), end, _ORDER_WORD_PATTERN)
        forum = self._find_forum(span)
        subject = forum if forum and forum.start < span[0] + _MAX_SUBJECT_CHARACTERS else None
        return merge_orders(order, AppealFrom(subject, None, self._find_number(span)))

    def find_last_forum(self, span: OffsetRange) -> Fact | None:
        forums = [*_FORUM_PATTERN.finditer(self.header.text, *span)]
        return self._find_forum((forums[-1].start(), span[1])) if forums else None

    def _find_date(self, span: OffsetRange) -> Fact | None:
        for fact in find_dates(self.header.text, *span):
            if _DATE_PREFIX_PATTERN.search(self.header.get_text_before(fact.start, 60)):
                return fact if not self.date or fact.value < self.date.value else None
        return None

    def _find_number(self, span: OffsetRange) -> Fact | None:
        text = self.header.text
        own_serials = [set(number.parse_serial(text)) for number in self.numbers]
        for number in find_case_numbers(text, *span):
            if not any(serial.issuperset(number.parse_serial(text)) for serial in own_serials):
                return self.header.make_fact(number.start, number.end)
        return None

    def _find_forum(self, span: OffsetRange) -> Fact | None:
        """Return the court that made the order. It is `court` for an order of its single judge."""
        text, court = self.header.text, self.court
        known_court, forum = find_court_name(text, *span), _FORUM_PATTERN.search(text, *span)
        same_court = _SAME_COURT_PATTERN.search(text, *span)
        if known_court and (not forum or same_court or known_court.start <= forum.end()):
            return known_court
        if same_court and (not forum or same_court.start() < forum.end()):
            is_high_court = court and court.value.endswith("High Court")
            return Fact(court.value, *same_court.span()) if court and is_high_court else None
        is_named = forum and forum["name"].lower() not in _GENERAL_FORUM_WORDS
        return self.header.make_fact(*forum.span("name")) if forum and is_named else None


def merge_orders(order: AppealFrom, other: AppealFrom) -> AppealFrom:
    """Return `order` with its missing parts taken from `other`."""
    return AppealFrom(
        order.court or other.court, order.date or other.date, order.case_number or other.case_number
    )


def _find_stop(text: str, start: int, end: int, pattern: re.Pattern[str]) -> int:
    stop = pattern.search(text, start, end)
    return stop.start() if stop else min(end, len(text))
