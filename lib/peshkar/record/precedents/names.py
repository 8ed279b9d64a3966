"""Find the names of cited cases: from PRECEDENT entities, around "v.", and before "supra"."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field

from peshkar.annotations import Label
from peshkar.legal.citations import Citation
from peshkar.legal.party_names import CASE_NAME_SEPARATOR, COMMON_HONORIFICS, split_case_name
from peshkar.record.judgment import Judgment
from peshkar.text.footnotes import SUPERSCRIPT_DIGITS
from peshkar.text.whitespace import make_word_set, normalise_whitespace

# " Mills", " (P)", " of", ", Pune": a word of a party's name after the first, with its separator.
_NEXT_PARTY_WORD = r"""
    ,? \s{1,40}+
    (?: [(&'‘]?[A-Z] [A-Za-z.'’&/()-]{0,30}+ | [&@]
      | (?: of | and | for | the | others | another | ors | anr | etc | alias | through | by
          | ex[ ]p(?:arte)? | [a-z]{4,12}+ (?=\s++(?:\(P\)|Pvt|Ltd)) ) \b\.?
    )
"""
# The "v." of a name. A capital "V." is more often an initial, except in "Ltd. V." or "V. State".
_VERSUS_PATTERN = re.compile(
    r"""
    [vV] (?<![A-Za-z].) (?<!\)\.\n.)                        # not the fifth item of a list
    (?: ersus | ERSUS | /?[sS]\.? | (?<=v)\.?
      | (?<=(?:Ors|Anr|Ltd)\.\sV) \. | \.(?=\s++(?:State|Union|The|Commissioner)\b)
    ) (?![a-z])
    """,
    re.VERBOSE,
)
# ", Emperor " in "State v. Velkar, Emperor v. Dhote": the first party of the next name.
_NEXT_FIRST_PARTY_PATTERN = re.compile(
    r"(?:[,;]|\sand\s(?![oOaA]))(?:(?!\sand\s(?![oOaA]))[^,;])*+$"
)
# "Dhote Mills", at the end of the text before a "v."
_FIRST_PARTY_PATTERN = re.compile(
    rf"""
    (?<![\w.'’/-]) (?<!&) (?P<party>)
    (?:                                                     # an office: "Commissioner, "
        (?: Commissioner | Commr\. | Director | Secretary | Chairman | Manager | Registrar ) ,\s++
    )?
    (?:['‘](?=\w['’]))? [A-Z][A-Za-z.'’&/-]{{0,30}}+
    (?: (?: (?!,) | (?=,\s++\w++\)) ) {_NEXT_PARTY_WORD} ){{0,9}}+      # a comma only in brackets
    [\s,/-]*+ $
    """,
    re.VERBOSE,
)
# " (Bom.) [Director, through Velkar ": from a citation to the "v." in the next brackets.
_BRACKETED_PARTY_PATTERN = re.compile(
    r"""
    (?<=\d) \s*+ (?: \([A-Z][\w.]{1,8}\) \s*+ )? [(\[]
    (?P<party> [A-Z] (?: (?!\s[a-z]++\s++[a-z]++\s) [^()\[\]\d;] )*+ )     # not prose
    """,
    re.VERBOSE,
)
# " State of Goa", after a "v."
_SECOND_PARTY_PATTERN = re.compile(
    rf"[/-]{{0,2}} (?:[A-Z][A-Za-z.]{{0,30}}+)? (?:{_NEXT_PARTY_WORD}){{0,12}}+", re.VERBOSE
)
# "held. ", "Court in the case of ": the end of the text before an untagged name.
_PRECEDING_TEXT_PATTERN = re.compile(
    r"""
    .* (?: [a-z]{5}\.\s | \b(?i:(?:case|matter|decision|judgment)s?\s++of | in | see | vide)\s )
    """,
    re.DOTALL | re.VERBOSE,
)
# ". The", " and Velkar v": the start of the text after an untagged name.
_FOLLOWING_TEXT_PATTERN = re.compile(r"(?<=[a-z]{5})\.\s|\.\s++(?:The|In|It|This)\b")
# "See the case of ", before a name. Always matches, possibly with zero length.
_NAME_PREFIX_PATTERN = re.compile(
    rf"""
    (?:
        (?:In|See|Also|Cf\.|Vide|And|Similarly|the|case|of)\s+
      | \(? [A-Za-z.]{{2,8}}+ \) \s?[-–:]                # the end of "(Tri) - " after a citation
      | (?!['‘]\w['’]) [\W{SUPERSCRIPT_DIGITS}]          # not the quote in "'X' v. Goa"
    )*
    """,
    re.VERBOSE,
)
_NAME_SUFFIX_PATTERN = re.compile(
    r"""
    (?:
        [\s,:;(\[\]"”-]
      | (?<=[a-z]{3}) (?<!ors|anr|ltd|etc) \.           # the end of a sentence
      | reported\s+(?:in|as|at)
      | \(?supra\)?
      | \b(?:in|of|and|the|by|for|as|(?-i:NC)|neutral|citation)\b
      | (?<=\s)& | (?<=\))\.
      | \(\d{1,2}\) | \(\d{4}\)                         # a volume or a year: "(2)", "(2011)"
      | (?<=[a-z.,)\s]) (?<!no\.) (?<!no\.\s) \d{1,3}    # a footnote marker: "12" in "Goa12"
      | (?<=\s)\.
    )+$
    """,
    re.IGNORECASE | re.VERBOSE,
)
# The start of an unparsed citation, a case number or a remark, each of which ends the name.
_NAME_TERMINATOR_PATTERN = re.compile(
    rf"""
      (?<![\w/]) (?:1[89]|20)\d\d\b                     # "1987"
    | [\[{SUPERSCRIPT_DIGITS}]
    | \b(?:[AI]\.?[ILl1]\.?R\b | [rR]eported | decided | dated)\b     # "I.L.R.", "decided on"
    | \b\d+[ ][A-Z] (?: \.?[A-Z] | [a-z]{{2}}\.?[ ]\d )   # "45 C.W.N.", "13 Mad 426"
    | \b(?:
          W\.?P\b | S\.?L\.?P\b | ITA\b | Writ[ ][AP]   # "W.P. No. 12", "Writ Appeal"
        | (?:Civil|Criminal|Crl\.)\s?Appeal | Appeal\s\(C | Crl\.\s?[A-Z]
      )
    | (?:\(Case\s)? \b[A-Z.]{{1,8}}+ [ -]? \d++/\d\d    # "OA-1023/1997"
    | (?: [,(]\s*+ (?:[A-Z(][\w.()]*+\s*+){{1,3}}       # ", Revision Petition No. 412"
        | \b[A-Z][A-Z.]{{1,8}}+\s*+                     # "CWP No. 412"
      ) Nos?\b
    """,
    re.VERBOSE,
)
# "-\noperative Bank Ltd."
_WRAPPED_WORDS_PATTERN = re.compile(
    rf"(?<=[a-z]) -\s*+[a-z]++ (?:(?!,|\s++[A-Z.]{{2}}){_NEXT_PARTY_WORD}){{0,6}}+", re.VERBOSE
)
# "(Velkar " in "1971 Goa 240 (Velkar v. Dhote)"
_UNCLOSED_BRACKET_PATTERN = re.compile(r"[(\[][^()\[\]]*+$")
# "In re Velkar", "In Re: ‘K’, A Judicial Officer", "Ex parte Velkar"
_SINGLE_PARTY_PATTERN = re.compile(
    rf"""
    (?: In[ ]re | Re | Ex[ ][pP]arte ) \b [:.]?
    (?:\s++[‘“]\w++[’”])? (?:{_NEXT_PARTY_WORD}){{1,12}}+
    """,
    re.VERBOSE,
)
# "(supra", ", supra", "'s case", ", In re"
_SHORT_FORM_MARKER_PATTERN = re.compile(
    r"[(,'’] (?: (?<=[(,]) \s?[sS]upra | (?<=['’]) s?\s++[cC]ase\b | (?<=,) \s++(?i:in\sre)\b )",
    re.VERBOSE,
)
_SHORT_NAME_PATTERN = re.compile(
    rf"""
    (?<![\w.]) [A-Z][\w.&/-]{{0,30}}+ (?:(?!,){_NEXT_PARTY_WORD}){{0,6}}?   # "Nathu Ram"
    (?:\s+case)? \s*$                                                       # " case "
    """,
    re.VERBOSE,
)
# "Velkar", but not the initial "V"
_NAME_WORD_PATTERN = re.compile(r"[^\W\d_]{2,}")
_STOP_WORDS = make_word_set(
    """the of and ors anr others another ltd limited pvt private co company etc case dead lrs by
    in re supra"""
) | {honorific.lower() for honorific in COMMON_HONORIFICS}
_MAX_NAME_CHARACTERS = 400
_MAX_PARTY_CHARACTERS = 160
_MAX_SHORT_NAME_CHARACTERS = 80
_MAX_FRAGMENT_GAP_CHARACTERS = 80


@dataclass(slots=True)
class CaseMention:
    """`name` has the form "A v. B". `short_name` is part of a name, as in "Velkar (supra)".

    A mention that `needs_citation` was found by its form alone, and counts only if it gets one.
    """

    start: int
    end: int
    name: str | None = None
    short_name: str | None = None
    citations: list[Citation] = field(default_factory=list)
    needs_citation: bool = False


def get_significant_words(name: str) -> list[str]:
    """Return the lower-case words of `name`, without stop words and initials, which vary."""
    return [word for word in _NAME_WORD_PATTERN.findall(name.lower()) if word not in _STOP_WORDS]


def overlaps_case_mention(mentions: list[CaseMention], start: int, end: int) -> bool:
    """Return whether the span overlaps any of `mentions`, which must be sorted by offset."""
    index = bisect_left(mentions, start + 1, key=lambda mention: mention.end)
    return index < len(mentions) and mentions[index].start < end


def find_case_names(judgment: Judgment, citation_groups: list[CaseMention]) -> list[CaseMention]:
    """Return the names sorted by offset. They overlap neither each other nor `citation_groups`."""
    text = judgment.text
    tagged = list(_parse_precedent_entities(judgment, citation_groups))
    # An untagged name replaces a tagged fragment of itself.
    full_names = [mention for mention in tagged if mention.name]
    single_party_names: list[CaseMention] = []
    # Untagged names count only with a citation.
    if citation_groups:
        full_names += _find_untagged_names(text, _sort_mentions(full_names + citation_groups))
        single_party_names += _find_single_party_names(text)
    names = _sort_mentions(full_names)
    # A fragment directly after a full name is the rest of its second party.
    fragments = [
        mention
        for mention in tagged
        if not overlaps_case_mention(
            names, mention.start - _MAX_FRAGMENT_GAP_CHARACTERS, mention.end
        )
    ]
    for candidates in (single_party_names, fragments, _find_short_forms(text)):
        occupied = _sort_mentions(names + citation_groups)
        names += [
            candidate
            for candidate in candidates
            if not overlaps_case_mention(occupied, candidate.start, candidate.end)
        ]
    return _sort_mentions(names)


def find_short_name(text: str, min_start: int, end: int) -> CaseMention | None:
    """Return the capitalised words that end at `end`, starting at or after `min_start`."""
    name = _SHORT_NAME_PATTERN.search(text, max(min_start, end - _MAX_SHORT_NAME_CHARACTERS), end)
    return name and _parse_name(text, *name.span())


def _sort_mentions(mentions: list[CaseMention]) -> list[CaseMention]:
    return sorted(mentions, key=lambda mention: mention.start)


def _parse_precedent_entities(
    judgment: Judgment, citation_groups: list[CaseMention]
) -> Iterator[CaseMention]:
    """Yield a mention for the first name in each PRECEDENT entity, outside its citations."""
    for entity in judgment.get_entities(Label.PRECEDENT):
        start, end = entity.start, min(entity.end, entity.start + _MAX_NAME_CHARACTERS)
        index = bisect_left(citation_groups, start + 1, key=lambda group: group.end)
        for group in citation_groups[index : index + 2]:
            if group.start > start + 1:
                end = min(end, group.start)
                break
            start = group.end
        # An entity can end at the hyphen of "Co-operative", where the line was wrapped.
        if wrapped_words := _WRAPPED_WORDS_PATTERN.match(judgment.text, end):
            end = wrapped_words.end()
        if start < end and (mention := _parse_name(judgment.text, start, end)):
            yield mention


def _find_untagged_names(text: str, occupied: list[CaseMention]) -> Iterator[CaseMention]:
    """Yield the capitalised words around each "v." that is outside the sorted `occupied`."""
    previous_end = 0
    for versus in _VERSUS_PATTERN.finditer(text):
        index = bisect_left(occupied, versus.end(), key=lambda mention: mention.end)
        max_end = occupied[index].start if index < len(occupied) else len(text)
        min_start = max(
            occupied[index - 1].end if index else 0,
            previous_end,
            versus.start() - _MAX_PARTY_CHARACTERS,
        )
        if not min_start < versus.start() < max_end:
            continue
        if preceding_text := _PRECEDING_TEXT_PATTERN.match(text, min_start, versus.start() - 3):
            min_start = preceding_text.end()
        first = _BRACKETED_PARTY_PATTERN.fullmatch(
            text, min_start, versus.start()
        ) or _FIRST_PARTY_PATTERN.search(text, min_start, versus.start())
        second = _SECOND_PARTY_PATTERN.match(text, versus.end(), max_end)
        if not (first and second):
            continue
        following_text = _FOLLOWING_TEXT_PATTERN.search(text, *second.span())
        end = following_text.start() if following_text else second.end()
        if (mention := _parse_name(text, first.start("party"), end)) and mention.name:
            mention.needs_citation, previous_end = True, mention.end
            yield mention


def _find_single_party_names(text: str) -> Iterator[CaseMention]:
    # Few judgments have such a name, and a substring search is ten times faster than the pattern.
    if not any(words in text for words in ("In re ", "Re:", "Re ", "Ex parte", "Ex Parte")):
        return
    for match in _SINGLE_PARTY_PATTERN.finditer(text):
        start, end = match.span()
        for pattern in (_NAME_TERMINATOR_PATTERN, _NAME_SUFFIX_PATTERN):
            if boundary := pattern.search(text, start, end):
                end = boundary.start()
        name = re.sub(r"^Re\b:?", "In re", normalise_whitespace(text[start:end]))
        yield CaseMention(start, end, name, needs_citation=True)


def _find_short_forms(text: str) -> Iterator[CaseMention]:
    """Yield a mention for each "Velkar (supra)" and "Velkar's case"."""
    min_start = 0
    for marker in _SHORT_FORM_MARKER_PATTERN.finditer(text):
        mention = find_short_name(text, min_start, marker.start())
        min_start = marker.end()
        if mention:
            mention.end = marker.end() + text.startswith(")", marker.end())
            yield mention


def _find_second_party_end(text: str, start: int, end: int) -> int:
    """Return `end`, or an earlier offset if the span runs into the next case name."""
    next_versus = _VERSUS_PATTERN.search(text, start + 2, end + len(" versus "))
    if not next_versus or text[end : next_versus.start()].strip():
        return end
    next_party = _NEXT_FIRST_PARTY_PATTERN.search(text, start, next_versus.start())
    return min(end, next_party.start()) if next_party else end


def _parse_name(text: str, start: int, end: int) -> CaseMention | None:
    """Trim `text[start:end]` to a case name. Return None if no significant word remains."""
    if prefix := _NAME_PREFIX_PATTERN.match(text, start, end):
        start = prefix.end()
    # A number in the first party, as in "Ward No. 4 Society v. Goa", does not end the name.
    versus = _VERSUS_PATTERN.search(text, start, end)
    if versus and (bracket := _UNCLOSED_BRACKET_PATTERN.search(text, start, versus.start())):
        start = bracket.start() + 1
    if terminator := _NAME_TERMINATOR_PATTERN.search(text, versus.end() if versus else start, end):
        end = terminator.start()
    if versus:
        end = _find_second_party_end(text, versus.end(), end)
    end = start + len(text[start:end].rstrip())
    if suffix := _NAME_SUFFIX_PATTERN.search(text, max(start, end - 30), end):
        end = suffix.start()
    if text[end - 1] == ")" and text.count("(", start, end) < text.count(")", start, end):
        end -= 1
    if text[end - 1] in "'’" and not any(quote in text[start : end - 1] for quote in "'‘"):
        end -= 1
    raw_name = normalise_whitespace(text[start:end])
    if not get_significant_words(raw_name):
        return None
    sides = split_case_name(raw_name.replace(".v. ", ". v. "))
    if sides and all(map(str.strip, sides)):
        name = CASE_NAME_SEPARATOR.join(side.strip(" ,") for side in sides)
    # The prefix pattern has removed the "In" of "In re Velkar".
    elif re.match(r"(?i)In re\b", normalise_whitespace(text[max(start - 3, 0) : start + 5])):
        name = f"In {raw_name}"
    else:
        return CaseMention(start, end, short_name=re.sub(r"['’]s? case.*", "", raw_name))
    return CaseMention(start, end, name=name)
