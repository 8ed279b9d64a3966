"""Find the city in which the court sat."""

import re

from peshkar.annotations.record import Fact
from peshkar.legal.court_names import SUPREME_COURT
from peshkar.legal.reference_data import SEAT_BY_SPELLING, normalise_abbreviation
from peshkar.record.case.header import Header

# A heading can have spaces between its letters: "I N D O R E".
_SEAT_BY_LETTERS = {spelling.replace(" ", ""): seat for spelling, seat in SEAT_BY_SPELLING.items()}
_CITY = "|".join(r"\s*+".join(letters) for letters in _SEAT_BY_LETTERS)
_CITY_PATTERN = re.compile(
    rf"""
    \b(?P<bench_before>bench\W{{1,4}}at\s+)?                    # "BENCH AT "
    (?<!court[ ]of[ ]) (?P<city>{_CITY})\b                      # not "High Court of Delhi"
    (?!\s+high\s+court | \s*(?:&|and)\s+kashmir)
    (?P<bench_after>\W{{1,3}}(?:\w\W{{1,3}})?bench(?!\s+at))?   # ' "A" BENCH'
    """,
    re.IGNORECASE | re.VERBOSE,
)
# "\nNEW DELHI;" below the Supreme Court's signatures.
_SIGNATURE_CITY_PATTERN = re.compile(r"[\n)\]][ \t]*+(?P<city>new delhi)\b", re.IGNORECASE)
# The rest of the heading's line, and up to three more lines that name no party.
_HEADING_REST_PATTERN = re.compile(
    r"""
    [^\n]{0,200}+
    (?:\s{1,400}+ (?![^\n]*(?:\.\.\.|\b(?:vs?\.?\s|versus|between|[swdr]/o))) [^\n]{1,200}+){0,3}
    """,
    re.IGNORECASE | re.VERBOSE,
)
_FOOTER_CHARACTERS = 1500


def find_seat(header: Header, court: Fact | None) -> Fact | None:
    """Return the city in the heading of `court`. A named bench takes priority over other cities."""
    if not court:
        return None
    text = header.text
    if court.value == SUPREME_COURT:
        start = max(len(text) - _FOOTER_CHARACTERS, header.prose_start)
        city = _SIGNATURE_CITY_PATTERN.search(text, start)
    else:
        city = _find_city(
            text, header.get_line_start(court.start), _find_heading_end(header, court)
        )
        city = city or _find_city(text, *(header.database.court or (0, 0)))
    if not city:
        return None
    return Fact(_SEAT_BY_LETTERS[normalise_abbreviation(city["city"])], *city.span("city"))


def _find_city(text: str, start: int, end: int) -> re.Match[str] | None:
    """Return the city of "Bench at X", or else of "X Bench", or else the last city."""
    cities = reversed([*_CITY_PATTERN.finditer(text, start, end)])
    return max(
        cities,
        key=lambda city: (bool(city["bench_before"]), bool(city["bench_after"])),
        default=None,
    )


def _find_heading_end(header: Header, court: Fact) -> int:
    """The heading ends at the first case number, or at the title if it is a database's."""
    is_database = court.end <= header.start
    rest = None if is_database else _HEADING_REST_PATTERN.match(header.text, court.end, header.end)
    number_starts = (number.start for number in header.case_numbers if number.start > court.end)
    return min(rest.end() if rest else court.end, next(number_starts, header.end))
