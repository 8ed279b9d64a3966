"""Find the names that a judicial title marks: "Justice A. B. Korde", "Anant Korde, J."."""

import re
import sys
from collections.abc import Iterator

from peshkar.text.spans import OffsetRange
from peshkar.text.whitespace import make_word_set

# The capitalised words around a judge's name that are not part of it.
_NON_NAME_WORDS = make_word_set(
    """the and hon honble ble honourable honorable justice justices judge judges chief acting ag
    mr mrs ms miss dr shri sri sh smt kumari km thiru tmt prof lt col gen maj retd retired ias these
    jj cj cji acj jm am vp member members president vice chairman chairperson presiding officer
    judicial accountant administrative technical expert admn admnv commissioner information
    additional addl district sessions senior civil magistrate principal special asj adj
    coram before present bench single division db sb per by with for of in on at to from
    court high supreme india tribunal commission order orders oral judgment judgement common cav
    date dated reserved pronounced delivered whether yes no sd reportable versus vs between
    petitioner petitioners appellant appellants respondent respondents applicant advocate counsel
    writ criminal appeal petition application case heard this new delhi page signature true copy
    registrar master private secretary digitally signed author speaking agree ita itat chamber
    state national central consumer act former as but see also full larger crl cri cr guardian"""
)
_WORD_PATTERN = re.compile(r"(?<![^\W_])[^\W\d_]+(?:['-][^\W\d_]+)*")
# The text between two words of one name: ". " in "A. Korde".
_WORD_SEPARATOR_PATTERN = re.compile(r"[ .]{1,3}+|[ .]*+\n[ \t]*+")
_PREFIX_TITLE_PATTERN = re.compile(
    r"""
    (?=[jhcp])
    \b(?:
        (?<!of[ ])(?<!law[ ]and[ ])(?<!law[ ]&[ ])(?<!social[ ]) justice (?!,)
      | hon\W{0,2}ble | honou?rable
      | court\s+of (?=\s+(?:sh|shri|sri|smt|mrs?|ms|dr)\b)      # "Court of Sh. "
      | present (?=\W+(?:shri|sri|smt|thiru)\b(?s:.{0,200}?)\b(?:judge|magistrate)\b)
    )
    (?:
        [\s.:_,-]*+
        \b(?:the|mrs?|ms|miss|dr|sh|shri|sri|smt|kumari|thiru|prof|acting|chief|justice
            |commissioner|judges?)\b
    )*+
    [\s.:_,-]*+
    """,
    re.IGNORECASE | re.VERBOSE,
)
# A title after a name. It is on the next line in a signature.
_SUFFIX_TITLE_PATTERN = re.compile(
    r"""
    (?=[,\s)\]*(-]) (?<=[\w.])
    (?:
        [*\s]{0,3} [)\]]? [ ]?,\s{0,3} (?:Ag\.[ ]?)? (?:A\.?)?(?:C\.?[ ]?)?J\.?[JI]?\b
        (?!\.?[ ]?[A-Z]\.)
      | [ ]{1,3} (?:A?C\.?)?J\.?[JI]?\.? (?=[ ]*(?:$|[)\]:(-]))
      | ,[ ]{0,2} (?:[JA]\.?M|V\.?P)\b (?!\.?[A-Z]\.)
      | [\s,:()\[\]-]{1,400}+
        (?i:
            (?:(?:judicial|accountant|administrative|technical|expert|presiding)\s+)* member
          | (?:vice[\s-]*)? (?:president|chairman|chairperson) | presiding\s+officer
          | (?:chief\s+|central\s+|state\s+)? information\s+commissioner
          | (?:acting\s+)?chief\s+justice(?![\s.]*(?:mr|dr))
          | j[ ]?u[ ]?d[ ]?g[ ]?e
        )\b
    )
    """,
    re.MULTILINE | re.VERBOSE,
)
# " AND ", "* and ", " & ", ", " between the names that share "JJ."
_LIST_SEPARATOR_PATTERN = re.compile(
    r"(?:\*|,\s?C\.?J\.?I?\.?)?\s*(?:,|&|\band\b|,\s*and\b)\s*(?:(?:dr|mrs?|ms|smt)\b\.?\s*)?$",
    re.IGNORECASE,
)
# An item ends at punctuation, at "and", or at the honorific of a name in the next column.
_LIST_ITEM_PATTERN = re.compile(r"(?:(?!\band\b|[ ](?:mrs?|ms|shri)\b)[^,;&])+", re.IGNORECASE)
# ", J.", ") CJI"
JUDGE_ABBREVIATION_PATTERN = re.compile(r"\W{0,4}(?:A?C\.?)?J(?![a-z])")
_MAX_NAME_CHARACTERS, _MAX_WORD_COUNT = 70, 7


def find_titled_names(text: str, start: int, end: int) -> Iterator[OffsetRange]:
    """Yield the names in `text[start:end]` that have a title before or after them, unordered."""
    for title in _PREFIX_TITLE_PATTERN.finditer(text, start, end):
        if span := read_name_forwards(text, title.end()):
            yield span
    yield from find_names_before_titles(text, start, end)


def find_names_before_titles(text: str, start: int, end: int) -> Iterator[OffsetRange]:
    for title in _SUFFIX_TITLE_PATTERN.finditer(text, start, end):
        span = _read_name_backwards(text, title.start())
        while span:
            yield span
            separator = "JJ" in title[0].replace(".", "") and _LIST_SEPARATOR_PATTERN.search(
                text, max(span[0] - 80, start), span[0]
            )
            span = _read_name_backwards(text, separator.start()) if separator else None


def read_name_forwards(text: str, start: int, max_end: int = sys.maxsize) -> OffsetRange | None:
    """Return the name that starts at `start`. One last word can be wrapped onto the next line."""
    words: list[re.Match[str]] = []
    for word in _WORD_PATTERN.finditer(text, start, min(start + _MAX_NAME_CHARACTERS, max_end)):
        separator = text[words[-1].end() if words else start : word.start()]
        is_inner_honorific = separator == " " and word[0].lower() in ("sri", "kumari")
        if not _is_name_word(word[0]) and not is_inner_honorific:
            break
        if separator and not _WORD_SEPARATOR_PATTERN.fullmatch(separator):
            break
        if "\n" in separator and not _is_wrapped_surname(text, word, words):
            break
        words.append(word)
    if len(words) > 1 and words[-1][0] == "J":
        words.pop()
    return _make_span(words)


def trim_name(text: str, start: int, end: int) -> OffsetRange | None:
    """Return the first name within `text[start:end]`, without its titles."""
    for word in _WORD_PATTERN.finditer(text, start, end):
        if _is_name_word(word[0]):
            return read_name_forwards(text, word.start(), end)
    return None


def split_names(text: str, start: int, end: int) -> Iterator[OffsetRange]:
    """Yield the names in a list such as "A. Korde, J. and C. Rane"."""
    for item in _LIST_ITEM_PATTERN.finditer(text, start, end):
        yield from filter(None, [trim_name(text, *item.span())])


def drop_nested_spans(spans: list[OffsetRange]) -> list[OffsetRange]:
    """Sort `spans`, and keep the first and longest of those that overlap."""
    outer_spans: list[OffsetRange] = []
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not outer_spans or start >= outer_spans[-1][1]:
            outer_spans.append((start, end))
    return outer_spans


def _read_name_backwards(text: str, end: int) -> OffsetRange | None:
    words: list[re.Match[str]] = []
    for word in reversed([*_WORD_PATTERN.finditer(text, max(end - _MAX_NAME_CHARACTERS, 0), end)]):
        separator = text[word.end() : words[-1].start() if words else end]
        if not _is_name_word(word[0]) or separator.strip(" .") or len(separator) > 3:
            break
        words.append(word)
    return _make_span(words[::-1])


def _is_name_word(word: str) -> bool:
    return (
        word[0].isupper() and word.lower().replace("'", "").partition("-")[0] not in _NON_NAME_WORDS
    )


def _is_wrapped_surname(text: str, word: re.Match[str], words: list[re.Match[str]]) -> bool:
    """Return whether `word`, which starts a line, is all of it apart from a title."""
    rest = text[word.end() : word.end() + 12].partition("\n")[0].strip()
    has_only_initials = all(len(previous[0]) == 1 for previous in words)
    is_same_case = bool(words) and word[0].isupper() == words[-1][0].isupper()
    return has_only_initials or (
        len(word[0]) > 2 and is_same_case and (not rest or rest.startswith(", J"))
    )


def _make_span(words: list[re.Match[str]]) -> OffsetRange | None:
    is_name = len(words) <= _MAX_WORD_COUNT and any(len(word[0]) > 2 for word in words)
    return (words[0].start(), words[-1].end()) if is_name else None
