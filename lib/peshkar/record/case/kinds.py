"""Derive the kind of proceeding from the case type, or from the judgment's opening words."""

import re

from peshkar.annotations.record import Fact
from peshkar.legal.case_number_parser import CaseNumber, get_case_kind
from peshkar.record.case.header import Header

# "CIVIL APPEAL NO. ____ OF 2024", "Appeal No. ____/2024": a case that has no number yet.
_UNNUMBERED_CASE_PATTERN = re.compile(
    r"""
    ^[ \t]*+ (?P<type>[A-Z][A-Za-z() ]{5,50}?)
    (?: \s{1,9} (?i:no[ ]?(?:s|\(s\))?) | (?=[.…_]{3}) ) [\W_]{0,200}+
    (?:(?i:of)\s{1,9} | (?<=/) | (?<=/[ ])) (?:19|20)\d\d\b (?!\s*(?:/|(?i:of)\b))
    """,
    re.MULTILINE | re.VERBOSE,
)
# "CIC/ABCDE/A/": in the Central Information Commission, "A" marks an appeal and "C" a complaint.
_COMMISSION_TYPE_PATTERN = re.compile(r"CIC/(?:\w+/)?(?P<letter>[AC])/")
# "This criminal appeal", "the present writ petition"
_OPENING_PATTERN = re.compile(
    r"""
    \b(?:this|these|the\s+(?:present|instant|above))\s+ (?:is\s+an?\s+)?
    (?P<type>
        (?:(?!is\b|the\b)[a-z]+\s+){0,3}?
        (?:appeal|petition|application|revision|suit|reference|complaint)s?
    )\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
_BAIL_REQUEST_PATTERN = re.compile(
    r"""
    \b(?:
        seek(?:s|ing)? | for | grant | (?:grant|concession)\s+of    # "seeks regular bail"
      | (?:released?|enlarged?)\s+(?:\w+\s+){0,2}on             # "to be released on bail"
    )
    \s+ (?:(?:regular|anticipatory|pre-arrest|interim)\s+)? bail\b
    | \bapprehend(?:s|ing)?\s+(?:(?:his|her|their)\s+)?arrest   # "apprehends his arrest"
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Case types that have another meaning in one court. None is a type that names no kind.
_KIND_BY_COURT_AND_KIND = {
    ("Income Tax Appellate Tribunal", None): "tax appeal",
    ("Customs, Excise and Service Tax Appellate Tribunal", "appeal"): "tax appeal",
    ("Debts Recovery Tribunal", "second appeal"): "securitisation application",
    ("Income Tax Appellate Tribunal", "appeal"): "tax appeal",
    ("Gujarat High Court", "civil appeal"): "miscellaneous application",
}
_OPENING_CHARACTERS = 700


def find_kind(header: Header, numbers: list[CaseNumber], court: Fact | None) -> Fact | None:
    """Return the kind of the first of `numbers`, or None.

    Several High Courts register bail applications under a general criminal type, which the opening
    words then refine.
    """
    text, opening = header.text, (header.prose_start, header.end + _OPENING_CHARACTERS)
    header_end = numbers[0].start if numbers else header.prose_start
    kind = (
        _parse_type(_UNNUMBERED_CASE_PATTERN.search(text, header.start, header_end))
        or (_parse_number(text, numbers[0], court) if numbers else None)
        or _parse_type(_OPENING_PATTERN.search(text, *opening))
    )
    is_general = not kind or kind.value == "criminal petition"
    request = _BAIL_REQUEST_PATTERN.search(text, *opening) if is_general else None
    return Fact("bail application", *request.span()) if request else kind


def _parse_type(match: re.Match[str] | None) -> Fact | None:
    kind = get_case_kind(match["type"]) if match else None
    return Fact(kind, *match.span("type")) if match and kind else None


def _parse_number(text: str, number: CaseNumber, court: Fact | None) -> Fact | None:
    kind = number.parse_kind(text)
    if commission_type := _COMMISSION_TYPE_PATTERN.search(text, number.start, number.end):
        kind = "second appeal" if commission_type["letter"] == "A" else "complaint"
    elif court:
        kind = _KIND_BY_COURT_AND_KIND.get((court.value, kind), kind)
    return Fact(kind, number.start, number.end) if kind else None
