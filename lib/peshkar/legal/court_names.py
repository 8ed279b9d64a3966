"""Find the standard name of the Supreme Court, a High Court or a tribunal."""

import re

from peshkar.annotations.record import Fact
from peshkar.legal.reference_data import (
    HIGH_COURT_BY_CODE,
    HIGH_COURT_BY_KEYWORD,
    HIGH_COURT_BY_STATE,
    TRIBUNAL_BY_SPELLING,
    normalise_abbreviation,
)

SUPREME_COURT = "Supreme Court of India"


def _make_key(name: str) -> str:
    """Return the letters of `name` without "and", which is also written "&" or omitted."""
    return normalise_abbreviation(re.sub(r"(?i)\band\b", "", name))


def _join_names(names: list[str]) -> str:
    """Return a pattern for any of `names`, longest first, with any punctuation between words.

    Up to two letters can follow a name: a plural, or an "AT" that lacks its space.
    """
    return "|".join(
        r"\W{0,40}+(?:and\W{1,40}+)?".join(re.findall(r"(?!and\b)\b\w+", name)) + r"\w{0,2}\b"
        for name in sorted(names, key=len, reverse=True)
    )


_HIGH_COURT_BY_KEY = {_make_key(word): name for word, name in HIGH_COURT_BY_KEYWORD.items()}
_TRIBUNAL_BY_KEY = {_make_key(spelling): name for spelling, name in TRIBUNAL_BY_SPELLING.items()}
_STATE_BY_KEY = {_make_key(state): state for state in HIGH_COURT_BY_STATE}
_HIGH_COURT_KEYWORD = _join_names([*HIGH_COURT_BY_KEYWORD])
_STATE = _join_names([*HIGH_COURT_BY_STATE])
# A word that every name below contains. It is much faster to search for than the names.
_NAME_HINT_PATTERN = re.compile(
    r"""co\s?u\s?r\s?t|c\so\su|high|hc\b|tribunal|commis|consumer|board|authority|council|forum
    |income|custom|national|central|motor|itat|nclt|nclat|cdrc|estat|egat|dsat|mact""",
    re.IGNORECASE | re.VERBOSE,
)
_COURT_NAME_PATTERN = re.compile(
    rf"""
    \b(?:
        (?P<supreme>{r"\s{0,6}".join("supremecourt")} (?:\s+of\s+india)?)   # "S U P R E M E ..."
      | (?P<keyword_before>{_HIGH_COURT_KEYWORD}) \.?\s+ (?:high\s*court|HC\b) # "Patna High Court"
      | (?:high\s*court | court(?=\s+of\s+judicature))                      # "High Court"
        (?:\W{{1,80}}+(?:of|at|for|the|states?|judicature|judicate|in)\b){{0,7}}   # " of the"
        \W{{1,80}}+ (?:new\s+)? (?P<keyword_after>{_HIGH_COURT_KEYWORD})    # " Patna"
      | (?:(?P<state>{_STATE})\W{{1,9}})?                                   # "Maharashtra "
        (?P<tribunal>{_join_names([*TRIBUNAL_BY_SPELLING])})
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_STATE_PATTERN = re.compile(rf"\b(?:{_STATE})", re.IGNORECASE)
# "State of Madhya Pradesh", "State of M.P."
_STATE_PARTY_PATTERN = re.compile(r"(?:state|government|govt\.?)\s+of\s+(.+)", re.IGNORECASE)
_STATE_BY_INITIALS = {
    **{"ap": "Andhra Pradesh", "hp": "Himachal Pradesh", "jk": "Jammu and Kashmir"},
    **{"mp": "Madhya Pradesh", "up": "Uttar Pradesh"},
}
_MAX_NAME_CHARACTERS, _MAX_STATE_DISTANCE_CHARACTERS = 200, 60


def find_court_name(text: str, start: int, end: int) -> Fact | None:
    """Return the first known court whose name starts in `text[start:end]`, or None."""
    if not _NAME_HINT_PATTERN.search(text, start, end):
        return None
    match = _COURT_NAME_PATTERN.search(text, start, end + _MAX_NAME_CHARACTERS)
    if not match or match.start() >= end:
        return None
    if match["supreme"]:
        return Fact(SUPREME_COURT, *match.span())
    if keyword := match["keyword_before"] or match["keyword_after"]:
        return Fact(_look_up(_HIGH_COURT_BY_KEY, keyword), *match.span())
    return Fact(_get_tribunal_name(text, match), *match.span())


def get_court_by_code(code: str) -> str | None:
    """Return the court that a citation or a registry abbreviates as `code`: "DHC", "Bom"."""
    key = normalise_abbreviation(code)
    if key in ("sc", "supreme"):
        return SUPREME_COURT
    if key == "cic":
        return "Central Information Commission"
    return HIGH_COURT_BY_CODE.get(key) or _HIGH_COURT_BY_KEY.get(key)


def get_high_court_by_party(party_name: str) -> str | None:
    """Return the High Court of the State if `party_name` is one: "State of U.P."."""
    match = _STATE_PARTY_PATTERN.match(party_name)
    key = _make_key(match[1]) if match else ""
    return HIGH_COURT_BY_STATE.get(_STATE_BY_KEY.get(key) or _STATE_BY_INITIALS.get(key, ""))


def _look_up(name_by_key: dict[str, str], spelling: str) -> str:
    """Return the name for `spelling`, which can have a suffix of up to two letters."""
    key = _make_key(spelling)
    return name_by_key.get(key) or name_by_key.get(key[:-1]) or name_by_key[key[:-2]]


def _get_tribunal_name(text: str, match: re.Match[str]) -> str:
    """Each State has its own tribunals, so their names start with the State if the text has it."""
    name = _look_up(_TRIBUNAL_BY_KEY, match["tribunal"])
    if name.startswith(("State", "Real Estate")):
        state = _STATE_PATTERN.search(
            text, match.start(), match.end() + _MAX_STATE_DISTANCE_CHARACTERS
        )
        if state:
            return f"{_look_up(_STATE_BY_KEY, state[0])} {name}"
    return name
