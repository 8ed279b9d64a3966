"""Recognise the court's staff, who sign a judgment as the judges do."""

import re

_STAFF_TITLE_PATTERN = re.compile(
    r"""
    \b(?:
        registrar | court\s+master | (?:private|personal)\s+(?:secretary|assistant) | stenographer
      | (?:branch|section|court|designated)\s+officer | reader | superintendent | bench\s+clerk
      | (?-i:AR-[Cc][Uu][Mm] | (?:Sr\.?\s?)?P\.?[SA]\.?\s+to)
    )\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
# ", J.", "Member": a judicial title directly after a name.
_JUDICIAL_TITLE_PATTERN = re.compile(
    r"\W{0,200}+(?:(?:A?C\.?)?J\.?[JI]?\b|(?i:judge|(?:\w+\s+)?member|president))"
)
# "Justice ", ".......J.\n("
_JUDICIAL_PREFIX_PATTERN = re.compile(r"(?:(?i:justice)|[.…]J)\W*+$")
# "Digitally signed by ", "Signed By:"
_SIGNER_PREFIX_PATTERN = re.compile(r"sign\w*\s+by\W{0,40}(?:mr?s?\.?\s*)?$", re.IGNORECASE)
# The rest of a line, and the next line that is not blank.
_TWO_LINES_PATTERN = re.compile(r"[^\n]{0,200}+\s{0,400}+[^\n]{0,200}+")


def is_court_staff(text: str, start: int, end: int) -> bool:
    """Return whether the name `text[start:end]` is an officer's, or a digital signatory's.

    Two officers sign side by side, so the title can be anywhere on the next line.
    """
    prefix = text[max(start - 60, 0) : start]
    if _SIGNER_PREFIX_PATTERN.search(prefix):
        return True
    if _JUDICIAL_TITLE_PATTERN.match(text, end) or _JUDICIAL_PREFIX_PATTERN.search(prefix):
        return False
    lines = _TWO_LINES_PATTERN.match(text, end)
    return bool(lines and _STAFF_TITLE_PATTERN.search(lines[0]))
