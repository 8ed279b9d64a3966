"""Find Indian Kanoon's boilerplate: the footer of its PDFs and the menus of its web pages."""

import re
from collections.abc import Iterator

from peshkar.documents.boilerplate.page_numbers import PageNumber
from peshkar.text.spans import OffsetRange
from peshkar.text.whitespace import normalise_whitespace

FOOTER_PATTERN = re.compile(
    r"Indian Kanoon - (?P<url>https?://indiankanoon\.org/doc/\d+/)(?:\s{1,200}(?P<page>\d+))?"
)
# The end of a title such as "A vs B on 1 May, 1996".
TITLE_DATE_PATTERN = re.compile(r" on \d{1,2} [A-Z][a-z]+, \d{4}\s*\Z")
MENU_PATTERNS = [
    re.compile(
        r"Skip to main content\s+Indian Kanoon.{0,2500}?"
        r"(?:\[Cites\s+\d+\s*,\s+Cited by\s+\d+\s*\])",
        re.DOTALL,
    ),
    re.compile(r"Related AI tags, queries and research notes.{0,4000}?Mobile View", re.DOTALL),
]


def find_menus(text: str) -> Iterator[OffsetRange]:
    return (match.span() for pattern in MENU_PATTERNS if (match := pattern.search(text)))


def find_footers(text: str) -> list[PageNumber]:
    """Return each footer, including the title that precedes it.

    Some extractors put no separator between pages, so page 2 followed by paragraph 1 becomes
    "/ 21. In view". The expected page number determines where such a footer ends.
    """
    title_prefix = normalise_whitespace(text[:200])[:12]
    footers: list[PageNumber] = []
    for match in FOOTER_PATTERN.finditer(text):
        expected_number = footers[-1].number + 1 if footers else 1
        digits = match["page"] or ""
        if digits.startswith(str(expected_number)):
            number, end = expected_number, match.start("page") + len(str(expected_number))
        elif digits and len(digits) < 5 and "\n" not in match[0]:
            number, end = int(digits), match.end()
        else:
            number, end = expected_number, match.end("url")
        footers.append(
            PageNumber(_find_title_start(text, match.start(), title_prefix), end, number)
        )
    return footers


def _find_title_start(text: str, footer_start: int, title_prefix: str) -> int:
    """Return the offset of the title before a footer, or `footer_start` if there is none."""
    start = max(footer_start - 200, 0)
    context = text[start:footer_start]
    offset = context.rfind(title_prefix, context.rstrip().rfind("\n") + 1)
    has_title = offset >= 0 and TITLE_DATE_PATTERN.search(context, offset)
    return start + offset if has_title else footer_start
