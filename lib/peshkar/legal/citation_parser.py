"""Parse law-report and neutral citations into one normal form for each series.

The parser finds each year, then matches one pattern before it and one of several after it. A
reporter is matched by its form and then looked up, so the table's size does not affect speed.
"""

import re
from collections.abc import Iterator

from peshkar.legal.citations import NEUTRAL_COURT_CODE, Citation
from peshkar.legal.party_names import VERSUS_PATTERN
from peshkar.legal.reference_data import (
    CONTINUOUS_REPORTERS,
    COURT_ABBREVIATION_BY_SPELLING,
    REPORTER_BY_SPELLING,
    VOLUME_FIRST_REPORTERS,
    normalise_abbreviation,
)
from peshkar.legal.roman_numerals import parse_numeral
from peshkar.legal.years import YEAR

_SUB_SERIES_BY_SPELLING = {
    "cri": "Cri",
    "crl": "Cri",
    "cr": "Cri",
    "criminal": "Cri",
    "ls": "L&S",
    "lands": "L&S",
    "civ": "Civ",
    "sc": "SC",
}
# The reporters that number each sub-series or court separately.
_REPORTERS_WITH_SUB_SERIES = ("SCC", "RCR", "LiveLaw")
# The reporters that number only their criminal series separately.
_REPORTERS_WITH_CRIMINAL_SERIES = ("MLJ", "LW", "ALD", "ALT", "Bom CR")
# An annual series with a volume this high was numbered continuously at the time: "45 Bom LR 123".
_UNDATED_VOLUMES = range(20, 150)
_MAX_SCT_VOLUME = 4
# The distance from a citation within which "v." shows that it belongs to a case.
_VERSUS_DISTANCE_CHARACTERS = 160


def _make_abbreviation_regex(letters: str) -> str:
    """Return a regex for `letters` with optional dots and spaces: "SCC" also matches "S. C. C."."""
    return r"\.?\s?".join(letters) + r"\.?"


_SEPARATOR = r"[\s,]{0,60}+"
# As `_SEPARATOR`, or the hyphen in "2006-2-LW-377".
_DASHED_SEPARATOR = rf"{_SEPARATOR} (?:[-–]\s?)?"
# "2011) ", "1949-50] ": the year with its closing bracket.
_REPORT_YEAR = rf"(?P<year>{YEAR}) (?:-\d\d(?=[)\]]))? \s?[)\]}}]? {_SEPARATOR}"
# "904", "at page 904". The next citation may follow without a space: "9041974 Indlaw SC 445".
_PAGE = rf"""
    {_DASHED_SEPARATOR} (?:(?:at\s)?(?:[pP]age(?:\sNo\.)?|pg\.?|[pP]\.)[\s-]?)?
    (?P<page> \d{{1,4}}?(?={YEAR}\s(?i:Indlaw)) | \d{{1,6}}+(?!\d) )
    (?!\.\d\d?\.\d)                                         # not the day of "12.03.2019"
    (?!(?:/|\sof\s){YEAR}\b(?![\s(]{{1,2}}[\dA-Z]))           # not the case number "I.A. 20/2019"
"""
# "SC", "(Bom.)", "Andhra Pradesh"
_COURT = r"""
    \(? (?!Para)
    (?P<court>
        sc | (?i:Supreme\s++Court)
      | [A-Z][A-Za-z.&]{0,12} (?: \s{1,3} (?!Page|(?<=C\s)P\.) [A-Z&][A-Za-z.]{0,10} ){0,2}+
    ) \)?
"""
# "Supp", "(Suppl.)"
_SUPPLEMENT = rf"\(? (?i:supp?l?)(?![a-zA-RT-Z])\.? \)? {_SEPARATOR}"
# "SCC", "Crl.L.J.", "All ER", "L. Ed. 2d", "taxmann.com": up to five capitalised words.
_REPORTER = r"""(?P<reporter>
    (?:[A-Z]|taxman|scc\b|scale\b) [A-Za-z.&]{0,24}+ (?:['’]s)?+
    (?:
        (?: \s{1,3} | [ ]?\r?\n\s{1,40}+ )
        (?!(?i:Supp?l?\b[\s.]*+\(|(?<=SCC\s)Sup|Page)) [A-Z&] [A-Za-z.&]{0,12}+
    ){0,4}+
    (?:\s?[23][dD]\b)?+
)"""
# "9", "(9)", "Vol. 9", "II", or the "II" of "IILLJ"
_VOLUME = r"""
    (?:Vol(?:ume|\.)?\s?)? [(\[{]?\s?
    (?P<volume> \d{1,3} | (?:I{1,3}|IV|VI{0,3}|I?X|XV?I{1,3}|XI?V) (?=[)\s-]|\.?[LM]\.?L\.?J) )
    \s?[)\]}.]?
"""

# A year that is not part of a longer number, unless it starts an Indlaw citation.
_YEAR_PATTERN = re.compile(rf"{YEAR} (?!\d) (?: (?<!\d{{5}}) | (?=\s(?i:Indlaw)) )", re.VERBOSE)
# Rejects most years, which are in dates and titles, before any other pattern is tried.
_NON_CITATION_SUFFIX_PATTERN = re.compile(r"[,.]?\s{1,3}(?!tax|sc|sup)[a-z]")
_PREFIX_PATTERN = re.compile(
    rf"""
    (?:
        (?<![A-Za-z])
        (?P<reporter>
            {_make_abbreviation_regex("AIR")}               # "AIR " in "AIR 1973 SC 1461"
            (?:\s?(?i:Online))?
          | {_make_abbreviation_regex("ILR")}
          | {_make_abbreviation_regex("JT")}
        )
        (?:\s?\(\d\d\))? {_DASHED_SEPARATOR} [(\[]?         # a volume: "AIR (37) 1950 SC 27"
      | (?i:MANU) \s?[/-]\s? (?P<court>[A-Z]{{2,4}})        # "MANU/SC/0123/" in "MANU/SC/0123/2010"
        \s?[/-]\s? (?P<number>\d{{1,5}}) \s?[/-]\s?
      | [(\[{{]\s?                                          # "(" in "(2011) 9 SCC 904"
    )$
    """,
    re.VERBOSE,
)
# "II " in "II (2011) CPJ 904", "160 " in "160 (2009) DLT 631"
_LEADING_VOLUME_PATTERN = re.compile(r"\b(?P<volume>I{1,3}|IV|\d{1,3})\s?$")
_REPORT_PATTERN = re.compile(
    rf"""
    {_REPORT_YEAR} (?:[-–]\s?)?
    (?P<supplement_before_volume>{_SUPPLEMENT})?                    # "1993 Supp (2) SCC 12"
    (?:L\.?\s?R\.?\s(?=\d{{1,3}}\s[A-Z]))?                          # "(1875) LR 10 QB 383"
    (?:{_VOLUME} {_DASHED_SEPARATOR})?                              # "2011 (9) SCC 904"
    (?P<supplement_after_volume>{_SUPPLEMENT})?                     # "1993 (2) Supp SCC 12"
    {_REPORTER} {_SEPARATOR}
    (?P<supplement_after_reporter>{_SUPPLEMENT})?                   # "1993 SCC Supp (2) 12"
    (?:\( (?P<series>[A-Za-z][A-Za-z&. ]{{1,8}}) \) {_SEPARATOR})?  # "(2009) 2 SCC (Cri) 12"
    (?:\( (?P<volume_after_reporter>\d{{1,2}}) \))?                 # "1963 SCR (2) 1"
    (?: (?<=SCC) : (?! \s?{YEAR} ) )?                               # "(1997) 16 SCC: 721"
    {_PAGE}
    """,
    re.VERBOSE,
)
_ONLINE_PATTERN = re.compile(
    rf"""
    {_REPORT_YEAR} -?
    (?:
        (?P<scc_online>                                     # "2020 SCC OnLine Del 123"
            \(? (?i:{_make_abbreviation_regex("SCC")} [\s-]*+ On\s?-?\s?Line) \)?
        )
      | (?i:Indlaw)                                         # "2008 Indlaw SC 123"
    )
    {_DASHED_SEPARATOR} {_COURT} {_PAGE}
    """,
    re.VERBOSE,
)
_COURT_REPORT_PATTERN = re.compile(
    rf"""
    {_REPORT_YEAR} (?:-(?=[A-Z]))?
    (?:{_VOLUME} (?!(?<=\d)\d) {_SEPARATOR})?               # "JT 1991 (2) SC 443"
    (?P<air>                                                # "1973 AIR 1461", but not the end of
        {_make_abbreviation_regex("AIR")} {_SEPARATOR}      # a date before "AIR 1973 SC 1461"
        (?! {YEAR} \s{{1,3}} \(?[A-Z][A-Za-z. ]{{1,14}}\)? \s{{0,3}} \d++ (?![\s(]{{1,2}}[\d(]) )
    )?
    (?:{_COURT})? (?:\s?\([DF]B\))? {_PAGE}
    (?P<supreme_court> \s?\(S\.?C\.?\) )?                   # "AIR 1961 1047 (SC)"
    """,
    re.VERBOSE,
)
# ":", "/" or a space
_NEUTRAL_SEPARATOR = r"(?: \s?[:/–_.-]\s{0,3} | \s )"
_NEUTRAL_PATTERN = re.compile(
    rf"""
    (?P<year>{YEAR}) {_NEUTRAL_SEPARATOR}                   # "2023:DHC:4521", "2023/DHC/004521"
    (?P<court>{NEUTRAL_COURT_CODE}) {_NEUTRAL_SEPARATOR}
    (?P<page>\d{{1,7}}) (?![\d/])
    (?:[:-](?P<bench>DB|FB))?                               # Division Bench or Full Bench
    """,
    re.VERBOSE,
)
# "DHC", "KER", "RJ-JD". Any other code needs colons, because "2019/ABC/123" is a file number.
_HIGH_COURT_CODE_PATTERN = re.compile(r"[A-Z]*HC|KER\b|GAU\b|RJ-")
_UNDATED_PATTERN = re.compile(
    rf"""
    (?P<volume>[1-9] (?<![\w./].) \d{{0,2}}+) \s{{0,3}}+ -? # "226 ITR 625", "425 U.S. 435"
    (?=
        {_REPORTER} (?:\s?\( (?P<series>[A-Z][A-Za-z.]{{1,4}}) \))?
        (?:\s?\( \d{{1,2}}\s[A-Z][a-z]{{2,5}}\.? \))?       # "5 U.S. (1 Cranch) 137"
        {_PAGE}
    )
    """,
    re.VERBOSE,
)
# "ILR 34 Bom 618", "I.L.R. (Patna) 459": a citation whose year is absent or precedes it.
_ILR_PATTERN = re.compile(
    rf"""
    {_make_abbreviation_regex("ILR")} (?<![A-Za-z]ILR) {_SEPARATOR}
    (?: \(? (?P<volume>\d{{1,2}}) \)? \s{{1,3}} )? {_COURT} {_PAGE}
    (?(volume) | (?!,\s*+\d) )                              # not the volume in "Mad., 38, 374"
    """,
    re.VERBOSE,
)
_PRECEDING_YEAR_PATTERN = re.compile(rf"[(\[]?(?P<year>{YEAR})[)\]]?\s{{0,3}}$")
# Until this year, the Indian Law Reports numbered each court's volumes continuously.
_LAST_CONTINUOUS_ILR_YEAR = 1936
# A word that makes "2008, Criminal Appeal No. 83" or "1996 Section 34" something else.
_NON_REPORTER_PATTERN = re.compile(
    r"""
    (?: Nos? | Rs | Dt | Dated | DD | Of | With | And | In | On | The | At | To | Vol | Page | Pg
      | Paras? | Paragraphs? | Act | Sections? | Sec | Rules? | Articles? | Art | Order | Clause
      | Part | Chapter | Appeal | Petition | Edn? | Edition | Annexure | Exh? | PW | DW | VS
      | Jan(?:uary)? | Feb(?:ruary)? | Mar(?:ch)? | Apr(?:il)? | May | June? | July? | Aug(?:ust)?
      | (?:Sept?|Nov|Dec)(?:ember)? | Oct(?:ober)?
      | Versus | For | Etc | AY | WP | CWP | SLP | CA | OA | ITA | IPC | FIR | AIR | ILR
    )\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
# "2008, ", "2012 1. " or "CRR-2406": the end of a phrase, a list number or a case number.
_NON_CITATION_PUNCTUATION_PATTERN = re.compile(r"^\d{4},|\d\.|[A-Z]-\d")


def find_citations(text: str) -> list[Citation]:
    """Return the citations in `text`, sorted by offset and without overlaps.

    A citation of a reporter that is not in the table is returned only near a "v.".
    """
    dated = (
        _parse_citation_at(text, year.start())
        for year in _YEAR_PATTERN.finditer(text)
        if not _NON_CITATION_SUFFIX_PATTERN.match(text, year.end())
        or _follows_manu_separator(text, year.start())
    )
    candidates = [*filter(None, dated), *_find_undated_citations(text), *_find_ilr_citations(text)]
    citations: list[Citation] = []
    for citation in sorted(candidates, key=lambda candidate: candidate.start):
        if not citations or citation.start >= citations[-1].end:
            citations.append(citation)
        elif citation.is_listed and not citations[-1].is_listed:
            citations[-1] = citation
    return citations


def _follows_manu_separator(text: str, year_start: int) -> bool:
    """Return whether the year can end a citation such as "MANU/SC/0123/2010"."""
    return "/" in text[max(year_start - 2, 0) : year_start] or (
        "MANU-" in text[max(year_start - 16, 0) : year_start]
    )


def _is_near_versus(text: str, offset: int) -> bool:
    distance = _VERSUS_DISTANCE_CHARACTERS
    return bool(VERSUS_PATTERN.search(text, max(offset - distance, 0), offset + distance))


def _find_undated_citations(text: str) -> Iterator[Citation]:
    for match in _UNDATED_PATTERN.finditer(text):
        series = _get_listed_series(match) or ""
        is_continuous = series.partition(" (")[0] in CONTINUOUS_REPORTERS
        # Two letters between two numbers can be anything: "5 US 10".
        if (is_continuous and len(series) > 2) or (
            (is_continuous or (len(series) > 2 and int(match["volume"]) in _UNDATED_VOLUMES))
            and _is_near_versus(text, match.start())
        ):
            key = f"{match['volume']} {series} {int(match['page'])}"
            yield Citation(match.start(), match.end("page"), key, key, series, None)


def _find_ilr_citations(text: str) -> Iterator[Citation]:
    for match in _ILR_PATTERN.finditer(text):
        dated = _PRECEDING_YEAR_PATTERN.search(text, max(match.start() - 9, 0), match.start())
        year, volume = int(dated["year"]) if dated else None, match["volume"]
        if year and not (volume and year <= _LAST_CONTINUOUS_ILR_YEAR):
            volume = f"{year} ({volume})" if volume else year
        if volume:
            key = f"ILR {volume} {_abbreviate_court(match)} {int(match['page'])}"
            yield Citation((dated or match).start(), match.end(), key, key, "ILR", year)


def _parse_citation_at(text: str, year_start: int) -> Citation | None:
    """Return the citation whose year begins at offset `year_start`, or None."""
    year = int(text[year_start : year_start + 4])
    neutral = _NEUTRAL_PATTERN.match(text, year_start)
    if neutral and (citation := _make_neutral_citation(neutral)):
        return citation
    online = _ONLINE_PATTERN.match(text, year_start)
    report = _REPORT_PATTERN.match(text, year_start)
    court_report = _COURT_REPORT_PATTERN.match(text, year_start)
    if not (online or report or court_report or _follows_manu_separator(text, year_start)):
        return None
    prefix = _PREFIX_PATTERN.search(text, max(year_start - 22, 0), year_start)
    start = prefix.start() if prefix else year_start
    if prefix and prefix["number"]:
        key = f"MANU/{prefix['court']}/{int(prefix['number']):04}/{year}"
        return Citation(start, year_start + 4, key, key, "MANU", year)
    if online:
        series = "SCC OnLine" if online["scc_online"] else "Indlaw"
        key = f"{year} {series} {_abbreviate_court(online)} {online['page']}"
        return Citation(start, online.end(), key, key, series, year)
    citation = report and _make_report_citation(report, start)
    reporter = normalise_abbreviation(prefix["reporter"] or "") if prefix else ""
    if court_report and (reporter or not (citation and citation.is_listed)):
        return _make_court_report_citation(court_report, start, reporter) or citation
    return citation


def _make_neutral_citation(match: re.Match[str]) -> Citation | None:
    year, court, page = int(match["year"]), match["court"], int(match["page"])
    if court == "INSC":
        key = f"{year} INSC {page}"
        return Citation(*match.span(), key, key, court, year)
    if match[0].count(":") < 2 and not _HIGH_COURT_CODE_PATTERN.match(court):
        return None
    # "2021 KHC 452" is a law report, and "2021 KER 452" the end of one.
    if not any(separator in match[0] for separator in ":/–_-") and (
        "HC" not in court or court.lower() in REPORTER_BY_SPELLING
    ):
        return None
    key = f"{year}:{court}:{page}"
    text = f"{key}-{match['bench']}" if match["bench"] else key
    return Citation(*match.span(), text, key, "neutral", year)


def _make_court_report_citation(match: re.Match[str], start: int, reporter: str) -> Citation | None:
    """Return a citation of a series that names the court. `reporter` precedes the year."""
    year, page = int(match["year"]), int(match["page"])
    volume = f"({parse_numeral(match['volume'])}) " if match["volume"] else ""
    # The Supreme Court's own archive writes "1975 AIR 1378" for AIR 1975 SC 1378.
    if match["air"]:
        series = "AIR"
    elif reporter and (match["court"] or match["supreme_court"] or (reporter == "jt" and volume)):
        series = "AIROnline" if reporter == "aironline" else reporter.upper()
    else:
        return None
    key = f"{series} {year} {'' if series == 'AIR' else volume}{_abbreviate_court(match)} {page}"
    # The Supreme Court Weekly reports the same decisions as the main series.
    return Citation(start, match.end(), key, key, "AIR (SCW)" if " SCW " in key else series, year)


def _abbreviate_court(match: re.Match[str]) -> str:
    """Return the standard abbreviation of the `court` group, which defaults to "SC"."""
    spelling = match["court"] or "SC"
    compact = "".join(spelling.replace(".", "").split())
    is_acronym = len(compact) <= 2 or "&" in compact or compact.startswith(("NC", "CE", "IT"))
    return COURT_ABBREVIATION_BY_SPELLING.get(normalise_abbreviation(spelling)) or (
        compact.upper() if is_acronym else compact.capitalize()
    )


def _make_report_citation(match: re.Match[str], start: int) -> Citation | None:
    year, page = int(match["year"]), int(match["page"])
    if not (series := _get_listed_series(match) or _get_unlisted_series(match)):
        return None
    numeral = match["volume"] or match["volume_after_reporter"]
    if (
        not numeral
        and series in (*VOLUME_FIRST_REPORTERS, "DLT")
        and (leading := _LEADING_VOLUME_PATTERN.search(match.string, max(start - 4, 0), start))
    ):
        numeral, start = leading["volume"], leading.start()
    volume = numeral and parse_numeral(numeral)
    if series == "JT" and volume:
        text = f"JT {year} ({volume}) SC {page}"
    elif (
        match["supplement_before_volume"]
        or match["supplement_after_volume"]
        or match["supplement_after_reporter"]
    ):
        text = f"{year} Supp {f'({volume}) ' if volume else ''}{series} {page}"
    else:
        text = f"({year}) {volume} {series} {page}" if volume else f"{year} {series} {page}"
    is_continuous = volume and series.partition(" (")[0] in CONTINUOUS_REPORTERS
    key = f"{volume} {series} {page}" if is_continuous else text
    return Citation(start, match.end(), text, key, series, year)


def _get_listed_series(match: re.Match[str]) -> str | None:
    """Return the series of the `reporter` and `series` groups, if the table has the reporter."""
    spelling, sub_series = match["reporter"], match["series"] or ""
    # Service Cases Today has a few volumes a year, and the American "S. Ct." a running number.
    if normalise_abbreviation(spelling) == "sct":
        return "S Ct" if parse_numeral(match["volume"] or "1") > _MAX_SCT_VOLUME else "SCT"
    # "EWCA (Civ)" is a reporter of its own.
    if sub_series and (
        name := REPORTER_BY_SPELLING.get(normalise_abbreviation(spelling + sub_series))
    ):
        return name
    if not (name := REPORTER_BY_SPELLING.get(normalise_abbreviation(spelling))):
        # "CTR SC", "SCC Cri": a court or a sub-series without brackets.
        head, _, sub_series = " ".join(spelling.split()).rpartition(" ")
        is_title_word = normalise_abbreviation(sub_series) in ("lr", "lj")
        name = None if is_title_word else REPORTER_BY_SPELLING.get(normalise_abbreviation(head))
    if name and (
        name in _REPORTERS_WITH_SUB_SERIES
        or sub_series.startswith("Trib")
        or (name in _REPORTERS_WITH_CRIMINAL_SERIES and sub_series.lower().startswith("cr"))
    ):
        return _format_series(name, sub_series)
    return name


def _get_unlisted_series(match: re.Match[str]) -> str | None:
    """Return the reporter without dots, if the match has a citation's form and is near a "v."."""
    spelling = re.sub(r"(?<=\b[A-Z])[.\s]+(?=[A-Z]\b)", "", match["reporter"])  # "S. C. T."
    words = spelling.replace(".", " ").split()
    is_abbreviation = sum(map(str.isupper, spelling)) > 1 and max(map(len, words)) < 8
    is_citation = (
        (is_abbreviation or match["volume"])
        and len(spelling) > 1
        and not any(map(_NON_REPORTER_PATTERN.match, words))
        and not _NON_CITATION_PUNCTUATION_PATTERN.search(match[0])
        and _is_near_versus(match.string, match.start())
    )
    return _format_series(" ".join(words), match["series"] or "") if is_citation else None


def _format_series(reporter: str, sub_series: str) -> str:
    key = normalise_abbreviation(sub_series)
    return f"{reporter} ({_SUB_SERIES_BY_SPELLING.get(key, key.capitalize())})" if key else reporter
