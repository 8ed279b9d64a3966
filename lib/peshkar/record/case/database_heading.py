"""Parse the heading that Indian Kanoon adds above a judgment.

Its parties and its date are machine-made, so they are used only if the judgment has none.
"""

import re
from dataclasses import dataclass

from peshkar.text.spans import OffsetRange

_HEADING_PATTERN = re.compile(
    r"""
    \s*+
    (?:(?P<court>                                               # "Madras High Court\n"
        (?![^\n]*[ ]vs\b)
        [^\n]{0,60} (?:Court|Tribunal|Commission|Redressal|Board|HC|Authority|Orders|Council)
        [^\n]{0,60}
    )\n\s*+)?
    (?P<petitioner>[^\n]{0,150}? (?:\n[^\n]{0,60}?)??)          # "Asha Dhote"
    (?:\s?\bvs\s (?P<respondent>.{0,150}?) | (?<=/\d{4}))       # " vs Velkar Mills"
    \s?\bon\s{1,3} (?P<date>\d\d?\s{1,3}[A-Z][a-z]+,\s{1,3}\d{4})   # " on 7 May, 2012"
    (?:\s*+ Equivalent[ ]citations: [^\n]*+ (?:\n(?=[^\n]*\d)(?!1\.)[^a-z\n]++$){0,9})?
    (?:\s*+ Author:[ ]?(?P<author>[^\n]*+))?
    (?:\s*+ Bench:[ ]?(?P<bench>[^\n]*+ (?:(?<=,)\n[^\n]*+)*+))?
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_MAX_SEARCH_CHARACTERS = 2500


@dataclass(frozen=True, slots=True)
class DatabaseHeading:
    """The spans of the heading's fields, and the offset at which the judgment starts."""

    court: OffsetRange | None = None
    petitioner: OffsetRange | None = None
    respondent: OffsetRange | None = None
    date: OffsetRange | None = None
    author: OffsetRange | None = None
    bench: OffsetRange | None = None
    end: int = 0


def parse_database_heading(text: str) -> DatabaseHeading:
    """Return the heading at the start of `text`. All its fields are empty if there is none."""
    match = _HEADING_PATTERN.match(text, 0, _MAX_SEARCH_CHARACTERS)
    if not match:
        return DatabaseHeading()
    spans = {name: match.span(name) for name, value in match.groupdict().items() if value}
    # A title without a respondent is a case number: "ABA/9412/2021".
    if match["respondent"] is None:
        spans.pop("petitioner", None)
    return DatabaseHeading(**spans, end=match.end())
