"""Split a text into words: the units that all members score, whichever tokenizers they use."""

import string
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from peshkar.models.arrays import IntArray

# Character classes. A word is a run of letters, a run of digits, or one punctuation character.
# Invisible characters (a soft hyphen, a byte order mark) neither start nor end a word. RULE is
# the punctuation that draws horizontal rules, such as "-------".
SPACE, LINE_BREAK, INVISIBLE, LETTER, DIGIT, PUNCTUATION, RULE = range(7)
MAX_WORD_CHARACTERS = 128
MAX_RULE_WORDS = 3


def _classify_character(character: str) -> int:
    category = unicodedata.category(character)
    if character in "\n\r\u2028\u2029":
        return LINE_BREAK
    if character.isspace():
        return SPACE
    if category in ("Cc", "Cf"):
        return INVISIBLE
    if character in "-_=.*~":
        return RULE
    if category[0] == "P" or character in string.punctuation:
        return PUNCTUATION
    return DIGIT if category[0] == "N" else LETTER


_ASCII_CLASSES = np.array([_classify_character(chr(code)) for code in range(128)], np.uint8)


@dataclass(frozen=True, slots=True)
class Words:
    """The offsets (W,) of the words in `text`, and the separator before each word.

    `separator_type` is 0 for none, 1 for a space, 2 for one line break and 3 for several. Only the
    first MAX_RULE_WORDS characters of a horizontal rule are words, and the rest lies between `end`
    and `extended_end`. The spans from `start` to `extended_end` cover every visible character.
    """

    text: str
    start: IntArray
    end: IntArray
    extended_end: IntArray
    separator_type: IntArray

    def __len__(self) -> int:
        return len(self.start)

    def get_strings(self) -> list[str]:
        text, spans = self.text, zip(self.start.tolist(), self.end.tolist(), strict=True)
        return [text[start:end] for start, end in spans]

    def get_word_ranges(self, spans: IntArray) -> IntArray:
        """Map character `spans` (S, 2) to word ranges (S, 2). A blank one gets the nearest word."""
        starts = np.minimum(np.searchsorted(self.extended_end, spans[:, 0], "right"), len(self) - 1)
        return np.stack(
            [starts, np.maximum(np.searchsorted(self.start, spans[:, 1]), starts + 1)], 1
        )


def split_words(text: str, split_offsets: Sequence[int] = ()) -> Words:
    """Split `text` into words, none of which crosses an offset in `split_offsets`."""
    all_classes = _classify_characters(text)
    # From here on, arrays have one element for each visible character.
    offsets = np.flatnonzero(all_classes >= LETTER)
    classes = all_classes[offsets]
    space_counts = np.cumsum(all_classes <= LINE_BREAK, dtype=np.int32)[offsets]
    break_counts = np.cumsum(all_classes == LINE_BREAK, dtype=np.int32)[offsets]
    is_start = np.ones(len(offsets), bool)
    is_start[1:] = (space_counts[1:] != space_counts[:-1]) | (classes[1:] != classes[:-1])
    split_indices = np.searchsorted(offsets, split_offsets)
    is_start[split_indices[split_indices < len(offsets)]] = True
    # Also limit invisible runs inside a word, so that a sentence can meet its length limit.
    is_start[1:] |= offsets[1:] - offsets[:-1] > 8
    indices = np.arange(len(offsets))
    index_in_run = indices - np.maximum.accumulate(np.where(is_start, indices, 0))
    is_start |= (classes == PUNCTUATION) | (index_in_run % MAX_WORD_CHARACTERS == 0)
    is_start |= (classes == RULE) & (index_in_run < MAX_RULE_WORDS)
    start_indices = np.flatnonzero(is_start)
    start = offsets[start_indices]
    extended_end = offsets[np.append(start_indices, len(offsets))[1:] - 1] + 1
    end = np.where(classes[start_indices] == RULE, start + 1, extended_end)
    has_space = np.diff(space_counts[start_indices], prepend=0) > 0
    separator_type = has_space + np.diff(break_counts[start_indices], prepend=0).clip(0, 2)
    separator_type[:1] = 1
    return Words(text, start, end, extended_end, separator_type)


def _classify_characters(text: str) -> IntArray:
    # CRLF counts as one line break. The replacement has the same length, which preserves offsets.
    code_points = np.frombuffer(text.replace("\r\n", " \n").encode("utf-32-le"), np.uint32)
    classes = _ASCII_CLASSES.take(code_points, mode="clip")
    if not text.isascii():
        is_non_ascii = code_points > 127
        unique_codes, inverse = np.unique(code_points[is_non_ascii], return_inverse=True)
        unique_classes = [_classify_character(chr(code)) for code in unique_codes.tolist()]
        classes[is_non_ascii] = np.array(unique_classes, np.uint8)[inverse]
    return classes
