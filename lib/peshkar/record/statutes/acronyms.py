"""Decide whether an acronym from the built-in table names a statute.

"SRA" is also an authority, "CPC" a pay commission, and "B.N.S." the initials of a person.
"""

import re

from peshkar.annotations import Label
from peshkar.legal.party_names import COMMON_HONORIFIC
from peshkar.legal.years import YEAR
from peshkar.record.judgment import Judgment

# Judgments use these three-letter keys, and all longer ones, for nothing but the statute.
_UNAMBIGUOUS_KEYS = ("ipc", "bns", "ibc")
_NAME_LABELS = (
    Label.PETITIONER,
    Label.RESPONDENT,
    Label.JUDGE,
    Label.LAWYER,
    Label.WITNESS,
    Label.OTHER_PERSON,
)
# "Mr. " or "6th ", before the acronym
_NAME_PREFIX_PATTERN = re.compile(rf"\b(?:{COMMON_HONORIFIC}\.?|M/s\.?|Justice|\dth|VI+)\s*+$")
_CITING_PREFIX_PATTERN = re.compile(
    r"""
    (?:
        (?: \b(?:sections?|secs?|ss?|rules?|rr?|orders?|articles?) | § ) [\s.]*+
        [\dIVXL]++ (?: [\s\d,/&().-] | [a-z]{1,3}\b )*+         # "Section 10(2) of the "
      | \b provisions? \s++ of \s++ (?:the\s++)?
      | \b under \s++ (?:the\s++)?
    ) $
    """,
    re.IGNORECASE | re.VERBOSE,
)
# " Act", ", 1963", ", Section 10", after the acronym
_CITING_SUFFIX_PATTERN = re.compile(rf"\s++Act\b|,?\s*+(?:{YEAR}|[Ss]ection\s)")
# " scheme" in "under the SRA scheme"
_NOUN_SUFFIX_PATTERN = re.compile(r"\s++(?i:scheme|project|polic|Private|Pvt|Ltd)")
# " Rao" after "B.N.S.", but not the first word of a sentence
_SURNAME_PATTERN = re.compile(
    r"""
    \s? (?! (?:Act|Sec|The|This|That|However|Hence|Therefore|Thus|Accordingly|Further) )
    [A-Z][a-z]{2,}+
    (?: [,.;] | \s++ (?: for | Adv | and\s[A-Z] | said | deposed | stated | appeared ) )
    """,
    re.VERBOSE,
)
_MAX_PREFIX_CHARACTERS = 60


def is_ambiguous_acronym(key: str) -> bool:
    """Return whether the judgment must cite the acronym as a statute at least once."""
    return len(key) <= 3 and key not in _UNAMBIGUOUS_KEYS


def is_cited_as_statute(judgment: Judgment, start: int, end: int) -> bool:
    text = judgment.text
    return not _NOUN_SUFFIX_PATTERN.match(text, end) and bool(
        _CITING_SUFFIX_PATTERN.match(text, end)
        or _CITING_PREFIX_PATTERN.search(text, max(start - _MAX_PREFIX_CHARACTERS, 0), start)
    )


def is_part_of_name(judgment: Judgment, start: int, end: int) -> bool:
    """Return whether the acronym is the initials of a person or a part of a party's name."""
    text = judgment.text
    has_name_context = (
        _NAME_PREFIX_PATTERN.search(text, max(start - 10, 0), start)
        or (text.count(".", start, end) > 2 and _SURNAME_PATTERN.match(text, end))
        or any(judgment.get_entity_at(start, label) for label in _NAME_LABELS)
    )
    return bool(has_name_context) and not is_cited_as_statute(judgment, start, end)
