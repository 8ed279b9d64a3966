"""Find the court that gave a judgment."""

import re
from collections.abc import Iterator

from peshkar.annotations import Label
from peshkar.annotations.record import Fact
from peshkar.legal.case_number_parser import CaseNumber
from peshkar.legal.citations import Citation
from peshkar.legal.court_names import (
    SUPREME_COURT,
    find_court_name,
    get_court_by_code,
    get_high_court_by_party,
)
from peshkar.record.case.header import Header
from peshkar.text.whitespace import normalise_whitespace

_LINE_PATTERN = re.compile(r"\S[^\n]*")
# The words that a heading may have before the court's name.
_HEADING_PREFIX_PATTERN = re.compile(
    r"""
    (?:
        [^a-z]{0,80}?                                           # "* ", "2025:HHC:9412 "
        (?i:\w+[ ]bench[ ]of[ ] | court[ ]?:[ ]?)?              # "MADURAI BENCH OF ", "Court: "
      | .{0,200} \b(?:IN|BEFORE)\s+THE\s+                       # a heading joined to other lines
      | \W* (?i:(?:in|before)\s+)? (?i:the\s+)? (?i:hon\W?ble\s+|honourable\s+)?
        (?i:\w+[ ]bench[ ]of[ ](?:the[ ])?)?
    )
    """,
    re.VERBOSE,
)
# A line that names a court as a party: "Registrar, High Court", "High Court ... Respondent".
_PARTY_WORD_PATTERN = re.compile(
    r"\b(?:vs?\b\.?\s|versus|registrar|respondents?|petitioners?|appellants?|through|location)",
    re.IGNORECASE,
)
_VERSUS_END_PATTERN = re.compile(r"\b(?:vs?|versus|v/s|respondents?)\W*(?:\d\W*)?$", re.IGNORECASE)
_TRIAL_COURT_PATTERN = re.compile(r"^\W*+in\s+the\s+court\s+of\b", re.IGNORECASE | re.MULTILINE)
_OTHER_COURT_PATTERN = re.compile(
    r"""
    [\W\d]*
    (?:
        (?:in|before)\s+the\s+ (?:hon\W?ble\s+)? (?P<introduced>     # "In the Court of the ..."
            [^\n]{0,80}? \b(?:court|tribunal|judge|magistrate|commission|authority|board|forum)\b
        )
      | (?P<bare>(?=(?-i:[A-Z]))(?:[\w.&']+[ ]){0,6}? (?:tribunal|court[ ]of|district[ ]court)\b)
    )
    [^\n]*
    (?:                                                             # the lines that continue it
        (?:(?<=[,:]) | (?<=[,:][ ]) | (?=\s*+[^\n]*\b(?:judge|courts?|magistrate)\b))
        \s*\n\s*+ (?![^\n]*\b(?:no|present|dated|in[ ]the)\b) [^\n]{1,80}$
    ){0,3}
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# "Sh. A. B. Korde, " in "Court of Sh. A. B. Korde, District Judge"
_PRESIDING_JUDGE_PATTERN = re.compile(
    r"(?<=\bof[ ])(?:sh|shri|sri|smt|mr|mrs|ms|dr)\b[^,:\n]{1,40}[,:\n]\s*", re.IGNORECASE
)
_IMPLIED_COURT_PATTERN = re.compile(
    r"""
      (?P<supreme>PETITIONER:\s(?s:.{0,600}?)DATE[ ]OF[ ]JUDGMENT)      # its old database
    | \b20\d\d:(?P<neutral>[A-Z]{3,5})[-:]                      # "2024:DHC:9412"
    | \b(?P<registry>[A-Z]{2}HC)\d{12}\b                        # a CNR number: "APHC010941202024"
    | \b(?P<commission>CIC)/
    | (?P<allahabad>Case[ ]:-[ ] [^\n]{1,80} No\.[ ]-[ ]\d)      # "Case :- WRIT - C No. - 9412"
    | DATED?\W{1,4}(?P<report>ALLAHABAD|LUCKNOW)[ ]\d           # the Indian Law Reports
    | \bAIR\s?\d{4}\s?(?P<air>S\.?C|[A-Z][A-Za-z]{2,})       # "AIR 1949 MADRAS 9412"
    """,
    re.MULTILINE | re.VERBOSE,
)
_HIGH_COURT_KINDS = ("writ petition", "writ appeal", "criminal petition")
# The Supreme Court hears writ petitions too: "Article 32", "Art. 32".
_ARTICLE_32_PATTERN = re.compile(r"Art(?:icle|\.)\s*32\b")
_MAX_SEARCH_CHARACTERS = 3000


def find_court_heading(header: Header) -> Fact | None:
    """Return the court that the header names, or None.

    In priority order, use a heading that names a known court, a database's name for the court,
    any other heading, and the model's entity.
    """
    lines = list(_find_heading_lines(header))
    database_court = _parse_database_court(header)
    known_courts = list(filter(None, (_parse_known_court(header, line) for line in lines)))
    # A word processor's template can leave the name of another court above the heading.
    if database_court:
        known_courts.sort(key=lambda court: not court.value.endswith(database_court.value))
    # The court's own heading is in capitals, unlike its name in a page header above.
    repeats = [court for court in known_courts if court.value == known_courts[0].value]
    return (
        min(repeats, key=lambda court: header.text[court.end - 1].islower(), default=None)
        or database_court
        or next(filter(None, (_parse_other_court(header, line) for line in lines)), None)
        or _find_court_entity(header)
    )


def _find_heading_lines(header: Header) -> Iterator[re.Match[str]]:
    """Yield the lines of the header that name no party and no lower court.

    A party can be a tribunal, so the lines end at a case number that follows "In the Court of".
    """
    end = min(header.start + _MAX_SEARCH_CHARACTERS, header.prose_start)
    if opening := _TRIAL_COURT_PATTERN.search(header.text, header.start, end):
        end = min([end, *(number.end for number in header.get_heading_numbers(opening.end(), end))])
    for line in _LINE_PATTERN.finditer(header.text, header.start, end):
        if _can_be_heading(header, line.start()):
            yield line


def _can_be_heading(header: Header, start: int) -> bool:
    is_respondent = _VERSUS_END_PATTERN.search(header.get_text_before(start, 40))
    return not is_respondent and not header.is_in_challenge(start)


def _parse_known_court(header: Header, line: re.Match[str]) -> Fact | None:
    """Return the court whose name starts in `line`. The name can continue on the next lines."""
    name = find_court_name(header.text, line.start(), line.end())
    if not name or header.is_in_challenge(name.start):
        return None
    is_heading = _HEADING_PREFIX_PATTERN.fullmatch(
        header.text, line.start(), name.start
    ) and not _PARTY_WORD_PATTERN.search(header.text, line.start(), min(name.end + 30, line.end()))
    return name if is_heading else None


def _parse_database_court(header: Header) -> Fact | None:
    span = header.database.court
    return (find_court_name(header.text, *span) or header.make_fact(*span)) if span else None


def _parse_other_court(header: Header, line: re.Match[str]) -> Fact | None:
    """Return the heading of a court that has no standard name, without its judge's name."""
    match = _OTHER_COURT_PATTERN.match(header.text, line.start(), line.start() + 500)
    if not match or _PARTY_WORD_PATTERN.search(line[0]):
        return None
    start = match.start("introduced" if match["introduced"] else "bare")
    if header.is_in_challenge(start):
        return None
    end = start + len(header.text[start : match.end()].rstrip(" \t\n,.:"))
    name = _PRESIDING_JUDGE_PATTERN.sub("", header.text[start:end])
    return Fact(normalise_whitespace(name), start, end)


def find_implied_court(header: Header, self_citations: list[Citation]) -> Fact | None:
    """Return the only court that has the judgment's citation, registry number or layout."""
    for citation in self_citations:
        if citation.series in ("SCR", "INSC", "SCC", "SCALE"):
            return Fact(SUPREME_COURT, citation.start, citation.end)
    end = min(header.start + _MAX_SEARCH_CHARACTERS, header.prose_start)
    for match in _IMPLIED_COURT_PATTERN.finditer(header.text, 0, end):
        # Only a database's heading has the judgment's own report. A header can list precedents.
        if match["air"] and match.start() >= header.start:
            continue
        group = match.lastgroup or ""
        code = group if group in ("supreme", "allahabad") else match[group]
        if name := get_court_by_code(code):
            return Fact(name, *match.span())
    return None


def find_state_court(
    header: Header, numbers: list[CaseNumber], parties: tuple[Fact, ...]
) -> Fact | None:
    """Return the High Court of the State that is one of `parties`, or None.

    The first of `numbers` must be of a kind that High Courts hear.
    """
    kind = numbers[0].parse_kind(header.text) if numbers else None
    if kind in _HIGH_COURT_KINDS and not _ARTICLE_32_PATTERN.search(header.judgment.text):
        for party in parties:
            if name := get_high_court_by_party(party.value):
                return Fact(name, party.start, party.end)
    return None


def _find_court_entity(header: Header) -> Fact | None:
    """Return the first COURT entity if it starts a line of the header."""
    for entity in header.judgment.get_header_entities(Label.COURT)[:1]:
        span = entity.start, entity.end
        starts_line = not header.get_line_prefix(entity.start).strip()
        if starts_line and entity.end <= header.prose_start and _can_be_heading(header, span[0]):
            return find_court_name(header.text, *span) or header.make_fact(*span)
    return None
