"""Classify a text as English, another language, or the output of an invalid PDF text layer."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter

from peshkar.documents.failures import ErrorCode, UnreadableError
from peshkar.text.whitespace import make_word_set

# The legal terms cover short orders that contain little besides names and case numbers.
COMMON_WORDS = make_word_set(
    "the of and to is was that for by with on as at this be not has have been it from or are which"
    " court versus vs petition petitioner petitioners respondent respondents appellant appeal order"
    " adv advocate mr ms justice judge state section dated ors anr no"
)
WORD_PATTERN = re.compile(r"\w+")
# Devanagari to Malayalam, and Arabic for Urdu.
INDIAN_SCRIPT_PATTERN = re.compile(r"[\u0600-\u06ff\u0900-\u0d7f]")
LATIN_WORD_PATTERN = re.compile(r"[A-Za-z]{2,}")
# A word that has a vowel and is in lower, title or upper case.
WELL_FORMED_WORD_PATTERN = re.compile(
    r"[(“\"']?(?=[A-Za-zÀ-ÿ'’-]*[aeiouAEIOU])(?:[A-Z]?[a-zà-ÿ'’-]+|[A-Z]+)\W*"
)
UNLIKELY_LETTERS_PATTERN = re.compile(
    r"[b-df-hj-np-tv-xz]{4}|[aeiou]{4}|q[^u]|^[b-df-hj-np-rtv-xz]{3}", re.IGNORECASE
)
# What extractors emit for a glyph without a Unicode mapping.
UNMAPPED_GLYPH_PATTERN = re.compile(
    r"[\x00\x01\x03-\x08\x0e-\x1c\x1e\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]|\(cid:\d+\)"
)
SAMPLE_CHARACTERS = 12_000
SAMPLE_SLICE_COUNT = 40


def _sample_text(text: str) -> str:
    """Return about `SAMPLE_CHARACTERS` characters of `text`, from evenly spaced slices."""
    if len(text) <= SAMPLE_CHARACTERS:
        return text
    return " ".join(
        text[start : start + SAMPLE_CHARACTERS // SAMPLE_SLICE_COUNT]
        for start in range(0, len(text), len(text) // SAMPLE_SLICE_COUNT)
    )


def _has_frequent_article(text: str) -> bool:
    """A quick test that most English pages pass, and that no other text does."""
    return text.count(" the ") > len(text) / 200


def is_english(text: str) -> bool:
    """Whether `text` has enough common English words. The thresholds allow long quotations."""
    if _has_frequent_article(text):
        return True
    tokens = [token for token in text.split() if len(token) > 1 and not token[0].isdigit()]
    # Most texts reach both thresholds in their first part, so counting stops early.
    common_words = filter(
        COMMON_WORDS.__contains__, map(itemgetter(0), WORD_PATTERN.finditer(text.lower()))
    )
    return _has_more_than(common_words, 0.08 * len(tokens)) and _has_more_than(
        LATIN_WORD_PATTERN.finditer(text), 0.3 * len(tokens)
    )


def _has_more_than(items: Iterator[object], count: float) -> bool:
    return next(islice(items, int(count), None), None) is not None


def is_in_indian_script(text: str) -> bool:
    sample = _sample_text(text)
    return len(INDIAN_SCRIPT_PATTERN.findall(sample)) > len(sample) / 4


def is_garbled(text: str) -> bool:
    """Whether `text` forms no words in any language, as when a font has no valid Unicode map."""
    if _has_frequent_article(text):
        return False
    tokens = text.split()
    if UNMAPPED_GLYPH_PATTERN.search(text) and (
        5 * sum(bool(UNMAPPED_GLYPH_PATTERN.search(token)) for token in tokens) > 2 * len(tokens)
    ):
        return True
    if is_english(text):
        return False
    words = [token for token in tokens if len(token.strip("0123456789.,/-()")) > 1]
    if len(words) < 15 or _detect_non_latin_script(text):
        return False
    pronounceable_count = sum(
        bool(WELL_FORMED_WORD_PATTERN.fullmatch(word)) and not UNLIKELY_LETTERS_PATTERN.search(word)
        for word in words
    )
    return pronounceable_count < 0.7 * len(words)


def _detect_non_latin_script(text: str) -> str | None:
    """Return the name of the most frequent script in `text`, or None if it is Latin."""
    script_counts: Counter[str] = Counter()
    for character, count in Counter(text).items():
        if unicodedata.category(character)[0] in "LM":
            script_counts[unicodedata.name(character, "unknown").split()[0]] += count
    [(script, letter_count)] = script_counts.most_common(1) or [("LATIN", 0)]
    return script.title().replace("Cjk", "Han") if script != "LATIN" and letter_count > 3 else None


def check_english(text: str, *, is_ocr_output: bool = False) -> None:
    """Raise `UnreadableError` unless `text` is English or has under 25 Latin-script words."""
    sample = _sample_text(text)
    if is_english(sample) and len(UNMAPPED_GLYPH_PATTERN.findall(sample)) < len(sample) / 10:
        return
    if script := _detect_non_latin_script(sample):
        raise _make_not_english_error(f"it is written in the {script} script")
    if is_ocr_output or is_garbled(sample):
        raise UnreadableError(
            ErrorCode.INVALID_TEXT_LAYER,
            f"the {len(text):,} characters from OCR are not English: "
            "the scan is illegible or in another language"
            if is_ocr_output
            else f"invalid text layer: its {len(text):,} characters do not form words; "
            "the font has no Unicode map or is a legacy font of another language",
        )
    if (word_count := len(LATIN_WORD_PATTERN.findall(sample))) >= 25:
        raise _make_not_english_error(
            f"too few of {word_count} sampled words are common in English"
        )


def _make_not_english_error(reason: str) -> UnreadableError:
    return UnreadableError(ErrorCode.NOT_ENGLISH, f"the judgment is not in English: {reason}")
