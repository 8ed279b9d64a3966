"""Find the running heads of the Supreme Court Reports, which alternate between two forms."""

import re
from collections.abc import Iterator

from peshkar.documents.boilerplate.page_numbers import PageNumber

# "[2011] 11 S.C.R." or "[1994] SUPP. 2 S.C.R.", with the brackets that OCR confuses.
VOLUME = r"[\[(] ?(?:19|20)\d\d ?[\])JI] *(?:(?i:supp)\. *)?(?:\d\d? *)?S\. ?C\. ?R\."
# The citation at the top of the first page: "[2024] 4 S.C.R. 616".
OWN_CITATION_PATTERN = re.compile(rf"(?P<volume>{VOLUME}) +(?P<page>\d{{1,4}})\b")
EVEN_HEAD_PATTERN = re.compile(
    rf"""
    (?P<page> \d (?<!\d.) \d{{0,3}} ) \s+
    (?: SUPREME[ ]+COURT[ ]+REPORTS (?: \s* (?-x:{VOLUME}) | [ ]*+ [\[(] [^\n]{{0,24}}$ )?
      | (?-x:{VOLUME}) \s+ (?:Digital[ ])? Supreme[ ]Court[ ]Reports )
    """,
    re.VERBOSE | re.MULTILINE,
)
# "[2024] 4 S.C.R. 617", above the case name.
DIGITAL_ODD_HEAD_PATTERN = re.compile(
    rf"{VOLUME} +(?P<page>\d{{1,4}}) *\n\s*[^\n]{{1,120}}? v\.(?: [^\n]{{1,120}})?$", re.MULTILINE
)
PRINTED_ODD_HEAD_PATTERN = re.compile(
    r"""
    ^[ ]*+ (?P<title> [A-Z][^a-z\n]{1,90}? [ ][vV]\. [^a-z\n]{0,90}? )   # "RANE v. STATE OF GOA"
    [ ]+ (?P<page>\d{1,4}) [ ]*$
    (?: \s+ [^a-z\n]{0,80}? \[ [^a-z\n]{3,60} J\.? [ ]? [\])] [ ]*$ )?   # "[A. B. KORDE, J.]"
    """,
    re.VERBOSE | re.MULTILINE,
)
FIRST_PAGE_HEAD_CHARACTERS = 300


def find_report_heads(text: str) -> list[PageNumber]:
    """Return the heads with the report's page numbers. The first page's citation is not a head."""
    if "S.C.R" not in text and "COURT REPORTS" not in text:
        return []
    own_citation = OWN_CITATION_PATTERN.search(text, 0, FIRST_PAGE_HEAD_CHARACTERS)
    has_even_heads = "COURT REPORTS" in text or "Court Reports" in text
    heads = list(_find_heads(EVEN_HEAD_PATTERN, text)) if has_even_heads else []
    if not (heads or own_citation):
        return []
    first_page = int(own_citation["page"]) if own_citation else None
    known_pages = {first_page, *(head.number for head in heads)}
    heads += [
        head
        for pattern in (DIGITAL_ODD_HEAD_PATTERN, PRINTED_ODD_HEAD_PATTERN)
        for head in _find_heads(pattern, text)
        if head.number != first_page and known_pages & {head.number - 1, head.number + 1}
    ]
    # The first page has its number at the foot, beside the last margin letter.
    first_foot = re.compile(rf"^ *(?:H +)?(?P<page>{first_page})(?: +H)? *$", re.MULTILINE)
    heads += list(_find_heads(first_foot, text[:5000]))[:1] if first_page else []
    return sorted(heads, key=lambda head: head.start)


def _find_heads(pattern: re.Pattern[str], text: str) -> Iterator[PageNumber]:
    return (PageNumber(*match.span(), int(match["page"])) for match in pattern.finditer(text))
