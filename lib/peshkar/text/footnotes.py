"""Recover the links between footnote markers and footnotes from a reading text.

In a reading text, a footnote is a paragraph that starts with its number in superscript digits. The
same digits remain in the body, before the footnote, if the footnote holds a citation without a case
name: "in Rane v. State of Goa¹, we held so.\\n\\n¹ (1997) 16 SCC 721".
"""

import re
from dataclasses import dataclass

from peshkar.text.spans import OffsetRange, trim_span

SUPERSCRIPT_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
TO_SUPERSCRIPT = str.maketrans("0123456789", SUPERSCRIPT_DIGITS)
FROM_SUPERSCRIPT = str.maketrans(SUPERSCRIPT_DIGITS, "0123456789")
SUPERSCRIPT_NUMBER_PATTERN = re.compile(rf"[{SUPERSCRIPT_DIGITS}][{SUPERSCRIPT_DIGITS}]*")


@dataclass(frozen=True, slots=True)
class FootnoteLink:
    """The span of a marker, and the span of its footnote without the footnote's number."""

    marker: OffsetRange
    footnote: OffsetRange


def find_footnote_links(text: str) -> list[FootnoteLink]:
    """Link each footnote to the last preceding marker with its number. Sorted by footnote."""
    markers: dict[str, OffsetRange] = {}
    links = []
    for match in SUPERSCRIPT_NUMBER_PATTERN.finditer(text):
        if not text.endswith("\n\n", 0, match.start()):
            markers[match[0]] = match.span()
        elif marker := markers.pop(match[0], None):
            end = text.find("\n\n", match.end())
            footnote = trim_span(text, match.end(), end if end >= 0 else len(text))
            links.append(FootnoteLink(marker, footnote))
    return links
