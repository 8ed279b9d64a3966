"""Pair the names of cited cases with their citations, before, after or in a footnote."""

import re
from itertools import pairwise, product, starmap

from peshkar.legal.citations import Citation
from peshkar.legal.party_names import COMMON_HONORIFIC
from peshkar.record.judgment import Judgment
from peshkar.record.precedents.footnotes import find_footnote_referrers
from peshkar.record.precedents.names import CaseMention, find_case_names
from peshkar.text.whitespace import normalise_whitespace

# "(SC)", "(Bom.)", "(F.B.)", "(paras 4 & 5)", ", at page 12", ", 830-833": a note after a citation.
_CITATION_NOTE = r"""(?:
    \( (?: [A-Z][\w.& ]{1,9} | Tri[\w. -]{1,14} ) \)
  | (?: @ | \b(?:at|(?i:paras?|paragraphs?|pages?|pp?|pr))\b[ .]*+ )++ \d[\d,& -]*+
  | (?<=[,.(])[ ]?\d{1,4} (?:-\d{1,4})? \b
)"""
# " (SC) : ", " and also ": the text that may separate parallel citations.
_PARALLEL_SEPARATOR_PATTERN = re.compile(
    rf"""(?: {_CITATION_NOTE} | [ ,:;=./&()\[\]"-] | and | also
             | (?:equivalent|corresponding)[ ]to )*+""",
    re.VERBOSE,
)
# "\n8 ", before a citation that starts a footnote or an item of a list.
_ITEM_LABEL_PATTERN = re.compile(r"\n\s*+\d{1,3}[.)]?\s*+$")
# ": 26 Cri. LJ 431": an unparsed citation, which has no word in lower case.
_UNPARSED_CITATION_PATTERN = re.compile(r"(?:[^a-z;]|(?<=[A-Z])[a-z]++){0,25}+")
_ADJACENT_SCORE = 10
# The text between a name and the citation after it, by descending score.
_SCORE_BY_NAME_FIRST_GAP = {
    re.compile(pattern, re.VERBOSE): score
    for pattern, score in (
        # ", reported in ", "'s case (", " & Ors. ["
        (
            r"""(?: [ ,:.(\[{'"”’&–-] | \((?:supra|[A-Z][\w.]{1,3}|No\.[ ]?\d)\)
                  | (?i: reported | in | as | at | s?[ ]?case | ors | anr | others | another
                       | and[ ][ao]\w++ | etc | ltd | citation | neutral | l\.?r ) \b
                )*+""",
            _ADJACENT_SCORE,
        ),
        # ", C.A. No. 1341 of 1966 decided on 13.12.1966, ": no other lower-case word.
        (
            r"""(?! .* (?: [a-z]{4}\.[ ][A-Z] | \b[vV]s?\. | ;.*; | (?:and|&)[ (\[]*$ ) )
                (?! [.;, ]*+ \(?\w{1,3}[.)][ ]$ )           # not the next item of a list
                (?: [ ] [a-z]{5,}+ (?<!ing) (?<!ed) (?=,) )?    # the last word of the name
                (?: [^a-z] | (?<=[A-Z])[a-z]++
                  | (?: reported | in | as | at | of | and | on | decided | dated | vide | case
                      | supra | others | another | through | by | the | etc | s ) \b
                ){0,120}+""",
            3,
        ),
        # ", a decision of this Court reported in "
        (
            r"""(?! .* (?: \.[ ][A-Z] | ; | \b(?:and|also|as[ ]well)\b ) )
                .{0,80} (?:reported|cited)[ ](?:in|as|at) [ (\[]*""",
            2,
        ),
        # " (3) ": the number of a case among those with the same parties.
        (r"[ ]?\(\d\)[ ,]*+", 1),
    )
}
# " (SC)), ", or the court that is attached to the page in "(1993)ILLJ490SC".
_CITATION_END = rf"(?:[A-Z][A-Za-z]{{1,3}}\b)? (?:{_CITATION_NOTE}|[ ,)\]])*+"
# "The ", "Smt. ": a word that the model may leave out of a name.
_NAME_TITLE = rf"(?i: (?: the | m/s | justice | {COMMON_HONORIFIC} ) \.?[ ]? )?"
# The text between a citation and the name after it. The first pattern that matches gives the score.
_SCORE_BY_CITATION_FIRST_GAP = {
    re.compile(rf"{_CITATION_END} {pattern} {_NAME_TITLE}", re.VERBOSE): score
    for pattern, score in (
        # ", in the case of ", which can also start the next item after a name and its citation.
        (r"(?<=,[ ]) in[ ](?:the[ ])?case[ ]of[ ]", _ADJACENT_SCORE - 1),
        # " (", " in the case of ", " titled "
        (
            r"""(?: (?:\d{1,3}[ ])? [(\[{] | in[ ]re
                  | \(? (?:[A-Z][A-Za-z ]{1,30},[ ])?       # the court: "Supreme Court of India, "
                    (?: (?:rendered|decided|passed|dated)[ ] (?:(?:on[ ])?[\d./-]{8,10}[ ])? )?
                    (?:in|being)[ ](?:the[ ])?(?:case|matter)
                    (?:[ ](?:of|titled))?
                  | (?:case[ ])? titled(?:[ ]as)? | between | namely | viz | i\.e
                ) [ .,:'"“‘(\[]*+""",
            11,
        ),
        # ", ", " - ", " in "
        (r"""(?: [:=–-] | (?:(?:rendered|decided|passed)[ ])? in\b )? [ '"“‘]*+""", 8),
    )
}
# '", pending before', " was registered": the text after the name of a case that is undecided.
_UNDECIDED_PATTERN = re.compile(
    r"""[\s.,"”’')]{0,9}+(?:(?:which|is|was)\s++){0,2}+(?:pending|registered)\b"""
)
_MAX_GAP_CHARACTERS = 400
_MAX_PARALLEL_GAP_CHARACTERS = 80
_MAX_PARALLEL_CITATION_COUNT = 40
# The reports of one decision appear within this many years of each other.
_MAX_YEAR_DIFFERENCE = 2


def find_case_mentions(judgment: Judgment, citations: list[Citation]) -> list[CaseMention]:
    """Return the mentions sorted by offset. `citations` must exclude the judgment's own."""
    groups = _group_parallel_citations(judgment.text, citations)
    names = find_case_names(judgment, groups)
    referrers = {}
    for name, group in list(find_footnote_referrers(judgment, names, groups)):
        group.name, group.short_name = name.name, name.short_name
        name.citations, referrers[name.start] = group.citations, name
    items = ({name.start: name for name in names} | referrers).values()
    mentions = _pair_adjacent_items(
        judgment.text, sorted([*items, *groups], key=lambda item: item.start)
    )
    return [mention for mention in mentions if _is_case_mention(judgment.text, mention)]


def are_compatible_citations(first: Citation, second: Citation) -> bool:
    """Return whether both can report one decision: in two series, and at about the same time."""
    if first.series == second.series:
        return (
            first.key == second.key
            or _lacks_volume_of(first, second)
            or _lacks_volume_of(second, first)
        )
    return not (first.year and second.year) or abs(first.year - second.year) <= _MAX_YEAR_DIFFERENCE


def _lacks_volume_of(citation: Citation, other: Citation) -> bool:
    """Match "2011 SCC 904" against "(2011) 19 SCC 904"."""
    return citation.key.split() == [str(other.year), *other.key.split()[2:]]


def _is_case_mention(text: str, mention: CaseMention) -> bool:
    """A name that was found by its form needs a citation, and an unlisted reporter a name."""
    if mention.name or mention.short_name:
        return bool(mention.citations) or not (
            mention.needs_citation or _UNDECIDED_PATTERN.match(text, mention.end)
        )
    return any(citation.is_listed for citation in mention.citations)


def _group_parallel_citations(text: str, citations: list[Citation]) -> list[CaseMention]:
    """Return a mention without a name for each run of parallel citations."""
    groups: list[CaseMention] = []
    for citation in citations:
        if groups and _is_parallel_citation(text, groups[-1], citation):
            groups[-1].end = citation.end
            if citation.key not in (other.key for other in groups[-1].citations):
                groups[-1].citations.append(citation)
        else:
            groups.append(CaseMention(citation.start, citation.end, citations=[citation]))
    return groups


def _is_parallel_citation(text: str, group: CaseMention, citation: Citation) -> bool:
    if (
        citation.start - group.end > _MAX_PARALLEL_GAP_CHARACTERS
        or len(group.citations) >= _MAX_PARALLEL_CITATION_COUNT
    ):
        return False
    gap = normalise_whitespace(text[group.end : citation.start])
    is_appended = citation.series == "Indlaw" and _UNPARSED_CITATION_PATTERN.fullmatch(gap)
    if _ITEM_LABEL_PATTERN.search(text, group.end, citation.start) or not (
        is_appended or _PARALLEL_SEPARATOR_PATTERN.fullmatch(gap)
    ):
        return False
    # A colon states that two citations are parallel, and Indlaw appends its own to every citation.
    is_stated = gap in (":", "=") or is_appended
    return all(
        are_compatible_citations(citation, other) or (is_stated and other.series != citation.series)
        for other in group.citations
    )


def _pair_adjacent_items(text: str, items: list[CaseMention]) -> list[CaseMention]:
    """Merge adjacent names and citation groups so that the total score of the pairs is highest.

    In a list of cases a citation is adjacent to two names, and only the whole list shows whether
    it belongs to the previous or the next one.
    """
    # `totals[count]` is the highest total for the first `count` items.
    totals = [0, 0]
    for first, second in pairwise(items):
        totals.append(max(totals[-1], totals[-2] + _score_pair(text, first, second)))
    mentions: list[CaseMention] = []
    count = len(items)
    while count:
        if totals[count] > totals[count - 1]:
            item = _merge_pair(items[count - 2], items[count - 1])
            count -= 2
        else:
            item = items[count - 1]
            count -= 1
        if mentions and _is_cited_on_both_sides(text, item, mentions[-1]):
            item = _merge_pair(item, mentions.pop())
        mentions.append(item)
    return mentions[::-1]


def _score_pair(text: str, first: CaseMention, second: CaseMention) -> int:
    """Return 0 unless one item has only a name, the other only citations, and the gap fits."""
    name, group = (second, first) if first.citations else (first, second)
    if (
        name.citations
        or not group.citations
        or group.name
        or group.short_name
        or second.start - first.end > _MAX_GAP_CHARACTERS
    ):
        return 0
    gap = re.sub(r"\s+", " ", text[first.end : second.start])
    scores = _SCORE_BY_NAME_FIRST_GAP if name is first else _SCORE_BY_CITATION_FIRST_GAP
    score = next((score for pattern, score in scores.items() if pattern.fullmatch(gap)), 0)
    # A short form usually refers to an earlier citation, so it takes only an adjacent next one.
    return score if name.name or (name is first and score == _ADJACENT_SCORE) else 0


def _is_cited_on_both_sides(text: str, first: CaseMention, second: CaseMention) -> bool:
    """Match "(1981) 4 SCC 245 Dhote v. Goa AIR 1982 SC 9", split before or after the name."""
    if not (first.citations and second.citations) or text[first.end : second.start] != " ":
        return False
    if first.name:
        is_split_at_name = first.end > first.citations[-1].end and not second.name
    else:
        is_split_at_name = second.start < second.citations[0].start and bool(second.name)
    return (
        is_split_at_name
        and not (first.short_name or second.short_name)
        and all(starmap(are_compatible_citations, product(first.citations, second.citations)))
    )


def _merge_pair(first: CaseMention, second: CaseMention) -> CaseMention:
    return CaseMention(
        first.start,
        second.end,
        first.name or second.name,
        first.short_name or second.short_name,
        first.citations + second.citations,
    )
