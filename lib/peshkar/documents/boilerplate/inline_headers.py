"""Find page headers in a text that has no page breaks, where they are reflowed into sentences.

An anchor is a part of a header that a pattern can find, such as "2 of 26". The anchors of one
header are extended by the words that nearly all of them have on either side.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from peshkar.documents.boilerplate.page_numbers import (
    PageNumber,
    interrupts_sentence,
    select_page_sequence,
)

# The end of a case number: "619/2022", "619-2022" or "619 of 2022".
CASE_NUMBER_END_PATTERN = re.compile(
    r"(?P<serial>[0-9](?<![0-9].)[0-9]{0,5})(?: ?/ ?|-| of | OF )(?P<total>[0-9]{1,4})\b"
)
# A page number, and the start of a case number after it: "2 A/" or "2 W.P. No.".
LEADING_PAGE_PATTERN = re.compile(r"(?<!\S)(\d{1,3})\s+[A-Z][A-Za-z.()/& -]{0,30}\Z")
TRAILING_PAGE_PATTERN = re.compile(r"[ ]+(\d{1,3})(?!\S)")
# A page number that an extractor joined to the previous page's last word: "had2. ".
JOINED_PAGE_PATTERN = re.compile(r"(?<!\d)(\d{1,3})\.?\s*\Z")
WORD_PATTERN = re.compile(r"\S+")
MIN_PAGE_COUNT, MAX_EXTENSION_WORDS, MAX_EXTENSION_CHARACTERS = 3, 30, 600
MIN_AGREEMENT = 0.75


def find_inline_headers(text: str) -> list[PageNumber]:
    """Return the longest series of headers whose page numbers increase, in text order."""
    sequences = [
        sequence
        for anchors in _find_anchor_groups(text)
        if len(anchors) >= MIN_PAGE_COUNT
        and len(sequence := select_page_sequence(text, anchors)) >= MIN_PAGE_COUNT
    ]
    headers = _extend_headers(text, max(sequences, key=len)) if sequences else []
    interruption_count = sum(interrupts_sentence(text, header) for header in headers)
    return headers if 3 * interruption_count >= len(headers) else []


def _find_anchor_groups(text: str) -> Iterator[list[PageNumber]]:
    matches_by_text: dict[str, list[re.Match[str]]] = defaultdict(list)
    fractions: dict[str, list[PageNumber]] = defaultdict(list)
    for match in CASE_NUMBER_END_PATTERN.finditer(text):
        if len(match["total"]) == 4:
            matches_by_text[match[0]].append(match)
        elif " of " in match[0] and text[match.start() - 1] in " \n-":
            fractions[match["total"]].append(PageNumber(*match.span(), int(match["serial"])))
    yield from fractions.values()
    for matches in matches_by_text.values():
        if len(matches) >= MIN_PAGE_COUNT:
            yield from _attach_page_numbers(text, matches)


def _attach_page_numbers(text: str, matches: list[re.Match[str]]) -> Iterator[list[PageNumber]]:
    """Yield the occurrences of a case number with the number before them, and with that after."""
    yield [
        PageNumber(page.start(), match.end(), int(page[1]))
        for match in matches
        if (page := LEADING_PAGE_PATTERN.search(text, max(match.start() - 120, 0), match.start()))
    ]
    yield [
        PageNumber(match.start(), page.end(), int(page[1]))
        for match in matches
        if (page := TRAILING_PAGE_PATTERN.match(text, match.end()))
    ]
    own_lines = [match for match in matches if text[match.end() : match.end() + 1] == "\n"]
    if len(own_lines) >= MIN_PAGE_COUNT:
        yield [
            PageNumber(page.start(), block.end, int(page[1]))
            for block in _extend_headers(text, [PageNumber(*item.span(), 0) for item in own_lines])
            if (page := JOINED_PAGE_PATTERN.search(text, max(block.start - 9, 0), block.start))
        ]


def _extend_headers(text: str, anchors: list[PageNumber]) -> list[PageNumber]:
    prefixes = [
        [*WORD_PATTERN.finditer(text, max(item.start - MAX_EXTENSION_CHARACTERS, 0), item.start)]
        for item in anchors
    ]
    suffixes = [
        [*WORD_PATTERN.finditer(text, item.end, item.end + MAX_EXTENSION_CHARACTERS)]
        for item in anchors
    ]
    first_words = _find_last_common_words([words[::-1] for words in prefixes])
    last_words = _find_last_common_words(suffixes)
    return [
        replace(
            anchor,
            start=first_word.start() if first_word else anchor.start,
            end=last_word.end() if last_word else anchor.end,
        )
        for anchor, first_word, last_word in zip(anchors, first_words, last_words, strict=True)
    ]


def _find_last_common_words(word_lists: list[list[re.Match[str]]]) -> list[re.Match[str] | None]:
    """For each list, return the last word of the prefix that most lists share, if it has one."""
    last_words: list[re.Match[str] | None] = [None] * len(word_lists)
    remaining = dict(enumerate(word_lists))
    for depth in range(MAX_EXTENSION_WORDS):
        words = {index: items[depth] for index, items in remaining.items() if depth < len(items)}
        [(common_word, count)] = Counter(word[0] for word in words.values()).most_common(1) or [
            ("", 0)
        ]
        if count < max(MIN_AGREEMENT * len(word_lists), MIN_PAGE_COUNT):
            break
        remaining = {
            index: remaining[index] for index, word in words.items() if word[0] == common_word
        }
        for index in remaining:
            last_words[index] = words[index]
    return last_words
