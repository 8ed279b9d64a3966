"""Find the judgment's own citations."""

import re
from collections.abc import Iterator
from itertools import takewhile

from peshkar.annotations import Label
from peshkar.annotations.record import Fact
from peshkar.legal.citations import Citation
from peshkar.record.judgment import Judgment
from peshkar.text.spans import OffsetRange, mask_spans
from peshkar.text.whitespace import normalise_whitespace

# "Equivalent citations: AIR 1973 SC 1461": a database's list of the judgment's reports.
_LIST_START_PATTERN = re.compile(
    r"Equivalent(?:/Neutral)? [Cc]itations?:"
    r"|^[ \t]*(?:CITATION|Citations?|Reported in) ?:|CITATOR INFO",
    re.MULTILINE,
)
# "\nBench: A. Rao": the field that follows that list.
_LIST_END_PATTERN = re.compile(
    r"\n\s*+(?:Author|Bench|ACT|HEADNOTE|JUDGMENT|ORDER|PETITIONER"
    r"|Hon'ble|IN THE|Cases? Referred|CASE NO)\b"
)
# ", (2013) 2 SERVLJ 9412": an item of a list that has commas, with a year, a series and a page.
_LIST_ITEM_PATTERN = re.compile(
    r"""
    (?:,|itations?:) \s*+
    (?P<report>
        (?=[^,]{0,40}?(?:19|20)\d\d)
        [\d()\[\]\s]{0,20}+ [A-Z] [A-Z\d()\[\].&\s-]{2,40}? \d (?:\s?\([A-Z]{2,5}\))?
    )
    (?=[ ]*+(?:,|$|\n(?![\d(])))
    """,
    re.VERBOSE,
)
# "it was held": three lower-case words.
_PROSE_PATTERN = re.compile(r"\b[a-z]+ [a-z]+ [a-z]+\b")
_WORD_PATTERN = re.compile(r"[A-Za-z]{2}")
_MAX_SEARCH_CHARACTERS, _MAX_REPORT_HEADING_CHARACTERS = 3000, 150


def find_self_citations(judgment: Judgment, citations: list[Citation]) -> list[Citation]:
    """Return those of `citations` that are not precedents.

    They are the first neutral citation in the header, those that head a law report, and those in a
    database's lists.
    """
    text = judgment.text
    candidates = list(
        takewhile(lambda citation: citation.start < _MAX_SEARCH_CHARACTERS, citations)
    )
    self_citations = [
        citation
        for citation in candidates
        if citation.is_neutral
        and citation.start < max(judgment.body_start, 1)
        and not judgment.get_entity_at(citation.start - 3, Label.PRECEDENT)
    ][:1]
    self_citations += _find_report_heading(text, candidates)
    for start, end in _find_lists(text):
        self_citations += [citation for citation in candidates if start < citation.start < end]
    return sorted(set(self_citations), key=lambda citation: citation.start)


def list_reporter_citations(text: str, self_citations: list[Citation]) -> tuple[Fact, ...]:
    """Return the distinct reports of this judgment. A citator lists the cases that cite it.

    The reports in known series come first, in their normal form. The others are as written.
    """
    citator_start = text.find("CITATOR INFO", 0, _MAX_SEARCH_CHARACTERS)
    facts: dict[str, Fact] = {}
    for citation in self_citations:
        if not citation.is_neutral and not 0 <= citator_start < citation.start:
            facts.setdefault(citation.key, Fact(citation.text, citation.start, citation.end))
    for span in _find_lists(text):
        for item in _LIST_ITEM_PATTERN.finditer(text, *span):
            start, end = item.span("report")
            if not any(other.start < end and start < other.end for other in self_citations):
                value = normalise_whitespace(item["report"])
                facts.setdefault(value, Fact(value, start, end))
    return tuple(facts.values())


def _find_lists(text: str) -> Iterator[OffsetRange]:
    """Yield the span of each of a database's lists, with its caption."""
    for caption in _LIST_START_PATTERN.finditer(text, 0, _MAX_SEARCH_CHARACTERS):
        next_field = _LIST_END_PATTERN.search(text, caption.end(), _MAX_SEARCH_CHARACTERS)
        yield caption.start(), next_field.start() if next_field else caption.end() + 200


def _find_report_heading(text: str, citations: list[Citation]) -> list[Citation]:
    """Return the citations at the top of the text that have a line to themselves."""
    citations = [
        citation for citation in citations if citation.start < _MAX_REPORT_HEADING_CHARACTERS
    ]
    masked_text = mask_spans(
        text[: 3 * _MAX_REPORT_HEADING_CHARACTERS],
        [(citation.start, citation.end) for citation in citations],
    )
    return [
        citation
        for citation in citations
        if not _WORD_PATTERN.search(
            masked_text[: citation.start].rpartition("\n")[2]
            + masked_text[citation.end :].partition("\n")[0]
        )
        and not _PROSE_PATTERN.search(text, 0, citation.start)
    ]
