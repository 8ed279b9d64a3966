"""Find the judges whom the header names, in its coram or in a byline."""

import re
from collections.abc import Iterator

from peshkar.annotations import Label
from peshkar.record.case.header import Header, contains_offset
from peshkar.record.case.judge_names import (
    JUDGE_ABBREVIATION_PATTERN,
    drop_nested_spans,
    find_names_before_titles,
    find_titled_names,
    split_names,
    trim_name,
)
from peshkar.record.people.staff import is_court_staff
from peshkar.text.spans import OffsetRange

# "Bench: A. Korde, C. Rane", "The Judgment was delivered by: A. Korde"
_CAPTIONED_NAMES_PATTERN = re.compile(
    r"""
    (?:
        ^[^\w\n]*+
        (?:coram | bench | (?:hon'ble[ ])?judges?(?:/coram)? | information[ ]commissioner)
      | delivered[ ]by
    )
    [ \t]*+:[\s-]*+ (?P<names>[^\n]{1,300})
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# The Supreme Court's old database lists the author, then the bench, by surname:
# "BENCH:\nKORDE, ANANT\nBENCH:\nKORDE, ANANT\nRANE, C.D. (CJ)\n"
_SURNAME_LIST_PATTERN = re.compile(
    r"BENCH:\s*+[^\n]{1,80}\n\s*+BENCH:\s*+((?:(?![A-Z ]++:)[A-Z][A-Z .,()'-]{3,60}+\n\s*+)++)"
)
# "RANE, C.D." in "RANE, C.D. (CJ)"
_SURNAME_ITEM_PATTERN = re.compile(r"^[ \t]*+(\w[^\n(]*[\w.])", re.MULTILINE)
_CORAM_PATTERN = re.compile(r"\bcoram\b", re.IGNORECASE)
# "Per Dr. " before the author's name at the start of the body.
_BYLINE_PREFIX_PATTERN = re.compile(
    r"\W*+(?:(?:per|dr|justice|order|judge?ment)\W++)*", re.IGNORECASE
)
# ", J. once said"
_PREDICATE_PATTERN = re.compile(r",? ?C?\.?J\.?,? +[a-z]")
# Words before a name that show its title to be judicial.
_CORAM_WORD_PATTERN = re.compile(
    r"justice|hon\W{0,2}ble|honou?rable|coram|commission|before|present|bench"
    r"|\bper\b|order|judge?ment|court of",
    re.IGNORECASE,
)
# A society also has a president, and a lower court's judge can be a party.
_AMBIGUOUS_TITLE_PATTERN = re.compile(
    r"\W*+(?:presid|chair|member\s+secretary|judge)", re.IGNORECASE
)
# "passed by " in "the order passed by Hon'ble Mr. Justice A. B. Korde"
_OTHER_JUDGE_PATTERN = re.compile(r"\b(?:passed|rendered|headed)\s+by\b[^\n]{0,40}$", re.IGNORECASE)
_BYLINE_CHARACTERS, _CORAM_CHARACTERS = 120, 200


def find_coram(header: Header, party_spans: list[OffsetRange]) -> list[OffsetRange]:
    """Return the spans of the judges' names, in order, excluding those in `party_spans`."""
    text = header.text
    if surnames := _SURNAME_LIST_PATTERN.search(text, header.start, header.end):
        return [item.span(1) for item in _SURNAME_ITEM_PATTERN.finditer(text, *surnames.span(1))]
    spans = [
        *(
            span
            for span in find_titled_names(text, header.start, header.prose_start)
            if _is_judicial_title(header, span)
        ),
        *_find_captioned_names(header),
        *_find_entities(header),
        *_find_late_names(header),
    ]
    return [
        (start, end)
        for start, end in drop_nested_spans(spans)
        if not contains_offset(party_spans, start)
        and not header.is_in_challenge(start)
        and not _OTHER_JUDGE_PATTERN.search(header.get_text_before(start, 70))
    ]


def _find_captioned_names(header: Header) -> Iterator[OffsetRange]:
    end = header.end + _BYLINE_CHARACTERS
    for caption in _CAPTIONED_NAMES_PATTERN.finditer(header.text, header.start, end):
        yield from split_names(header.text, *caption.span("names"))


def _find_entities(header: Header) -> Iterator[OffsetRange]:
    for entity in header.judgment.get_header_entities(Label.JUDGE):
        span = entity.start, entity.end
        is_in_header = header.start <= entity.start < header.prose_start
        if is_in_header and not is_court_staff(header.text, *span):
            yield from filter(None, [trim_name(header.text, *span)])


def _find_late_names(header: Header) -> Iterator[OffsetRange]:
    """Yield the judges who are named after the first prose: in a coram, or in a byline."""
    text = header.text
    for caption in _CORAM_PATTERN.finditer(text, header.prose_start, header.end):
        yield from find_titled_names(text, caption.end(), caption.end() + _CORAM_CHARACTERS)
    for start in {header.prose_start, header.end}:
        for span in find_names_before_titles(text, start, start + _BYLINE_CHARACTERS):
            is_byline = _BYLINE_PREFIX_PATTERN.fullmatch(header.get_line_prefix(span[0]))
            if is_byline and not _PREDICATE_PATTERN.match(text, span[1]):
                yield span


def _is_judicial_title(header: Header, span: OffsetRange) -> bool:
    """Return whether the title of the name at `span` is a judge's, and not a party's officer's."""
    text, (start, end) = header.text, span
    context_length = 60 if _AMBIGUOUS_TITLE_PATTERN.match(text, end) else _CORAM_CHARACTERS
    return bool(
        JUDGE_ABBREVIATION_PATTERN.match(text, end)
        or _CORAM_WORD_PATTERN.search(header.get_text_before(start, context_length))
    )
