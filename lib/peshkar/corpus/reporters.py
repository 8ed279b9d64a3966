"""What a citation's series, such as "AIR  Bom " or "()  SCC ", says about the decision."""

import re

from peshkar.legal.court_names import SUPREME_COURT
from peshkar.legal.reference_data import (
    COURT_ABBREVIATION_BY_SPELLING,
    HIGH_COURT_BY_KEYWORD,
    REPORTERS,
)

_SUPREME_COURT_SERIES = {"SC", "SCC", "SCR", "SCALE", "SCW", "INSC", "JT", "SCJ"}
# "Bom" -> "Bombay High Court"
_HIGH_COURT_BY_ABBREVIATION = {
    abbreviation: court
    for keyword, court in HIGH_COURT_BY_KEYWORD.items()
    if (abbreviation := COURT_ABBREVIATION_BY_SPELLING.get(keyword.replace(" ", "")))
}


def get_series_court(series: str) -> str | None:
    """Return the court whose decisions `series` reports, or None if it reports several."""
    words = re.findall(r"[A-Za-z]+", series)
    if words[:1] == ["AIR"] or "OnLine" in words or "Indlaw" in words:
        words = words[-1:]
        if court := _HIGH_COURT_BY_ABBREVIATION.get(words[0]):
            return court
    return SUPREME_COURT if _SUPREME_COURT_SERIES.intersection(words) else None


def rank_series(series: str) -> tuple[int, bool, int, str]:
    """Sort by the order of the reporter table, then forms with a volume, then the main series."""
    names = [name for name in REPORTERS if re.search(rf"\b{re.escape(name)}\b", series)]
    rank = REPORTERS.index(max(names, key=len)) if names else len(REPORTERS)
    return rank, not series.startswith("("), len(series), series
