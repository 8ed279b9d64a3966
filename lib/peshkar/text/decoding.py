"""Decode the bytes of a text file. Every reader of users' text files calls `decode_text`."""

import logging
import re

from bs4 import UnicodeDammit

from peshkar.errors import InvalidInputError

UTF8_SEQUENCE_PATTERN = re.compile(
    rb"""
    \xe2 [\x80-\xbf]{2}              # Punctuation and symbols, such as U+201C and U+20B9.
    | \xe0 [\xa4-\xb5] [\x80-\xbf]   # Indian scripts.
    | [\xc2\xc3] [\xa0-\xbf]         # U+00A0 to U+00BF, and accented letters.
    """,
    re.VERBOSE,
)
# `decode_text` raises for the replacement characters that UnicodeDammit warns about.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


class MixedEncodingError(InvalidInputError):
    """The content has both UTF-8 sequences and bytes that are invalid in UTF-8."""


def decode_text(content: bytes) -> str:
    """Decode `content` by its byte-order mark, or else as UTF-8 or Windows-1252, in that order.

    The byte-order mark is removed and line endings are preserved. Raise `InvalidInputError`, with
    a message that does not name the file, if `content` is not text in one of these encodings.
    """
    # UTF-16 without a byte-order mark is also valid UTF-8, in which every other character is NUL.
    utf16_encodings = {(True, False): ["utf-16be"], (False, True): ["utf-16le"]}.get(
        (content[0:8:2] == bytes(4), content[1:8:2] == bytes(4)), []
    )
    encodings = [*utf16_encodings, "utf-8", "windows-1252"]
    result = UnicodeDammit(content, user_encodings=encodings)
    text, encoding = result.unicode_markup or "", result.original_encoding
    is_supported = encoding in (*encodings, result.detector.sniffed_encoding)
    is_valid = is_supported and not (text and result.contains_replacement_characters)
    is_unicode = is_valid and encoding != "windows-1252"
    is_binary = "\0\0\0" in text or (not is_unicode and b"\0" in content)
    if not (is_unicode or is_binary) and UTF8_SEQUENCE_PATTERN.search(content):
        raise MixedEncodingError("the text is corrupt: it mixes UTF-8 with invalid byte sequences")
    if is_binary or not is_valid:
        raise InvalidInputError(
            f"unknown format with the first bytes {content[:4].hex(' ')}: "
            "expected text in UTF-8, UTF-16 or Windows-1252"
        )
    return text
