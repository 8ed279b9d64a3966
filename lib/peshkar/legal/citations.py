"""The citation type and the forms of a neutral citation. `citation_parser` finds citations."""

from dataclasses import dataclass

from peshkar.legal.reference_data import REPORTERS

# "DHC", "BHC-AS": a High Court in a neutral citation, with an optional seat.
NEUTRAL_COURT_CODE = r"[A-Z]{2,6}(?:-[A-Z]{1,4})?"
# A neutral citation exactly as a court prints it on each page.
STAMPED_NEUTRAL_CITATION = rf"""(?x:
    20\d\d
    (?:
        [ ]INSC[ ]\d+                                       # "2023 INSC 412"
      | [:/]{NEUTRAL_COURT_CODE}[:/]\d+ (?:-[A-Z]{{2}}\b)?  # "2023:DHC:4521-DB"
    )
)"""
# `str.format` templates for the citation forms of recent judgments. Training samples them by index.
RECENT_CITATION_TEMPLATES = (
    "{year} INSC {number}",
    "{year}:DHC:{number}",
    "{year}:KER:{number}",
    "{year}:BHC-AS:{number}-DB",
    "{year} SCC OnLine SC {number}",
)


@dataclass(frozen=True, slots=True)
class Citation:
    """A citation at offsets `start` to `end`.

    `text` is its normal form, and `key` is the part of `text` that is common to every way of
    citing the report: "(1997) 226 ITR 625" has the key "226 ITR 625".
    """

    start: int
    end: int
    text: str
    key: str
    series: str
    year: int | None

    @property
    def reporter(self) -> str:
        """The series without its sub-series: "SCC" for "SCC (Cri)"."""
        return self.series.partition(" (")[0]

    @property
    def is_listed(self) -> bool:
        """Whether the reporter is in `data/reporters.csv`. Any other is recognised by its form."""
        return self.reporter in REPORTERS

    @property
    def rank(self) -> int:
        """Sort key, lowest preferred: main series, sub-series such as "SCC (Cri)", unlisted."""
        if not self.is_listed:
            return 2 * len(REPORTERS)
        return REPORTERS.index(self.reporter) + len(REPORTERS) * (self.reporter != self.series)

    @property
    def is_neutral(self) -> bool:
        return self.series in ("INSC", "neutral")
