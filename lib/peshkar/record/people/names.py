"""Parse and compare the names of people and organisations."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from peshkar.annotations.record import Fact
from peshkar.legal.party_names import HONORIFIC_PREFIX_PATTERN
from peshkar.text.spans import OffsetRange
from peshkar.text.whitespace import make_word_set, normalise_whitespace

# Everything after a name that is not part of it.
_NAME_SUFFIX_PATTERN = re.compile(
    r"""
    [\s,]*
    (?:
        (?:&|\band) \s* (?:\d+\s*)? (?:ors|anr|others?|another)\b       # "& Ors.", "and 2 others"
      | \betc\b
      | \b[sdw]/o\b                                                     # "s/o Ram Lal"
      | \.\. | …                                                        # "... Petitioner"
      | \b(?:through | thru? | alias | others | rep(?:resented)?\.?[ ]by) \W*$  # "rep. by"
      | ,\s*(?:C\.?\s?)?JJ?\b(?!\.[A-Z]\.)                              # ", C.J."
      | \((?:C?J|dead|D)\)                                              # "(J)", "(Dead)"
    )
    .*
    """,
    re.IGNORECASE | re.VERBOSE,
)
# " @ " in "Ramesh @ Pappu"
_ALIAS_SEPARATOR_PATTERN = re.compile(r"\s*@\s*|\s+(?:alias|urf|a\.?k\.?a\.?)\s+", re.IGNORECASE)
# "Shri", "Sri", "Shree"
_SHRI_PATTERN = re.compile(r"\bsh?r(?:i|ee)\b", re.IGNORECASE)
_WORD_PATTERN = re.compile(r"[^\W_]+")
_ORGANISATION_WORDS = make_word_set(
    """ltd limited pvt private co company corporation corpn bank board state union authority
    commissioner government govt university college council committee society association trust
    india department officer director secretary collector industries mills llp inc commission
    municipal municipality agency enterprises nigam hospital school insurance construction
    traders builders motors temple"""
)
_ORGANISATION_STOP_WORDS = make_word_set("the of and ltd limited pvt private p")
# Fuzzy comparison is quadratic, so it stops at this number of distinct names.
_MAX_FUZZY_NAME_COUNT = 100


@dataclass(frozen=True, slots=True)
class ParsedName:
    """`text` has no honorifics. `forms` has the lower-case words of the name and of each alias."""

    text: str
    aliases: tuple[str, ...]
    forms: tuple[tuple[str, ...], ...]
    is_organisation: bool


@lru_cache(maxsize=4096)
def parse_name(raw_name: str) -> ParsedName:
    text = _NAME_SUFFIX_PATTERN.sub("", normalise_whitespace(raw_name[:300]))
    is_organisation = text.lower().startswith(("m/s", "messrs")) or any(
        word in _ORGANISATION_WORDS for word in _WORD_PATTERN.findall(text.lower())
    )
    parts = [
        _strip_honorifics(part, is_organisation) for part in _ALIAS_SEPARATOR_PATTERN.split(text)
    ]
    return ParsedName(
        text=" @ ".join(filter(None, parts)),
        aliases=tuple(filter(None, parts[1:])),
        forms=tuple(filter(None, (_split_words(part, is_organisation) for part in parts))),
        is_organisation=is_organisation,
    )


def _strip_honorifics(name: str, is_organisation: bool) -> str:
    honorifics = HONORIFIC_PREFIX_PATTERN.match(name)
    start = honorifics.end() if honorifics else 0
    # "Shree" is part of the name of a firm or a temple.
    if is_organisation and (shri := _SHRI_PATTERN.search(name[:start])):
        start = shri.start()
    return name[start:].strip(" ,:;-").removesuffix("(").rstrip()


def _split_words(name: str, is_organisation: bool) -> tuple[str, ...]:
    return tuple(
        word
        for word in _WORD_PATTERN.findall(name.lower())
        if not (is_organisation and word in _ORGANISATION_STOP_WORDS)
    )


def is_short_form(short_form: tuple[str, ...], full_form: tuple[str, ...]) -> bool:
    """Return whether `short_form` is `full_form` with words omitted or reduced to initials.

    "R. Sharma", "Sharma" and "Ram Lal" are short forms of "Ram Lal Sharma"; "S. Sharma" is not.
    """
    if short_form == full_form[: len(short_form)] and len(short_form[-1]) > 1:
        return True
    if short_form[-1] != full_form[-1] or len(short_form) > len(full_form):
        return False
    # The shared iterator requires the forenames to match in order.
    forenames = iter(full_form[:-1])
    return (
        len(short_form) == 1 or _is_same_word(short_form[0], full_form[0]) or len(full_form[0]) == 1
    ) and all(
        any(_is_same_word(word, forename) for forename in forenames) for word in short_form[:-1]
    )


def _is_same_word(first: str, second: str) -> bool:
    """Return whether the words are equal, or one is the initial of the other."""
    return first == second or (first[0] == second[0] and min(len(first), len(second)) == 1)


def drop_redundant_surnames(facts: tuple[Fact, ...]) -> tuple[Fact, ...]:
    """Remove each one-word name that is another's surname: "Mehta" beside "Arun Mehta"."""
    forms = [parse_name(fact.value).forms[0] for fact in facts]
    surnames = {form[-1] for form in forms if len(form) > 1}
    return tuple(
        fact
        for fact, form in zip(facts, forms, strict=True)
        if len(form) > 1 or form[0] not in surnames
    )


def deduplicate_names(text: str, spans: Iterable[OffsetRange]) -> tuple[Fact, ...]:
    """Return the first occurrence of each name among `spans` of `text`.

    After _MAX_FUZZY_NAME_COUNT distinct names, only exact duplicates are removed.
    """
    names: dict[str, tuple[ParsedName, Fact]] = {}
    for start, end in spans:
        name = parse_name(text[start:end])
        candidates = names.values() if len(names) < _MAX_FUZZY_NAME_COUNT else ()
        if name.forms and not any(_is_same_name(name, other) for other, _ in candidates):
            names.setdefault(name.text.lower(), (name, Fact(name.text, start, end)))
    return tuple(fact for _, fact in names.values())


def _is_same_name(first: ParsedName, second: ParsedName) -> bool:
    """Compare two non-empty names, allowing reordered words, joined initials and short forms."""
    shorter, longer = sorted((first.forms[0], second.forms[0]), key=len)
    if "".join(shorter) == "".join(longer) or sorted(shorter) == sorted(longer):
        return True
    return (
        not (first.is_organisation or second.is_organisation)
        and len(shorter) > 1
        and is_short_form(shorter, longer)
        and shorter[-1] == longer[-1]
    )
