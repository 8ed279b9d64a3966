"""Find case numbers, and the kind of proceeding that a case type names.

Every registry has its own case types, so the parser finds the serial number and the year first,
and then reads the type backwards for as long as the words can belong to one.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from peshkar.legal.reference_data import (
    CASE_KIND_BY_ABBREVIATION,
    CASE_KIND_BY_PHRASE,
    normalise_abbreviation,
)
from peshkar.legal.years import YEAR
from peshkar.text.whitespace import make_word_set

# "190-192, 195 and 197", or "190 195" with the comma missing.
_SERIAL_NUMBERS = r"""
    \d{1,7}+
    (?:
        (?:
            \s{0,40}+ (?:[-–,&]|to|and|,\s?(?:and|&|to)) \s{0,40}+
          | (?<=\d{3}) \s{1,40}+ (?=\d{3})
        )
        \d{1,7}+
    ){0,20}
"""
_SERIAL_AND_YEAR_PATTERN = re.compile(
    rf"""
    (?=\d) (?<!\d)
    (?:
        (?:\d{{3}}/(?=\d{{3}}))?                                            # a bench's code: "330/"
        {_SERIAL_NUMBERS} (?:[ ]?\([a-z/]{{1,4}}\) | -?[a-z]{{1,2}}\b)?     # "985 (W)", "12-DB"
        [\s,/-]{{0,40}} of \s{{0,40}} {YEAR}                                # " of 2011"
      | (?!\d\d?[/-]\d\d?[/-](?:{YEAR}|\d\d)\b)                             # not a date
        (?:
            {_SERIAL_NUMBERS} (?-i:[A-Z])?                                  # "614A"
            (?:[ ]{{0,2}}[/(][ ]?[\w.()-]{{1,9}}){{0,3}}?                   # "/Bang"
            [ ]{{0,2}}/\s{{0,2}} (?:{YEAR}|\d\d)                            # "/2025", "/25"
          | \d{{1,7}} (?:-[a-z]{{2}})? (?:[ ]?-[ ]?|\.) {YEAR}              # "94120-2023"
          | (?:{YEAR}|\d\d) (?=[/-]\d{{3}})                                 # "2021" in "2021/9412"
        )
        (?:[/-]\d{{1,7}})?
    )
    (?!\d)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_TOKEN_PATTERN = re.compile(r"[A-Za-z]+|\d+")
# The punctuation within a case type: ".(" in "W.P.(C)".
_TYPE_SEPARATOR_PATTERN = re.compile(r"[\s.()\[\]/&:#-]*")
# "(FOR QUASHING FIR/ORDER) NO. " after a type. It can have any words.
_PURPOSE_PATTERN = re.compile(r"\(for\b[^()]*\)\s*no\W*$", re.IGNORECASE)
# "U/S " in "APPLICATION U/S 482 No. 12 of 2020"
_SECTION_PREFIX_PATTERN = re.compile(r"(?:u/s|under\s+(?:section|article))\W{0,3}$", re.IGNORECASE)
# The types whose last words are not among `_TYPE_WORDS`.
_TYPE_PHRASE_PATTERN = re.compile(
    r"""
    (?:
        pet\w*\.? \s+ under \s+ arbitration \s+ act
      | appeal \s+ (?:from|against) \s+ (?:(?:original|appellate)\s*)? (?:order|decree)?
    )$
    """,
    re.IGNORECASE | re.VERBOSE,
)
# "No(s). " in "Appeal No(s). 12 of 2020"
_NUMBER_WORD_PATTERN = re.compile(r"\bn(?:os?|umber)\b.*", re.IGNORECASE | re.DOTALL)
# "PIL)" in "(PIL) Writ Petition No. 12 of 2020"
_CLOSING_BRACKET_PATTERN = re.compile(r"[^(\n]{0,40}?\)")
# A run of digits, without the century of a year: "21" in "2021".
_DIGITS_PATTERN = re.compile(r"(?:(?:19|20)(?=\d\d$))?(\d+)")
_NUMBER_WORDS = make_word_set("no nos number")
_TYPE_WORDS = make_word_set(
    """appeal appeals application applications petition petitions case cases suit
    complaint reference revision review writ civil criminal misc miscellaneous special leave first
    second regular original bail anticipatory contempt curative transfer transferred election
    arbitration company competition consumer commercial execution sessions session trial claim
    letters patent public interest litigation habeas corpus income tax service excise customs
    central wealth cross objection objections interlocutory interim diary stamp lodging file
    matrimonial family motor accident jail government death confirmation suo motu moto notice
    motion chamber summons defective insolvency testamentary probate land acquisition rent
    matters article section petn cancellation appl appln petiton"""
)
# Words that belong to a type only between two of `_TYPE_WORDS`: "Special Leave to Appeal".
_INNER_WORDS = make_word_set("to for of from against under order side jurisdiction")
_STOP_WORDS = make_word_set(
    "and with in of at the to for on by from vs afr nafr nc re a/w old new this that ors anr"
)
# Words that precede the number of an address, a page, an order or a police report.
_OTHER_NUMBER_WORDS = make_word_set(
    """fir crime thana plot house flat door sector room page act rule rules order final item
    court pan year years ay dated dt date ward circle cis id cnr notification exh survey sy khasra
    phase block shop office sco ipc gali street road pin policy ordinance regulation nagar
    manu sheet ltd survey"""
)
_MAX_TYPE_CHARACTERS, _MAX_ABBREVIATION_LETTERS = 130, 6


@dataclass(frozen=True, slots=True)
class CaseNumber:
    """The span of a case number. Its type is `text[start:serial_start]`."""

    start: int
    serial_start: int
    end: int

    def parse_serial(self, text: str) -> tuple[int, ...]:
        """Return the serial numbers and the year, which identify the case in any spelling."""
        return tuple(map(int, _DIGITS_PATTERN.findall(text[self.serial_start : self.end])))

    def parse_kind(self, text: str) -> str | None:
        return get_case_kind(text[self.start : self.serial_start])


def find_case_numbers(text: str, start: int, end: int) -> Iterator[CaseNumber]:
    """Yield the case numbers in `text[start:end]`, in order."""
    for match in _SERIAL_AND_YEAR_PATTERN.finditer(text, start, end):
        type_start = _find_type_start(text, start, match.start())
        start = match.end()
        if type_start is not None:
            is_in_brackets = _CLOSING_BRACKET_PATTERN.match(text, type_start, match.start())
            has_bracket = is_in_brackets and text[type_start - 1 : type_start] == "("
            yield CaseNumber(type_start - bool(has_bracket), *match.span())


def get_case_kind(case_type: str) -> str | None:
    """Return the kind of proceeding for a type such as "W.P.(C) No.", or None if it is unknown."""
    case_type = _NUMBER_WORD_PATTERN.sub("", case_type)
    words = f" {' '.join(_TOKEN_PATTERN.findall(case_type.lower()))} ".replace("s ", " ")
    for phrase, kind in CASE_KIND_BY_PHRASE.items():
        if f" {phrase} ".replace("s ", " ") in words:
            return kind
    for abbreviation in (case_type, case_type.partition("(")[0], case_type.rpartition("/")[2]):
        letters = normalise_abbreviation(abbreviation)
        for key in (letters, letters.removesuffix("s"), letters.removesuffix("case")):
            if key in CASE_KIND_BY_ABBREVIATION:
                return CASE_KIND_BY_ABBREVIATION[key]
    return "petition" if " petition " in words else None


def _find_type_start(text: str, min_start: int, serial_start: int) -> int | None:
    """Return the start of the type that ends at `serial_start`, or None if there is none."""
    search_start = max(min_start, serial_start - _MAX_TYPE_CHARACTERS)
    purpose = _PURPOSE_PATTERN.search(text, search_start, serial_start)
    type_start, next_start, words = None, purpose.start() if purpose else serial_start, list[str]()
    for token in reversed([*_TOKEN_PATTERN.finditer(text, search_start, next_start)]):
        word, separator = token[0].lower(), text[token.end() : next_start]
        if not _is_type_separator(separator, word, words):
            break
        next_start = token.start()
        if not words and (word in _NUMBER_WORDS or text.startswith("(s)", next_start - 1)):
            continue
        if _TYPE_PHRASE_PATTERN.search(text, search_start, token.end()):
            continue
        if word in _OTHER_NUMBER_WORDS and not _TYPE_WORDS.intersection(words[:-1] or words):
            return None if "\n" not in separator and "  " not in separator else type_start
        if word in _TYPE_WORDS or _is_abbreviation(text, token, separator, words):
            type_start = next_start
        elif not _is_inner_word(text, token, serial_start, words):
            break
        words.append(word)
    if type_start is None or not _is_case_type(text, type_start, serial_start):
        return None
    return type_start


def _is_type_separator(separator: str, word: str, next_words: list[str]) -> bool:
    """Return whether a type can contain `separator`, which follows `word`."""
    if not _TYPE_SEPARATOR_PATTERN.fullmatch(separator):
        return False
    if not next_words:
        return True
    if ":" in separator or ("(" in separator and "\n" in separator and word not in _TYPE_WORDS):
        return False
    is_gap = "\n" in separator or "   " in separator or "\t" in separator
    return not is_gap or (word in _TYPE_WORDS and next_words[-1] in _TYPE_WORDS)


def _is_abbreviation(text: str, token: re.Match[str], separator: str, words: list[str]) -> bool:
    word = token[0]
    is_attached = not separator.isspace()
    if (word.lower() in _STOP_WORDS and separator != "/") or not (
        word[0].isupper() and word.isalpha()
    ):
        return False
    if word.lower() in CASE_KIND_BY_ABBREVIATION or separator == "/":
        return True
    if len(word) > _MAX_ABBREVIATION_LETTERS:
        return False
    if not words:
        return is_attached or not word.istitle() or len(word) < 4
    return "".join(separator.split()) in (".", "-", ".(", "(") or (
        len(word) < 4 and words[-1] not in _TYPE_WORDS
    )


def _is_inner_word(text: str, token: re.Match[str], serial_start: int, words: list[str]) -> bool:
    """Return whether `token` can be inside a type, though it cannot start one."""
    preceding_text = text[max(token.start() - 30, 0) : token.start()]
    if token[0].isdigit():
        return preceding_text[-1:].isupper() or bool(_SECTION_PREFIX_PATTERN.search(preceding_text))
    if _CLOSING_BRACKET_PATTERN.match(text, token.end(), serial_start):
        return True
    previous_words = _TOKEN_PATTERN.findall(preceding_text.lower())[-1:]
    return (
        token[0].lower() in _INNER_WORDS
        and bool(_TYPE_WORDS.intersection(previous_words))
        and (token[0].lower() != "jurisdiction" or words == ["case"])
    )


def _is_case_type(text: str, start: int, end: int) -> bool:
    """Exclude "Case No.", "H.No." and "R/o", unless they label a registry's code."""
    letters = normalise_abbreviation(_NUMBER_WORD_PATTERN.sub("", text[start:end]))
    if letters == "d" and text[start - 1 : start] == "(":
        return True
    if letters == "case":
        return "p.s" not in text[max(start - 6, 0) : start].lower().replace("ps", "p.s")
    return letters not in ("h", "d", "r", "s", "us", "section", "article") and (
        len(letters) > 1 or text[end - 1] in "/-"
    )
