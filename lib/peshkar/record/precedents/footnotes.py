"""Give the citation in a footnote the name of the case at its marker."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise

from peshkar.annotations import Label
from peshkar.record.judgment import Judgment
from peshkar.record.precedents.names import CaseMention, find_short_name
from peshkar.text.footnotes import FROM_SUPERSCRIPT, SUPERSCRIPT_DIGITS, find_footnote_links

# " & Ors.,", " (supra)" or " (3-Judge Bench)": the text that may separate a name from its marker.
_NAME_TO_MARKER = r"""
    (?:
        [\s.,;:”’"')\]&] | (?i:and|ors|anr|others|another|ltd|etc|s\s++case|\(?supra)\b
      | \( (?=[\w\s-]{0,6}[A-Za-z]{3}) [^()]{3,40}+ \)
    ){0,40}+
"""
_NAME_TO_MARKER_PATTERN = re.compile(_NAME_TO_MARKER, re.VERBOSE)
# "12", ".[12]" or "(12)" after a name, for a footnote that the reader did not link.
_PLAIN_MARKER_PATTERN = re.compile(
    rf"""
    (?:
        {_NAME_TO_MARKER} [\[(]?
      | [^\d;]{{1,160}}+ (?<=[a-z)]{{2}}[a-z).,])           # " (dead) by his heirs12"
    )
    (?P<number>[\d{SUPERSCRIPT_DIGITS}]{{1,3}}+)
    (?! [(/] | \.\d | (?<=\n.)[.)] )                        # not a date or a paragraph number
    """,
    re.VERBOSE,
)
# " 12 ", "\n[12] " or "\n12\n", directly before a citation
_PLAIN_LABEL_PATTERN = re.compile(
    rf"\s[\[(]?(?P<number>[\d{SUPERSCRIPT_DIGITS}]{{1,3}})[\].)]?\s*+$"
)
_MAX_LABEL_CHARACTERS = 60
# The distance within which a marker at the end of a clause refers to the clause's only case.
_MAX_CLAUSE_CHARACTERS = 200


def find_footnote_referrers(
    judgment: Judgment, names: list[CaseMention], citation_groups: list[CaseMention]
) -> Iterator[tuple[CaseMention, CaseMention]]:
    """Yield (name, citation group in its footnote). Both lists must be sorted by offset.

    A name that is not in `names` is yielded for a marker after untagged words.
    """
    if not citation_groups:
        return
    for link in find_footnote_links(judgment.text):
        start, end = link.footnote
        index = bisect_left(citation_groups, start, key=lambda group: group.start)
        if (
            index < len(citation_groups)
            and citation_groups[index].start < end
            and (name := _find_name_at_marker(judgment, names, link.marker[0]))
        ):
            yield name, citation_groups[index]
    yield from _find_plain_referrers(judgment.text, names, citation_groups)


def _find_name_at_marker(
    judgment: Judgment, names: list[CaseMention], marker_start: int
) -> CaseMention | None:
    text, index = judgment.text, bisect_right(names, marker_start, key=lambda name: name.start)
    name = names[index - 1] if index else None
    if name and (
        name.end >= marker_start or _NAME_TO_MARKER_PATTERN.fullmatch(text, name.end, marker_start)
    ):
        return name
    end = marker_start - (text[marker_start - 1] in ",.")
    short_name = find_short_name(text, name.end if name else 0, end)
    if short_name and (
        judgment.get_entity_at(end - 1, Label.OTHER_PERSON)
        or judgment.get_text_before(short_name.start, 4).lower().split() == ["in"]
    ):
        return short_name
    is_in_clause = (
        name
        and marker_start - name.end < _MAX_CLAUSE_CHARACTERS
        and judgment.get_sentence_index(name.start) == judgment.get_sentence_index(marker_start)
        and not any(map(str.isdigit, text[name.end : marker_start]))
    )
    return name if is_in_clause else None


def _find_plain_referrers(
    text: str, names: list[CaseMention], citation_groups: list[CaseMention]
) -> Iterator[tuple[CaseMention, CaseMention]]:
    """Match each citation after a label in ordinary digits to the last name with that marker."""
    name_by_number: dict[str, CaseMention] = {}
    items = sorted(names + citation_groups, key=lambda item: item.start)
    for previous, item in pairwise(items):
        label_start = max(item.start - _MAX_LABEL_CHARACTERS, 0)
        label = (
            _PLAIN_LABEL_PATTERN.search(text, label_start, item.start) if item.citations else None
        )
        # A label is no marker, even if a footnote or a list item directly follows a name.
        if not previous.citations:
            end = label.start() if label else item.start
            if marker := _PLAIN_MARKER_PATTERN.match(text, previous.end, end):
                name_by_number[marker["number"].translate(FROM_SUPERSCRIPT)] = previous
        if label and (
            name := name_by_number.pop(label["number"].translate(FROM_SUPERSCRIPT), None)
        ):
            yield name, item
