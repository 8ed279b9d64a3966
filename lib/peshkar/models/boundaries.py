"""Correct entity boundaries after decoding, so that each span is one bare, complete mention.

The entity corpus's train split includes whatever is attached to a mention in its span, and models
trained on it do the same. Training applies these rules to gold spans too.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from peshkar.annotations import LABELS, Label
from peshkar.models.arrays import BoolArray
from peshkar.models.crf import TagSpans
from peshkar.models.words import Words

# Each of these requires text after it, so it cannot end an entity.
TRAILING_PUNCTUATION = frozenset(",;:&/-([")
OPENING_BRACKETS = {")": "(", "]": "["}
# The limit on how far a case number's span is extended.
MAX_EXTENSION_CHARACTERS = 120

_PARTIES = {Label.PETITIONER, Label.RESPONDENT}
_PEOPLE = {Label.JUDGE, Label.LAWYER, Label.WITNESS, Label.OTHER_PERSON}
_NAMES = _PARTIES | _PEOPLE | {Label.ORG, Label.PRECEDENT}
_TITLE = r"(?i:mrs?|ms|dr|sh?ri|smt|thiru|tmt|selvi|kum|justice)"
_ORGANISATION_WORD = r"(?i:ltd|limited|college|hospital|university|laboratories|trust|co)"

# Removed from the start of a span with one of the labels, in this order.
PREFIX_RULES = (
    # ":Belgarh"
    (set(Label), re.compile(r"[.,;:&/)\]-][\s.,;:&/)\]-]*(?=\w)")),
    # "5.Arvan Teloo", "(2) Arvan Teloo"
    (_NAMES, re.compile(r"\(?\d{1,3}\s?[.)]\s*(?=[^\W\d])")),
    # "dt.28.11.1996", "dated: 4th May, 2001"
    ({Label.DATE}, re.compile(r"(?i:dtd?|dated?|on)(?:[\s.:/-]+(?=\w)|(?=\d))")),
    # "Mr.Justice Arvan Teloo"
    (_PEOPLE, re.compile(rf"(?:{_TITLE}\.\s*|(?i:justice)\s+(?=\S+[\s.]+\w))+(?=\w)")),
    # "Smt.Mira Teloo", but not "Dr.Teloo Laboratories"
    (_PARTIES, re.compile(rf"{_TITLE}\.(?=\w)(?!.*\b{_ORGANISATION_WORD}\b)", re.DOTALL)),
)
# A footnote marker after a name. In a span with other digits, the last ones belong to a citation.
FOOTNOTE_PATTERN = re.compile(
    r"""
    \D*
    (?:
        [^\W\dA-Z]{3} | (?i:\b(?:ors|anr|ltd|co|bros|assn|inc))\.?      # "Salvi3", "& Ors.12"
      | \b(?i:of)\s+ [A-Z]{2,} | (?:[A-Z]\.){2}                        # "State of UP4", "U.P.27"
    )
    (?P<marker>\d{1,3})
    """,
    re.VERBOSE,
)
_SERIAL_NUMBER = r"\d{1,7}(?:-?[A-Z]{1,3}\b|[ ]?\([A-Z]{1,3}\))?"
# The part of a case number that follows its type.
CASE_NUMBER_PATTERN = re.compile(
    rf"""
    {_SERIAL_NUMBER}                                                # "41", "430-DB", "595 (D)"
    (?:\s?(?:[-,&]|to|and)\s?{_SERIAL_NUMBER}){{0,12}}              # "-43 and 47"
    (?:
        \s{{1,3}} (?i:of) \s{{1,3}} (?:19|20)\d\d                   # " of 2017"
      | \s?/\s? (?:[A-Za-z][A-Za-z.]{{0,9}}\s?/\s?){{0,2}} (?:19|20)?\d\d       # "/Del/2017"
    )
    (?![/.-]?\d)                                                    # not a date: "4/11/2017"
    """,
    re.VERBOSE,
)
# Between a span that stops before the serial number and that number: " No. "
CASE_NUMBER_GAP_PATTERN = re.compile(r"[\s.]{0,4}(?:(?i:nos?|no\(s\))[\s.:-]{0,4})?(?=\d)")
# "y No. " in "Diary No. 41/2017"
NUMBER_KEYWORD_PATTERN = re.compile(r"[\w)][\s.]+(?i:nos?)[\s.:]*(?=\d)")
# Between two provisions that each have their own keyword. "Read with" and "to" join them into one.
PROVISION_SEPARATOR_PATTERN = re.compile(
    r"""
    (?:,\s*(?:(?:and|or)\s+)? | \s(?:and/or|and|or|&)\s+)          # ", ", " or "
    (?=
        (?:sections?|secs?\.|ss?\.|articles?|arts?\.|regulations?|(?P<rule>rules?)|order)
        \s*[\dIVXL]
    )
    """,
    re.VERBOSE | re.IGNORECASE,
)


def fix_entity_boundaries(
    spans: TagSpans, words: Words, sentence_ends: Iterable[int] = ()
) -> TagSpans:
    """Return `spans` trimmed, completed and split. Each part keeps its span's probability.

    No span is extended over a word index in `sentence_ends`. A case number absorbs any span that
    starts inside its extension. No other span is extended over another.
    """
    ends, labels = spans.end_word.tolist(), [LABELS[index] for index in spans.label.tolist()]
    starts = list(map(partial(_trim_prefixes, words), spans.start_word.tolist(), ends, labels))
    limits, blocked_words = sorted({*sentence_ends, len(words)}), set(starts)
    rows, previous_end = [], 0
    for index, (start, end, label) in enumerate(zip(starts, ends, labels, strict=True)):
        if end <= previous_end:
            continue
        start, limit = max(start, previous_end), limits[bisect_left(limits, end)]
        if label is Label.CASE_NUMBER:
            end = _complete_case_number(words, start, end, limit)
        end = _trim_suffixes(words, start, end, label)
        if end < limit and end not in blocked_words:
            end += _is_missing_bracket(_get_text(words, end, end + 1), _get_text(words, start, end))
        parts = _split_provisions(words, start, end) if label is Label.PROVISION else [(start, end)]
        rows += [(*part, index) for part in parts]
        previous_end = end
    start_word, end_word, indices = np.array(rows, np.int64).reshape(-1, 3).T
    return TagSpans(start_word, end_word, spans.label[indices], spans.probability[indices])


def find_complete_case_numbers(spans: TagSpans, words: Words) -> BoolArray:
    """Return which of `spans` are case numbers that have a type, "No.", a number and a year."""
    mask = spans.label == LABELS.index(Label.CASE_NUMBER)
    for index in np.flatnonzero(mask):
        text = _get_text(words, spans.start_word[index], spans.end_word[index])
        keyword = NUMBER_KEYWORD_PATTERN.search(text)
        mask[index] = bool(keyword and CASE_NUMBER_PATTERN.fullmatch(text, keyword.end()))
    return np.asarray(mask)


def _complete_case_number(words: Words, start: int, end: int, limit: int) -> int:
    """Return the end word, moved over the rest of the number if the span stops before its year."""
    text, end_offset = words.text, int(words.end[end - 1])
    max_offset = end_offset + MAX_EXTENSION_CHARACTERS
    if digit := re.search(r"\d", _get_text(words, start, end)):
        number_offset = int(words.start[start]) + digit.start()
    elif gap := CASE_NUMBER_GAP_PATTERN.match(text, end_offset, max_offset):
        number_offset = gap.end()
    else:
        return end
    if number := CASE_NUMBER_PATTERN.match(text, number_offset, max_offset):
        completed_end = bisect_right(words.end, number.end())
        return completed_end if end < completed_end <= limit else end
    return end


def _trim_prefixes(words: Words, start: int, end: int, label: Label) -> int:
    for labels, pattern in PREFIX_RULES:
        if label in labels and (match := pattern.match(_get_text(words, start, end))):
            start = min(bisect_left(words.start, words.start[start] + match.end()), end - 1)
    return start


def _trim_suffixes(words: Words, start: int, end: int, label: Label) -> int:
    while end > start + 1 and _has_trailing_punctuation(_get_text(words, start, end)):
        end -= 1
    has_marker = label in _NAMES and FOOTNOTE_PATTERN.fullmatch(_get_text(words, start, end))
    # A run of digits is always a word of its own.
    return end - 1 if has_marker else end


def _split_provisions(words: Words, start: int, end: int) -> Iterator[tuple[int, int]]:
    offset, text = int(words.start[start]), _get_text(words, start, end)
    part_offset = 0
    for match in PROVISION_SEPARATOR_PATTERN.finditer(text):
        part = text[part_offset : match.start()]
        # "Order 7, Rule 11" is one provision, and so is "sub-section (2), Section 4".
        is_rule_of_order = match["rule"] and re.search(r"(?i)\border\b", part)
        if re.search(r"(?<![(\d])\d", part) and not is_rule_of_order:
            yield start, bisect_left(words.start, offset + match.start())
            start, part_offset = bisect_left(words.start, offset + match.end()), match.end()
    yield start, end


def _get_text(words: Words, start_word: int, end_word: int) -> str:
    return words.text[words.start[start_word] : words.end[end_word - 1]]


def _has_trailing_punctuation(text: str) -> bool:
    character = text[-1]
    return character in TRAILING_PUNCTUATION or (
        character in OPENING_BRACKETS and OPENING_BRACKETS[character] not in text
    )


def _is_missing_bracket(word: str, text: str) -> bool:
    """Return whether `word` closes a bracket that is still open at the end of `text`."""
    return word in OPENING_BRACKETS and text.rfind(OPENING_BRACKETS[word]) > text.rfind(word)
