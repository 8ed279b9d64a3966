"""Load the reporters and courts in `data/`. Semicolons separate the values within a cell."""

import csv
from pathlib import Path


def _read_rows(file_name: str) -> list[dict[str, str]]:
    path = Path(__file__).with_name("data") / file_name
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def normalise_abbreviation(abbreviation: str) -> str:
    """Return the letters and digits in lower case: "Cri. L.J." gives "crilj"."""
    return "".join(filter(str.isalnum, abbreviation)).lower()


# The rows are in order of preference for a precedent's key. The `format` column is one of:
#   annual        volume numbers restart each year: "(2011) 9 SCC 904"
#   continuous    volume numbers never restart, so the year is optional: "226 ITR 625"
#   volume first  like annual, but the volume may precede the year: "II (2011) CPJ 904"
#   special       the series has its own pattern in `citation_parser`: "AIR 1973 SC 1461"
_REPORTER_ROWS = _read_rows("reporters.csv")
REPORTERS = tuple(row["name"] for row in _REPORTER_ROWS)
CONTINUOUS_REPORTERS = tuple(row["name"] for row in _REPORTER_ROWS if row["format"] == "continuous")
VOLUME_FIRST_REPORTERS = tuple(
    row["name"] for row in _REPORTER_ROWS if row["format"] == "volume first"
)
# "crllj" -> "Cri LJ"
REPORTER_BY_SPELLING = {
    normalise_abbreviation(spelling): row["name"]
    for row in _REPORTER_ROWS
    for spelling in (row["name"], *row["spellings"].split(";"))
    if spelling and row["format"] != "special"
}
# "bombay" -> "Bom"
COURT_ABBREVIATION_BY_SPELLING = {
    normalise_abbreviation(spelling): row["abbreviation"]
    for row in _read_rows("court_abbreviations.csv")
    for spelling in row["spellings"].split(";")
}
_HIGH_COURT_ROWS = _read_rows("high_courts.csv")
# "dhc" -> "Delhi High Court"
HIGH_COURT_BY_CODE = {
    code.lower(): row["name"] for row in _HIGH_COURT_ROWS for code in row["codes"].split(";")
}
# "lucknow" -> "Allahabad High Court"
HIGH_COURT_BY_KEYWORD = {
    keyword.lower(): row["name"]
    for row in _HIGH_COURT_ROWS
    for keyword in row["keywords"].split(";")
}
# "Goa" -> "Bombay High Court"
HIGH_COURT_BY_STATE = {
    state: row["name"] for row in _HIGH_COURT_ROWS for state in row["states"].split(";")
}


def _map_spellings_to_names(file_name: str) -> dict[str, str]:
    return {
        spelling.lower(): row["name"]
        for row in _read_rows(file_name)
        for spelling in (row["name"], *row["spellings"].split(";"))
        if spelling
    }


# "cestat" -> "Customs, Excise and Service Tax Appellate Tribunal"
TRIBUNAL_BY_SPELLING = _map_spellings_to_names("tribunals.csv")
# "bangalore" -> "Bengaluru"
SEAT_BY_SPELLING = _map_spellings_to_names("seats.csv")

# The rows are in order of priority, because a case type can contain several phrases.
_CASE_KIND_ROWS = _read_rows("case_kinds.csv")
# "letters patent" -> "writ appeal"
CASE_KIND_BY_PHRASE = {
    phrase: row["kind"] for row in _CASE_KIND_ROWS for phrase in row["phrases"].split(";")
}
# "wpc" -> "writ petition"
CASE_KIND_BY_ABBREVIATION = {
    abbreviation.lower(): row["kind"]
    for row in _CASE_KIND_ROWS
    for abbreviation in row["abbreviations"].split(";")
    if abbreviation
}
