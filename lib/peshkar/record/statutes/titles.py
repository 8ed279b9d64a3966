"""Find the spans in which a judgment names a statute."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from peshkar.annotations import Label
from peshkar.annotations.request import StatuteTable
from peshkar.legal.years import YEAR
from peshkar.record.judgment import Judgment
from peshkar.record.statutes.acronyms import (
    is_ambiguous_acronym,
    is_cited_as_statute,
    is_part_of_name,
)
from peshkar.record.statutes.catalogue import make_title_key, split_year
from peshkar.text.whitespace import make_word_set, normalise_whitespace

# The last word of a title: "Act" in "Arms Act".
_HEAD_WORD = r"Act|Code|Rules|Regulations?|Ordinance|Constitution|Sa[nm]hith?a|Adhiniyam"
_KIND_PATTERN = re.compile(rf"\b(?:{_HEAD_WORD}|Order|Scheme)(?![a-z])", re.IGNORECASE)
# The start of each match of `_CANDIDATE_PATTERN`, which is several times slower to scan with.
_CANDIDATE_START_PATTERN = re.compile(
    rf"""
    [A-Z] (?<![A-Z].)
    (?= [A-Z]{{1,11}}+(?![A-Za-z]) | (?:\.?r[lL]?)? (?:\.\s?[A-Z]|\s?P\.?\s?C)     # an acronym
      | {"|".join(word[1:] for word in _HEAD_WORD.split("|"))} )
    """,
    re.VERBOSE,
)
_CANDIDATE_PATTERN = re.compile(
    rf"""
    (?:
        (?P<full_title>(?i:
            Code \s++ (?:of\s++)? (?:the\s++)? (?:Civil|Criminal) \s++ Procedures?
          | Constitution \s++ of \s++ India
        ))
      | (?P<head_word>(?i:{_HEAD_WORD}))
      | (?: C\.?r[lL]? | CR[lL]? | [A-Z] )    # an acronym, which may start with "Cr" or "Crl"
        (?:
            (?:\.\s?[A-Z]){{2,3}} \.?       # "N.D.P.S."
          | \.? \s? P \.? \s? C \.?         # "Cr. PC"
          | [A-Z]{{2,8}}                    # "POCSO"
        )
    )
    (?![A-Za-z])
    """,
    re.VERBOSE,
)

_CENTRAL_PREFIX = r"(?:Central\s++)?"  # "Central " in "Central Act 12 of 1961"
_NUMBER_SIGN = r"(?:No\.?\s*+)?"  # "No. "
_ACT_NUMBER = r"[\dIVXLC]{1,7}"  # "12" or "XLV"
_YEAR_SUFFIX_PATTERN = re.compile(
    rf"""
    (?:\d\d?(?!\d))?                        # a footnote marker: "Act2, 1961"
    \s*+ ,? \s*+
    (?:
        \(? (?:{_CENTRAL_PREFIX} Act \s*+)? {_NUMBER_SIGN} (?:{_ACT_NUMBER} \s++)?
        of \s++                             # "Act (No. 12 of 1961)", "Act of 1961"
      | [-(] \s?                            # "Act-1961", "Act (1961)"
    )?
    (?P<year>{YEAR})
    \d{{0,2}}                               # a footnote marker in PDF text: "Act, 19612"
    (?! [\d/] | [-.]\d )                    # not a date or a range: "1961-62"
    (?! \)? [\s(\d)]{{0,9}} (?:SCC|SCR|ITR|ITC) )   # not a citation: "(1961) 2 SCR"
    """,
    re.VERBOSE,
)
_ACT_NUMBER_SUFFIX_PATTERN = re.compile(
    rf"""
    \s*+ [(\[] \s*+                         # "(Central Act No. 12 of 1961)"
    {_CENTRAL_PREFIX} (?:Act\s*+)? {_NUMBER_SIGN} {_ACT_NUMBER} \s++ of \s++ {YEAR}
    \s*+ [)\]]
    """,
    re.VERBOSE,
)

_OPENING_QUOTES = r"""["'“‘`]{0,2}"""
_DEFINITION_WORD = r"""(?:
    here\s?in\s?-?\s?(?:after)? | for | in | short | brevity | the\s++sake\s++of | convenience
  | referred | to | as | called | be | being | shall | will | is | which | also | mentioned
  | described | termed
)"""
_DEFINITION_PATTERN = re.compile(
    rf"""
    \d{{0,2}} [\s,]*+                                   # a footnote marker
    (?: [(\[] \s*+ (?P<bracket>) | (?= here | for\s++short | in\s++short ) )
    (?: {_DEFINITION_WORD} \b [\s,:.-]*+ ){{0,12}}+     # "hereinafter referred to as"
    {_OPENING_QUOTES} \s*+ (?:the\s++)? {_OPENING_QUOTES}
    (?P<short_name> [\w.&/-] [\w.&/,\s-]{{1,50}}? ) \s*+
    (?:
        ["'”’]{{1,2}} (?!s)                             # 'the Act', but not "Workmen's"
      | ,? \s*+ (?:or\s|for\s|in\s) short               # "(the Act, for short)"
      | (?(bracket) [)\]] | (?<=Act)\b )                # "(the Act)", "hereinafter the Act"
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)
# "(as amended by Act 3)" has the form of a definition, but is not one.
_NON_DEFINITION_PATTERN = re.compile(r"\b(?:by|amended|now|Section)\b")

_CONNECTIVES = frozenset({"of", "and", "&", "for", "from", "on", "to"})
_NON_TITLE_WORDS = make_word_set(
    """the a an this that these those said such any every each under in by with as since although
    if when while whether thus therefore however accordingly further also but see vide per whereas
    section sections sec. s. ss. rule article order chapter part schedule clause explanation our
    proviso preamble act rules code ipc hon'ble judge is was or some both other relevant though
    because unless where then now here moreover similarly"""
)
# "said " before "Act"
_ANAPHORA_PATTERN = re.compile(r"\b(?:said|aforesaid|same|that|above)\s*+$", re.IGNORECASE)
# " ibid", ", thereof": a reference to the statute that was named last.
IBID_PATTERN = re.compile(r"[\s,(]*+(?:of\s++)?(?:[Ii]bid|thereof)\b")
# "old " before "Act"
_QUALIFIER_PATTERN = re.compile(
    r"\b(?:old|new|principal|amending|amended|repealed|earlier|impugned)\s*+$"
)
# "of the " at the start of a STATUTE entity
_ENTITY_PREFIX_PATTERN = re.compile(r"(?:(?:the|of|said|under)\s+|[\W_]+)*", re.IGNORECASE)
_PRECEDING_PROVISION_PATTERN = re.compile(
    r"""
    [\d)] -? [A-Z]?                         # the end of "Section 74", "74(1)" or "11-B"
    \s*+ (?:of\s++)? (?:the\s++)? $
    """,
    re.VERBOSE,
)
# "Vienna Convention", "Bombay Police Manual"
_OTHER_INSTRUMENT_PATTERN = re.compile(
    r"Convention|Covenant|Declaration|Manual|Instructions|[Bb]ye-?laws"
)
_RULE_NUMBER_PATTERN = re.compile(r"\d{1,3}(?:[(,/–-]| and| to| &)")  # "2 and" in "Rules 2 and 3"
_MAX_TITLE_CHARACTERS = 200
_MAX_DEFINITION_CHARACTERS = 300


@dataclass(slots=True)
class StatuteTitle:
    """One occurrence of a title in the text. `name` is the title as written, without its year."""

    start: int
    end: int
    name: str
    year: int | None = None
    # True for "the said Act".
    is_anaphoric: bool = False
    # The short name that this occurrence defines.
    short_name: str | None = None
    # An acronym that is in no table. It is a title only after the judgment has defined it.
    is_unlisted: bool = False
    # The offset after the Act's number and the definition, if either follows the title.
    suffix_end: int = 0
    key: str = field(init=False)

    def __post_init__(self) -> None:
        self.key = make_title_key(self.name)


@lru_cache(maxsize=4096)
def get_statute_kind(name: str) -> str:
    """Return the kind of `name`, such as "act", "code" or "rules", or "" for a bare acronym."""
    kinds = _KIND_PATTERN.findall(name)
    kind = str(kinds[-1]).lower() if kinds else ""
    return "sanhita" if kind.startswith("sa") else kind


def find_titles(judgment: Judgment, tables: list[StatuteTable]) -> list[StatuteTitle]:
    """Return non-overlapping titles in text order, from capitalisation and STATUTE entities."""
    candidates = [
        *_find_capitalised_titles(judgment, tables),
        *_find_entity_titles(judgment, tables),
    ]
    candidates = _remove_false_acronyms(judgment, candidates, tables)
    titles: list[StatuteTitle] = []
    defined_keys: set[str] = set()
    for title in sorted(candidates, key=lambda title: (title.start, -title.end)):
        overlaps_previous = titles and title.start < titles[-1].suffix_end
        if overlaps_previous or (title.is_unlisted and title.key not in defined_keys):
            continue
        _parse_suffix(title, judgment.text)
        if title.short_name:
            defined_keys.add(make_title_key(title.short_name))
        title.is_anaphoric = bool(
            _ANAPHORA_PATTERN.search(judgment.get_text_before(title.start, 16))
            or IBID_PATTERN.match(judgment.text, title.end)
        )
        titles.append(title)
    return titles


def _remove_false_acronyms(
    judgment: Judgment, titles: list[StatuteTitle], tables: list[StatuteTable]
) -> list[StatuteTitle]:
    """Remove initials, and treat an ambiguous acronym that is never cited as if it were unlisted.

    The last of `tables` is the built-in one. A user's acronym is never ambiguous.
    """
    titles = [
        title
        for title in titles
        if title.is_unlisted
        or get_statute_kind(title.name)
        or not is_part_of_name(judgment, title.start, title.end)
    ]
    acronyms_by_key: dict[str, list[StatuteTitle]] = defaultdict(list)
    for title in titles:
        if not title.is_unlisted and is_ambiguous_acronym(title.key) and title.key != "act":
            acronyms_by_key[title.key].append(title)
    title_keys = {title.key for title in titles} if acronyms_by_key else set()
    for key, acronyms in acronyms_by_key.items():
        full_keys = (make_title_key(split_year(name)[0]) for name in tables[-1].get(key, ()))
        is_statute = (
            _is_listed(key, tables[:-1])
            or not title_keys.isdisjoint(full_keys)
            or any(is_cited_as_statute(judgment, title.start, title.end) for title in acronyms)
        )
        for title in acronyms:
            title.is_unlisted = not is_statute
    return titles


def _is_listed(title: str, tables: list[StatuteTable]) -> bool:
    key = make_title_key(title)
    return any(key in table for table in tables)


def _find_candidates(text: str) -> Iterator[re.Match[str]]:
    end = 0
    for candidate_start in _CANDIDATE_START_PATTERN.finditer(text):
        start = candidate_start.start()
        if start >= end and (match := _CANDIDATE_PATTERN.match(text, start)):
            end = match.end()
            yield match


def _find_capitalised_titles(
    judgment: Judgment, tables: list[StatuteTable]
) -> Iterator[StatuteTitle]:
    text = judgment.text
    for match in _find_candidates(text):
        start, end = match.span()
        if match["head_word"]:
            start = _find_title_start(judgment, start, end, tables)
            if _is_title_end(text, match, is_single_word=start == match.start()):
                yield StatuteTitle(start, end, normalise_whitespace(text[start:end]))
        elif match["full_title"] or _is_listed(match[0], tables):
            name = match[0] if match[0].count(".") > 1 else match[0].rstrip(".")
            yield StatuteTitle(start, start + len(name), normalise_whitespace(name))
        elif _is_act_acronym(judgment, match, tables):
            yield StatuteTitle(start, end, normalise_whitespace(match[0]) + " Act")
        elif start > judgment.body_start:
            yield StatuteTitle(start, end, normalise_whitespace(match[0]), is_unlisted=True)


def _is_act_acronym(judgment: Judgment, acronym: re.Match[str], tables: list[StatuteTable]) -> bool:
    """Return whether `acronym` names an Act without the word "Act", as in "Section 74 CGST".

    Elsewhere CGST is a tax and SEBI a board. Three letters are too few: AIR is a reporter.
    """
    is_listed = len(acronym[0]) > 3 and _is_listed(acronym[0] + " Act", tables)
    return is_listed and bool(
        _PRECEDING_PROVISION_PATTERN.search(judgment.get_text_before(acronym.start(), 16))
    )


def _is_title_end(text: str, head_word: re.Match[str], *, is_single_word: bool) -> bool:
    """Return whether `head_word` ends a title.

    It does not in "Rules 3 and 4", "(Regulation of Letting)", "Act of Parliament" or "ACT:".
    """
    next_text = text[head_word.end() : head_word.end() + 9].lstrip()
    if head_word[0].lower() == "regulation" and next_text.startswith(("of ", "and", ")")):
        return False
    # In "Interpreting Rules 2 and 3", the first word is capitalised only to start the sentence.
    if head_word[0] == "Rules" and _RULE_NUMBER_PATTERN.match(next_text):
        return False
    if is_single_word and next_text[:3] == "of " and next_text[3:4].isupper():
        return False
    return not is_single_word or not (
        next_text[:1] == ":" or (head_word[0][0] == "R" and next_text[:1].isdigit())
    )


def _find_entity_titles(judgment: Judgment, tables: list[StatuteTable]) -> Iterator[StatuteTitle]:
    for entity in judgment.get_entities(Label.STATUTE):
        start = _skip_entity_prefix(judgment.text, entity.start)
        name = judgment.text[start : min(entity.end, start + _MAX_TITLE_CHARACTERS)]
        name = split_year(name.rstrip(" ,\n"))[0].rstrip(" ,\n")
        kinds = _KIND_PATTERN.findall(name)
        # `_find_capitalised_titles` finds the titles that have a capitalised head word.
        if kinds and kinds[-1][0].isupper() and kinds[-1].lower() not in ("order", "scheme"):
            continue
        if _is_listed(name + " Act", tables) and not name.isupper():
            yield StatuteTitle(start, start + len(name), normalise_whitespace(name) + " Act")
        elif kinds or _is_listed(name, tables) or _OTHER_INSTRUMENT_PATTERN.search(name):
            yield StatuteTitle(start, start + len(name), normalise_whitespace(name))


def _skip_entity_prefix(text: str, start: int) -> int:
    prefix = _ENTITY_PREFIX_PATTERN.match(text, start, start + _MAX_TITLE_CHARACTERS)
    return prefix.end() if prefix else start


def _find_title_start(
    judgment: Judgment, head_start: int, end: int, tables: list[StatuteTable]
) -> int:
    """Return the start of the title whose head word is `text[head_start:end]`.

    A STATUTE entity corrects the start that capitalisation gives, which would be after "the" in
    "Representation of the People Act".
    """
    text = judgment.text
    start = _find_capitalised_start(
        judgment.get_text_before(head_start, _MAX_TITLE_CHARACTERS), head_start
    )
    entity = judgment.get_entity_at(head_start, Label.STATUTE)
    if (
        entity
        and head_start - entity.start < _MAX_TITLE_CHARACTERS
        and " Act" not in text[entity.start : head_start - 1]
    ):
        entity_start = min(_skip_entity_prefix(text, entity.start), head_start)
        if entity_start < start or (
            entity_start < head_start and not _is_listed(text[start:end], tables)
        ):
            start = entity_start
    # In upper-case text, capitalisation does not delimit a title.
    if not entity and text[head_start:end].isupper() and not _is_listed(text[start:end], tables):
        return start if _YEAR_SUFFIX_PATTERN.match(text, end) else head_start
    if start == head_start and (
        qualifier := _QUALIFIER_PATTERN.search(judgment.get_text_before(head_start, 14))
    ):
        return head_start - len(qualifier[0])
    return start


def _find_capitalised_start(preceding_text: str, head_start: int) -> int:
    """Return the start of the capitalised words that end `preceding_text`, at `head_start`."""
    start = offset = len(preceding_text)
    is_in_brackets = False
    for index, word in enumerate(reversed(preceding_text.split()[-18:])):
        offset = preceding_text.rindex(word, 0, offset)
        unquoted = word.lstrip("(\"'“‘`[")
        if is_in_brackets or (word[-1] == ")" and not word[-2:-1].isdigit() and len(word) > 4):
            is_in_brackets = "(" not in word
        elif (
            index == 0
            and len(unquoted) == 4
            and unquoted.startswith(("18", "19", "20"))
            and unquoted.isdigit()
        ):
            start = offset + len(word) - len(unquoted)
            break
        elif word in _CONNECTIVES and index:
            continue
        elif (
            unquoted[:1].isupper()
            and unquoted.lower() not in _NON_TITLE_WORDS
            and _can_continue_title(unquoted)
        ):
            start = offset + len(word) - len(unquoted)
            if unquoted != word:
                break
        else:
            break
    return head_start - len(preceding_text) + start


def _can_continue_title(word: str) -> bool:
    """Return whether a title can continue after `word`, which is false at the end of a sentence."""
    if ".." in word:
        return False
    if word[-1] == ".":
        return len(word) < 4 or "." in word[:-1]
    return (word[-1].isalpha() or word[-1] in "'’-") and not word.endswith(".The")


def _parse_suffix(title: StatuteTitle, text: str) -> None:
    """Set the `year`, `short_name` and `suffix_end` of `title`, and extend `end` over the year."""
    if title.name[:4].isdigit() and title.name[4:5] == " ":
        title.year, title.name = int(title.name[:4]), title.name[5:]
        title.key = make_title_key(title.name)
    elif year := _YEAR_SUFFIX_PATTERN.match(text, title.end):
        title.year = int(year["year"])
        is_bracketed = "(" in year[0] and text[year.end() : year.end() + 1] == ")"
        title.end = year.end() + 1 if is_bracketed else year.end("year")
    act_number = _ACT_NUMBER_SUFFIX_PATTERN.match(text, title.end)
    title.suffix_end = act_number.end() if act_number else title.end
    definition = _DEFINITION_PATTERN.match(
        text, title.suffix_end, title.suffix_end + _MAX_DEFINITION_CHARACTERS
    )
    if definition and _is_short_name(name := normalise_whitespace(definition["short_name"])):
        title.short_name, title.suffix_end = name.strip(" ,"), definition.end()


def _is_short_name(name: str) -> bool:
    if len(name.split()) > 6 or _NON_DEFINITION_PATTERN.search(name):
        return False
    return bool(_KIND_PATTERN.search(name)) or sum(map(str.isupper, name)) > max(1, len(name) // 3)
