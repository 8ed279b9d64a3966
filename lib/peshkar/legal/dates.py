"""Parse dates, day first."""

import re
from collections.abc import Iterator
from datetime import date

from peshkar.annotations.record import Fact
from peshkar.legal.years import YEAR

# "Sep", "Sept", "September"
_MONTH_NAME = r"""
    jan(?:uary)? | feb(?:ruary)? | mar(?:ch)? | apr(?:il)? | may | june? | july? | aug(?:ust)?
  | sep(?:t|tember)? | oct(?:ober)? | nov(?:ember)? | dec(?:ember)?
"""
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CARDINALS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen twenty"""
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
    thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
_VALUE_BY_WORD = {
    **{word: value for value, word in enumerate(_CARDINALS.split(), 1)},
    **{word: value for value, word in enumerate(_ORDINALS.split(), 1)},
    **{"thirty": 30, "thirtieth": 30, "nineth": 9, "forteenth": 14},
}
_NUMBER_WORD = f"(?:{'|'.join(sorted(_VALUE_BY_WORD, key=len, reverse=True))})"
_NUMBER_WORD_PATTERN = re.compile(_NUMBER_WORD, re.IGNORECASE)
# "TWENTY SECOND"
_NUMBER_IN_WORDS = rf"{_NUMBER_WORD} (?:[ \t-]{{0,9}}{_NUMBER_WORD})?"
# "th" in "4th"
_ORDINAL_SUFFIX = r"(?:\s{0,3}(?:st|nd|rd|th))?"
# "2021", "TWO THOUSAND AND TWENTY ONE"
_FULL_YEAR = rf"(?:{YEAR}(?!\d) | two\s+thousand (?:\s+and)? (?:\s+{_NUMBER_IN_WORDS})?)"
_DATE_PATTERNS = [
    re.compile(pattern, re.IGNORECASE | re.VERBOSE)
    for pattern in (
        # "04.03.2021", "4/3/21", "4..3..2021", or "07/04.03.2021" with an order's number first.
        rf"""
        (?=\d) (?<!\d) (?:(?<!\d[./-]) | (?<=/)(?=\d\d?[.-]\d\d?[.-]{YEAR}))
        (?P<day>[0-3]?\d) [ ]{{0,3}}[./-]\.?\s{{0,2}} (?P<month>[01]?\d)
        [ ]{{0,2}}[./-]\.?\s{{0,2}} (?P<year>{YEAR}|\d\d) (?![./-]?\d)
        """,
        # "4th day of March, 2021"
        rf"""
        (?=\d) (?<!\d) (?P<day>[0-3]?\d) {_ORDINAL_SUFFIX} [\s.,/-]{{0,80}}+
        (?:day\s{{1,40}})? (?:of\s{{1,40}})?
        (?P<month>{_MONTH_NAME}) [\s.,'/-]{{0,80}}+ (?P<year>{_FULL_YEAR})
        """,
        # "March 4, 2021", or "March O4, 2021" with a letter typed for the zero.
        rf"""
        \b(?P<month>{_MONTH_NAME}) [\s.,]{{0,20}}+ (?P<day>[0-3O]?\d) {_ORDINAL_SUFFIX}
        [\s,.]{{1,20}}+ (?P<year>{YEAR}) (?!\d)
        """,
        # "FOURTH DAY OF MARCH TWO THOUSAND AND TWENTY ONE"
        rf"""
        \b(?=[efnst])(?P<day>{_NUMBER_IN_WORDS}) \s+ day\s+of\s+
        (?P<month>{_MONTH_NAME}) [\s,]{{1,200}}+ (?P<year>{_FULL_YEAR})
        """,
    )
]


def find_dates(text: str, start: int, end: int) -> list[Fact]:
    """Return the valid dates in `text[start:end]`, in order and in ISO format.

    A two-digit year is in 1950 to 2049.
    """
    facts = (fact for pattern in _DATE_PATTERNS for fact in _parse_dates(pattern, text, start, end))
    return sorted(facts, key=lambda fact: fact.start)


def _parse_dates(pattern: re.Pattern[str], text: str, start: int, end: int) -> Iterator[Fact]:
    for match in pattern.finditer(text, start, end):
        month = match["month"].lower()
        month_number = int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
        # "two thousand" is omitted, which leaves a two-digit year.
        year = _parse_number(match["year"].lower().rpartition("thousand")[2])
        year += 0 if year > 100 else 2000 if year < 50 else 1900
        try:
            value = date(year, month_number, _parse_number(match["day"]))
        except ValueError:
            continue
        yield Fact(value.isoformat(), *match.span())


def _parse_number(number: str) -> int:
    if number[-1:].isdigit():
        return int(number.lstrip("Oo"))
    return sum(_VALUE_BY_WORD[word.lower()] for word in _NUMBER_WORD_PATTERN.findall(number))
