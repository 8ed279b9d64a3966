"""Link each list of provisions to a statute that is named next to it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from peshkar.annotations.record import Link
from peshkar.record.provisions.parsing import (
    GLOSS,
    GLOSS_PATTERN,
    ProvisionList,
    parse_bare_sections,
)
from peshkar.record.statutes.resolution import StatuteReference
from peshkar.record.statutes.titles import IBID_PATTERN, get_statute_kind

# The text between a provision and a title after it: " of the said " in "Section 5 of the said Act".
_PROVISION_TO_TITLE_PATTERN = re.compile(
    r"""
    (?! \. \s++ (?-i:The|In|Under) \b )                 # not a new sentence: ". The "
    [\s,.)]*+
    (?: [(\[] (?: [^()\[\]] | \([^()]*+\) ){1,120}+ [)\]] [\s,]*+ ){0,2}    # "(as amended)"
    (?: (?:etc\.?|respectively|both|all|contained|occurring) [\s,]*+ )?
    (?:
        (?:of|in) \s++ (?:chapter|part) \s++ [IVXL\d]{1,6} (?:-?[AB])? \s++     # "in Chapter IV-A"
      | \d{1,2} \s++ (?=of)                             # a footnote marker
    )?
    (?:                                                 # "of the First Schedule"
        (?:of|in|to) \s++ (?:the\s++)? (?:\w{1,9}\s++)? schedule \s*+ (?:[IV\d]{1,3}\s++)?
    )?
    (?: (?:of|under|in|to) [\s,]*+ ){0,2} (?:the\s*+)?  # "of the"
    (?: (?:said|aforesaid|above|same|that|this|our|then|old|new|erstwhile|indian) \s++ ){0,2}
    ["'“‘(]?
    """,
    re.IGNORECASE | re.VERBOSE,
)
# The text between a title and a provision after it: ", " in "Arms Act, 1959, s. 25".
_TITLE_TO_PROVISION_PATTERN = re.compile(r"[)\]\s,:–—-]*+")
# The text between two lists that have the same statute.
_CONJUNCTION_PATTERN = re.compile(
    rf"""
    (?:{GLOSS})?
    (?:
        [\s,/&()]++
      | (?: and | or | read | with | r/?w\.? | as\s++well\s++as | also | nor | under | to | along
          | the | besides | proviso | explanation ) (?![a-z])   # "read with the proviso to"
      | \( \w{{1,4}} \)                                         # "(ii)"
    ){{0,12}}+
    """,
    re.IGNORECASE | re.VERBOSE,
)
# " and ", "/" or " (earlier ", between a title and the numbers of another statute.
_BARE_LIST_PREFIX_PATTERN = re.compile(
    r"""
    \.? \s*+ (?! \d )
    (?: [\s,;/&@(] | and | r/?w\.? | read\s++with | earlier | formerly | now | old | new ){1,12}+
    (?= \d )
    """,
    re.IGNORECASE | re.VERBOSE,
)
# " of the ", between such numbers and their title.
_BARE_LIST_SUFFIX_PATTERN = re.compile(r"\s*+(?:of\s++(?:the\s++)?)?", re.IGNORECASE)
_OTHER_INSTRUMENT_PATTERN = re.compile(
    r"""
    \s++ of \s++ (?: (?:the|that|this|said|a) \s++ ){0,2}+
    (?! Consti | Digitally )                # not "Constitution", however misspelt, or a signature
    (?:
        [A-Z\d]                             # "of the Memorandum"
      | (?:\w++\s++)?                       # "of the partnership deed"
        (?: agreement | lease | deed | contract | scheme | policy | treaty | order | notification
          | manual | articles | bye | tender | circular )
    )
    """,
    re.VERBOSE,
)
# " of the said act", which is not found as a title because it is in lower case.
_LOWER_CASE_ACT_PATTERN = re.compile(r"\s++of\s++the\s++(?:said\s++)?act\b")
# The end of the text before a title that belongs to a previous provision: "302 " or "of the ".
_ALREADY_LINKED_PATTERN = re.compile(r"(?:[\d)]|\bof|\bthe)\s*$")
_STATUTE_KINDS_BY_UNIT = {
    "Section": {"act", "code", "ordinance", "sanhita", "adhiniyam", "regulation", ""},
    "Article": {"constitution"},
    "Entry": {"constitution"},
    "Rule": {"rules"},
    "Regulation": {"regulations", "regulation"},
    "Order": {"code", "rules"},
}
_MAX_GAP_CHARACTERS = 300
_MAX_IBID_TITLE_COUNT = 4


@dataclass(frozen=True, slots=True)
class ProvisionLink:
    """A list of provisions, and what the adjacent text says about their statute.

    `title_start` is the offset of the statute's title. If `statute` is None, `statute_kind` is
    "act" after "of the Act", `is_other_edition` is true after "of the old Act", and
    `is_other_instrument` is true after "of the agreement".
    """

    provisions: ProvisionList
    statute: str | None = None
    link_type: Link = Link.UNKNOWN
    title_start: int | None = None
    statute_kind: str | None = None
    is_other_edition: bool = False
    is_other_instrument: bool = False

    def accepts_statute(self, statute: str) -> bool:
        return self.statute_kind in (None, get_statute_kind(statute))


def can_contain_unit(statute: str, unit: str) -> bool:
    """Return whether a statute of this kind has provisions of `unit`, such as "Article"."""
    return get_statute_kind(statute) in _STATUTE_KINDS_BY_UNIT[unit]


def find_bare_lists(text: str, references: list[StatuteReference]) -> Iterator[ProvisionList]:
    """Yield the sections between two titles: "3/4" in "498A IPC and 3/4 Dowry Prohibition Act"."""
    for previous, following in pairwise(references):
        end = following.title.start
        if (
            (conjunction := _BARE_LIST_PREFIX_PATTERN.match(text, previous.title.suffix_end, end))
            and (provisions := parse_bare_sections(text, conjunction.end()))
            and _matches_gap(_BARE_LIST_SUFFIX_PATTERN, text, provisions.end, end)
            and following.statute
            and can_contain_unit(following.statute, "Section")
        ):
            yield provisions


def link_provision_lists(
    text: str, provision_lists: list[ProvisionList], references: list[StatuteReference]
) -> list[ProvisionLink]:
    """Return a link for each of `provision_lists`, except ambiguous ones without a statute."""
    title_starts = [reference.title.start for reference in references]
    links: list[ProvisionLink] = []
    # Iterate backwards: of several conjoined lists, only the last is followed by the statute.
    for provisions in reversed(provision_lists):
        index = bisect_left(title_starts, provisions.end)
        # The title in "318(4) (formerly 420 IPC) of the BNS" is after the gloss.
        gloss = GLOSS_PATTERN.match(text, provisions.end)
        after_gloss = bisect_left(title_starts, gloss.end()) if gloss else index
        next_references = references[after_gloss : after_gloss + 1] + references[index : index + 1]
        link = (
            _link_to_last_statute(
                text, provisions, references[max(index - _MAX_IBID_TITLE_COUNT, 0) : index]
            )
            or _link_to_following_text(text, provisions, next_references, links[-1:])
            or _link_to_preceding_title(text, provisions, references[max(index - 1, 0) : index])
            or ProvisionLink(provisions)
        )
        if link.statute or not provisions.is_ambiguous:
            links.append(link)
    return links[::-1]


def _link_to_last_statute(
    text: str, provisions: ProvisionList, previous_references: list[StatuteReference]
) -> ProvisionLink | None:
    """Link "Section 5 ibid" and "Section 5 thereof" to the last statute that has such units."""
    if not (ibid := IBID_PATTERN.match(text, provisions.end)):
        return None
    # "Thereof" may also refer to a deed or a scheme, so its statute must be close.
    min_start = provisions.start - _MAX_GAP_CHARACTERS if ibid[0].endswith("thereof") else 0
    for reference in reversed(previous_references):
        link = _make_link(provisions, reference, is_possessive=False)
        if link and reference.title.end > min_start:
            return ProvisionLink(provisions, link.statute, Link.INFERRED) if link.statute else link
    return None


def _link_to_following_text(
    text: str,
    provisions: ProvisionList,
    next_references: list[StatuteReference],
    next_links: list[ProvisionLink],
) -> ProvisionLink | None:
    for reference in next_references:
        if _matches_gap(_PROVISION_TO_TITLE_PATTERN, text, provisions.end, reference.title.start):
            gap = text[provisions.end : reference.title.start]
            return _make_link(provisions, reference, is_possessive="of" in gap.lower())
    for link in next_links:
        if _matches_gap(_CONJUNCTION_PATTERN, text, provisions.end, link.provisions.start) and (
            link.statute or link.statute_kind
        ):
            is_compatible = link.provisions.unit == provisions.unit or can_contain_unit(
                link.statute or link.statute_kind or "", provisions.unit
            )
            return replace(link, provisions=provisions) if is_compatible else None
    if _LOWER_CASE_ACT_PATTERN.match(text, provisions.end):
        return ProvisionLink(provisions, statute_kind="act")
    return (
        ProvisionLink(provisions, is_other_instrument=True)
        if _OTHER_INSTRUMENT_PATTERN.match(text, provisions.end)
        else None
    )


def _link_to_preceding_title(
    text: str, provisions: ProvisionList, previous_references: list[StatuteReference]
) -> ProvisionLink | None:
    """Link "Arms Act, 1959, s. 25", but not "302 IPC, Section 25", where IPC belongs to 302."""
    for reference in previous_references:
        title = reference.title
        is_linked = _ALREADY_LINKED_PATTERN.search(text, max(title.start - 8, 0), title.start)
        if not is_linked and _matches_gap(
            _TITLE_TO_PROVISION_PATTERN, text, title.suffix_end, provisions.start
        ):
            return _make_link(provisions, reference, is_possessive=False)
    return None


def _matches_gap(pattern: re.Pattern[str], text: str, start: int, end: int) -> bool:
    return 0 <= end - start < _MAX_GAP_CHARACTERS and bool(pattern.fullmatch(text, start, end))


def _make_link(
    provisions: ProvisionList, reference: StatuteReference, *, is_possessive: bool
) -> ProvisionLink | None:
    """Return None if the statute cannot contain the unit, unless `is_possessive` ("of the")."""
    title = reference.title
    name = reference.statute or title.name
    # The Limitation Act has articles in its schedule.
    if not (is_possessive or can_contain_unit(name, provisions.unit) or "Limitation" in name):
        return None
    if reference.statute:
        return ProvisionLink(provisions, reference.statute, reference.link, title.start)
    return ProvisionLink(
        provisions,
        statute_kind=get_statute_kind(name),
        is_other_edition=bool(title.year) or " " in name,
    )
