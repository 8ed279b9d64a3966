"""Normalise line endings and typographic characters, so that a text reads as it is displayed."""

import re
from collections.abc import Iterator

from peshkar.text.spans import OffsetMap, OffsetRange, concatenate_spans

SOFT_HYPHEN = "\xad"
LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
# A byte-order mark, a zero-width space, a word joiner and the directional marks.
ZERO_WIDTH_CHARACTERS = "\ufeff\u200b\u2060\u200e\u200f\u202a\u202c"
# Each replacement has the length of its key. A ligature's other letters are inserted separately.
REPLACEMENTS = {
    **dict.fromkeys("\r\x0b\x85\u2028\u2029", "\n"),
    **dict.fromkeys("\xa0\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f", " "),
    # pdfium emits U+FFFE or U+0002 for a hyphen at a line end.
    **dict.fromkeys(f"\ufffe\x02\u2010\u2011{SOFT_HYPHEN}", "-"),
    **{ligature: letters[0] for ligature, letters in LIGATURES.items()},
}
# A soft hyphen inside a word, with the line break that follows it: "judg\xadment".
DISCRETIONARY_HYPHEN = rf"{SOFT_HYPHEN}(?<=[a-z].)(?:[ ]*\r?\n[ ]*)?(?=[a-z])"
DISCRETIONARY_HYPHEN_PATTERN = re.compile(DISCRETIONARY_HYPHEN)
EDITED_CHARACTER_PATTERN = re.compile(
    rf"\r(?=\r?\n)|[{ZERO_WIDTH_CHARACTERS}{''.join(LIGATURES)}]|{DISCRETIONARY_HYPHEN}"
)


def normalise_characters(text: str) -> tuple[str, OffsetMap]:
    """Return `text` with LF line endings and ordinary spaces, hyphens and letters, and its map."""
    has_edits = any(
        character in text for character in ("\r", SOFT_HYPHEN, *ZERO_WIDTH_CHARACTERS, *LIGATURES)
    )
    normalised_text, offset_map = concatenate_spans(
        text, _generate_parts(text) if has_edits else [(0, len(text))]
    )
    for character, replacement in REPLACEMENTS.items():
        normalised_text = normalised_text.replace(character, replacement)
    return normalised_text, offset_map


def _generate_parts(text: str) -> Iterator[OffsetRange | str]:
    keeps_soft_hyphens = _uses_soft_hyphen_as_hyphen(text)
    offset = 0
    for match in EDITED_CHARACTER_PATTERN.finditer(text):
        if match[0] in LIGATURES:
            yield offset, match.end()
            yield LIGATURES[match[0]][1:]
        elif keeps_soft_hyphens and match[0].startswith(SOFT_HYPHEN):
            continue
        else:
            yield offset, match.start()
        offset = match.end()
    yield offset, len(text)


def _uses_soft_hyphen_as_hyphen(text: str) -> bool:
    """Whether `text` comes from a font that maps every hyphen to U+00AD, as in "PW\\xad1"."""
    total_count = text.count(SOFT_HYPHEN)
    if total_count < 3:
        return False
    other_count = total_count - len(DISCRETIONARY_HYPHEN_PATTERN.findall(text))
    return other_count >= max(3, total_count / 4)
