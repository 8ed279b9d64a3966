"""Parse lists of provisions, such as "u/s 302/34 r/w 120-B" and "Order XXXIX Rules 1 and 2"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from peshkar.annotations import Label
from peshkar.legal.roman_numerals import parse_numeral
from peshkar.record.judgment import Judgment
from peshkar.record.provisions.clauses import (
    CLAUSE,
    expand_range,
    find_preceding_clauses,
    format_sibling,
    normalise_clauses,
    split_siblings,
)
from peshkar.text.whitespace import make_word_set

_UNITS_BY_INITIAL = {
    "s": "Section",
    "u": "Section",
    "§": "Section",
    "a": "Article",
    "o": "Order",
    "r": "Rule",
}

# The characters that can end a keyword, apart from punctuation.
_KEYWORD_FINAL_CHARACTERS = "nsecltrogNSECLTROG)§"
# The last four letters of the keywords that have more than two.
_KEYWORD_ENDINGS = tuple(
    make_word_set("tion ions sec secs icle cles art arts rule ules rder ders reg nos")
)
# The parser finds each number first, and then searches backwards for its keyword. A pattern that
# starts with a character class scans several times faster than one that starts with an assertion.
_NUMBER_START_PATTERN = re.compile(
    rf"""
    [0-9IVXL]
    (?<! [^{_KEYWORD_FINAL_CHARACTERS}\s.:-] . )            # no keyword ends directly before it,
    (?<! [^{_KEYWORD_FINAL_CHARACTERS}\s.:-] [\s.:-] . )    # or one separator before it
    (?:
        (?<=\d) (?<![A-Z].)                                 # "302"
      | (?<=[\s.-][IVXL]) [IVXL]{{0,6}} \b                   # "XXXIX"
    )
    """,
    re.VERBOSE,
)
_KEYWORD_PATTERN = re.compile(
    r"""
    (?<![\w.'’/-]) (?<!sub\s) (?<!sub-\s)   # not "sub section"
    (?P<preposition> u/ | under | r\.?w\.? )?   # "u/sec", "undersection", "r.w.s."
    (?P<word>
        sec-?\s?tions? | secs? | articles? | arts? | rules? | regulations? | orders?
      | §§?
      | u[/\\]s{1,2}                        # "u/s"
      | s{1,2} (?=[.\s])                    # "S.", "ss "
      | (?:rr?|o|reg) (?=\.)                # "R.", "O.", "Reg."
    )
    (?:\(s\))? (?P<dot>\.)? [:-]{0,2} \s*+  # "Section(s):-"
    (?P<number_sign> nos?\. \s*+ )?         # "Rule No. "
    $
    """,
    re.IGNORECASE | re.VERBOSE,
)
# "P." before the "S." of "P.S. 4"
_PRECEDING_INITIAL_PATTERN = re.compile(r"(?:\b[A-Z]\.?|\d)\s?$")
# "18 U.S.C. " or "Vol. 82, ", before the "§" of a foreign code or a treatise.
_FOREIGN_SOURCE_PATTERN = re.compile(
    r"(?:U\.?\s?S\.?\s?C|C\.?F\.?R|C\.?J\.?S|Secundum|[23]d|Vol\.?\s?\d++)[.,\s]*+$"
)
# Convictions are altered among these offences: "from Section 302 to 304" is no range.
_ALTERED_SECTIONS = range(300, 500)

_LETTER_SUFFIX = r"""
    (?:\s?[-‑–−]\s?)? (?!IPC|CPC|BNS|I\.P|C\.P) [A-Z]{1,4} (?![A-Za-z])     # "120-B", not "420IPC"
  | -? [a-h] (?![A-Za-z.]) | \[ [A-Ba-b] \]                                 # "498a", "120[b]"
  | \s (?: [A-H] | [A-D][A-H] | HH[A-E]? | I[AB] )                          # "304 B", "80 HHC",
    (?= \s*+ (?:                                            # if the citation continues or ends
        [,/()&] | (?:of|and|or|read|r/w|IPC|I\.P|Cr)\b | \.\s(?![A-Z]\.)
    ))
"""
_NUMBER_PATTERN = re.compile(
    rf"""
    (?P<digits> \d{{1,3}} )
    (?! \d | ,00                                            # not a year or "5,000"
      | [.-]\d{{1,2}}[./-]\d | /\d{{1,2}}/(?:19|20)\d\d     # not "12.03.2020" or "12/3/2020"
      | /- )                                                # not "500/-"
    (?P<decimal> \.\d{{1,2}} (?![\d.]) )?                   # "23.7"
    (?P<letters> {_LETTER_SUFFIX} )?
    (?P<clauses> (?:                                        # "(1)(d)", ", clause (a)"
        (?: [\s,]{{1,3}} (?i: clause | cl\. | sub[-\s]?(?:section|s\.|rule) )
            (?! \s?\(\w++\) \s++of\s++ (?i:s\.|sec|rule|art) )  # not a part of the next provision
        )?
        \s{{0,2}} {CLAUSE}
    ){{0,6}} )
    (?: [\s,(-]{{1,3}} (?i:part) [\s-]{{0,3}} (?P<part>II?|[12]) \b \)? )?      # " Part-II"
    """,
    re.VERBOSE,
)
_SEPARATOR_PATTERN = re.compile(
    r"""
    \s*+
    (?:
        [,/&] \s*+ (?: and\b | or\b | r/w | read\s++with )?     # "302/34", "323, and 324"
      | ; \s*+ (?:and\s++)?                                     # "147; 148; and 149 IPC"
        (?= \d{1,3} (?:-?[A-Z])? \s?[;(] | \d{1,3} \s++ (?:of|IPC)\b )
      | and/or | and\b | or\b
      | (?P<range> to | up\s?to | through | till ) \b           # "200 to 202"
      | (?P<dash> [-–—] )                                       # "34-37", "34 - 37 of"
        (?= [\d(] | [ ]\d{1,3} (?: [ ](?:of\b|(?-i:IPC|I\.P|Cr|BNS)) | [,)] | \.\s ) )
      | r/?w\.? | r\.w\.(?!s|r) | read\s++with                  # "302 r/w 34"
    )
    \s*+
    """,
    re.IGNORECASE | re.VERBOSE,
)
# The text after a number that is not a provision.
_NON_PROVISION_SUFFIX_PATTERN = re.compile(
    r"""
    \s*+
    (?:
        %
      | (?: years? | months? | days? | weeks? | persons? | accused | others? | acres? | per
          | lakhs?                          # a quantity: "5 years"
          | th | st | nd | rd               # an ordinal: "4th"
          | ITR | SCC                       # a volume: "82 ITR"
        ) \b
      | of \s++ \d{4}                       # a case number: "12 of 2019"
    )
    """,
    re.VERBOSE,
)
_SIBLING_CLAUSE_PATTERN = re.compile(
    rf"""
    (?:{CLAUSE}){{1,4}}+                                # "(e)" in "13(1)(d) and (e) of the Act",
    (?! \s++ (?! (?:of|and|or|read|to)\b ) [a-z] ) # but not a list item: "(e) the tenant"
    """,
    re.VERBOSE,
)
_ORDER_NUMBER = r"(?P<number>\d{1,2}|[IVXL]{1,7})(?P<letter>-?A)?\b"  # "21", "XXXII-A"
_ORDER_NUMBER_PATTERN = re.compile(_ORDER_NUMBER)
# ", R. " in "O. 21, R. 90"
_FOLLOWING_RULE_PATTERN = re.compile(r"[\s,-]*+(?:rules?|rr?\.?)[\s.-]*+(?=\d)", re.IGNORECASE)
# " of Order VII" in "Rule 11 of Order VII"
_FOLLOWING_ORDER_PATTERN = re.compile(rf"\s++of\s++(?:Order|Or?\.)[\s-]*+{_ORDER_NUMBER}")
_PARAGRAPH_NUMBER_PATTERN = re.compile(r"\d{1,3}\.(?:\s++[A-Z]|\d)")  # "4. The" or "4.1"
# " (cheating)", " (old 420 IPC)", " (hurt (simple))": a description after a provision of a list.
GLOSS = r"""
    \s*+ [(\[] (?= [^()\[\]]{0,20}? (?: [a-z]{4} | I\.?P\.?C | Cr\.?\s?P | BNS ) )
    (?: [^()\[\]] | \( [^()]{1,40}+ \) ){4,120}+ [)\]]
"""
GLOSS_PATTERN = re.compile(GLOSS, re.VERBOSE)


@dataclass(slots=True)
class ProvisionList:
    """The provisions under one keyword. Each of `items` is (normalised name, start, end).

    A list that `is_ambiguous` counts as provisions only if it is linked to a statute.
    """

    start: int
    end: int
    unit: str
    items: list[tuple[str, int, int]]
    is_ambiguous: bool = False


def find_provision_lists(judgment: Judgment) -> Iterator[ProvisionList]:
    """Yield the lists in text order."""
    offsets = {match.start() for match in _NUMBER_START_PATTERN.finditer(judgment.text)}
    offsets.update(
        entity.start
        for entity in judgment.get_entities(Label.PROVISION)
        if entity.text[0].isdigit()
    )
    previous_end = 0
    for offset in sorted(offsets):
        if offset >= previous_end and (provisions := _parse_list(judgment, offset, previous_end)):
            previous_end = provisions.end
            yield provisions


def parse_bare_sections(text: str, offset: int) -> ProvisionList | None:
    """Parse the numbers at `offset`, which have no keyword, as an ambiguous list of sections."""
    return _parse_numbers(text, offset, offset, "Section", is_ambiguous=True)


def _parse_list(judgment: Judgment, offset: int, previous_end: int) -> ProvisionList | None:
    """Parse the list whose first number is at `offset`, if there is one."""
    text, window_start = judgment.text, max(offset - 40, 0)
    prefix = text[window_start:offset].rstrip(" \t\r\n\xa0.:-")
    keyword = None
    if prefix[-4:].lower().endswith(_KEYWORD_ENDINGS) or (
        prefix[-1:].lower() in "sro)§" and not prefix[-3:].isalpha()
    ):
        keyword = _KEYWORD_PATTERN.search(text, window_start + max(len(prefix) - 16, 0), offset)
    if not keyword:
        entity = text[offset].isdigit() and judgment.get_entity_at(offset, Label.PROVISION)
        return parse_bare_sections(text, offset) if entity and entity.start == offset else None
    if _is_false_keyword(judgment, keyword):
        return None
    word, start = keyword["word"].lower(), keyword.start("word")
    if word[0] == "o":
        order = _parse_order(text, start, offset)
        if order and not order.is_ambiguous:
            _attach_preceding_clauses(order, text, previous_end)
        return order
    unit = "Regulation" if word.startswith("reg") else _UNITS_BY_INITIAL[word[0]]
    is_ambiguous = (
        keyword["word"] in ("R", "S", "s")
        and not keyword["preposition"]
        and not judgment.get_entity_at(offset, Label.PROVISION)
        and text[start : start + 2] != "s."
    )
    is_plural = word[-1] in "s§" and len(word) > 1
    provisions = _parse_numbers(
        text, start, offset, unit, is_plural=is_plural, is_ambiguous=is_ambiguous
    )
    if provisions:
        _attach_following_order(provisions, text)
        _attach_preceding_clauses(provisions, text, previous_end)
    return provisions


def _is_false_keyword(judgment: Judgment, keyword: re.Match[str]) -> bool:
    word = keyword["word"].lower()
    if word[0] == "§":
        return bool(_FOREIGN_SOURCE_PATTERN.search(judgment.get_text_before(keyword.start(), 16)))
    is_initial = len(word) < 3 and _PRECEDING_INITIAL_PATTERN.search(
        judgment.get_text_before(keyword.start("word"), 4)
    )
    is_exhibit = keyword["number_sign"] and word[0] in "ao"  # "article no. 2"
    has_footnote_marker = keyword[0] == "Rules"  # "the 1961 Rules7"
    # "... under these sections. 4. The trial"
    ends_sentence = keyword["dot"] and (len(word) > 4 or word == "rule")
    # A heading that ends in "RULES", followed by a numbered paragraph.
    ends_heading = (
        word[-1] == "s"
        and "\n" in keyword[0]
        and _PARAGRAPH_NUMBER_PATTERN.match(judgment.text, keyword.end())
    )
    return bool(is_initial or is_exhibit or has_footnote_marker or ends_sentence or ends_heading)


def _parse_numbers(
    text: str,
    list_start: int,
    offset: int,
    unit: str,
    *,
    is_plural: bool = False,
    is_ambiguous: bool = False,
) -> ProvisionList | None:
    """Parse the separated numbers at `offset`. `list_start` is the offset of their keyword."""
    number = _NUMBER_PATTERN.match(text, offset)
    if not number or not int(number["digits"]):
        return None
    items = [(_format_provision(unit, number), list_start, number.end())]
    while item := _parse_next_item(text, unit, items[-1]):
        separator, name, start, end = item
        previous_name, previous_start, _ = items[-1]
        if _is_range(separator, items[-1], end, is_plural=is_plural):
            items += [(inner, previous_start, end) for inner in expand_range(previous_name, name)]
        items.append((name, start, end))
    items = [(part, start, end) for name, start, end in items for part in split_siblings(name)]
    return ProvisionList(list_start, items[-1][2], unit, items, is_ambiguous)


def _is_range(
    separator: re.Match[str], first_item: tuple[str, int, int], end: int, *, is_plural: bool
) -> bool:
    """Return whether `first_item` and the provision that ends at `end` are the ends of a range."""
    text, (name, start, _) = separator.string, first_item
    has_several = is_plural or text[separator.end()] == "("
    if separator["dash"]:
        # "Sections 420-468-471" and "Section 323-325" are lists.
        return has_several and "-" not in (text[start - 1], text[end : end + 1])
    return bool(separator["range"]) and (has_several or _get_number(name) not in _ALTERED_SECTIONS)


def _parse_next_item(
    text: str, unit: str, previous_item: tuple[str, int, int]
) -> tuple[re.Match[str], str, int, int] | None:
    """Return the separator after `previous_item`, and the name and span of the next provision."""
    previous_name, _, offset = previous_item
    gloss = GLOSS_PATTERN.match(text, offset)
    if not (separator := _SEPARATOR_PATTERN.match(text, gloss.end() if gloss else offset)):
        return None
    if previous_name[-1] == ")" and (
        sibling := _SIBLING_CLAUSE_PATTERN.match(text, separator.end())
    ):
        return separator, format_sibling(previous_name, sibling[0]), *sibling.span()
    number = _NUMBER_PATTERN.match(text, separator.end())
    if (
        not number
        or not int(number["digits"])
        or _NON_PROVISION_SUFFIX_PATTERN.match(text, number.end())
        # "Section 12-1" is a misspelt sub-section.
        or (
            separator["dash"]
            and int(number["digits"]) < _get_number(previous_name) + (not number["letters"])
        )
    ):
        return None
    return separator, _format_provision(unit, number), *number.span()


def _get_number(name: str) -> int:
    """Return the last number before any clause: 1 for "Order 39 Rule 1(a)"."""
    return int(re.findall(r"\d+", name.partition("(")[0])[-1])


def _format_provision(unit: str, number: re.Match[str]) -> str:
    letters = "".join(filter(str.isalpha, number["letters"] or "")).upper()
    clauses = number["clauses"] and normalise_clauses(number["clauses"])
    # Inserted sections are often typed as if they were clauses: "498(A)", "120(B)".
    if not letters and len(number["digits"]) == 3 and re.match(r"\([A-H]\)", clauses):
        letters, clauses = clauses[1], clauses[3:]
    part = {"1": "I", "2": "II"}.get(number["part"], number["part"])
    # These two sections of the Penal Code are often cited without the word "Part": "304-II".
    if number["digits"] in ("304", "506") and letters in ("I", "II"):
        letters, part = "", letters
    # Rules have numbers such as 23.7, but after a section the digits are a footnote marker.
    decimal = number["decimal"] if unit in ("Rule", "Regulation") else None
    return f"{unit} {int(number['digits'])}{decimal or ''}{letters}{clauses}" + (
        f" Part {part}" if part else ""
    )


def _parse_order(text: str, start: int, offset: int) -> ProvisionList | None:
    order = _ORDER_NUMBER_PATTERN.match(text, offset)
    if not order:
        return None
    name, rule = _format_order(order), _FOLLOWING_RULE_PATTERN.match(text, order.end())
    rules = rule and _parse_numbers(text, start, rule.end(), f"{name} Rule", is_plural=True)
    if not rules:
        return ProvisionList(
            start, order.end(), "Order", [(name, start, order.end())], is_ambiguous=True
        )
    rules.unit = "Order"
    return rules


def _format_order(order: re.Match[str]) -> str:
    return f"Order {parse_numeral(order['number'])}{'A' if order['letter'] else ''}"


def _attach_following_order(provisions: ProvisionList, text: str) -> None:
    """Extend `provisions` over " of Order 7" after it."""
    if provisions.unit == "Rule" and (
        order := _FOLLOWING_ORDER_PATTERN.match(text, provisions.end)
    ):
        provisions.unit, provisions.end = "Order", order.end()
        provisions.items = [
            (f"{_format_order(order)} {name}", start, order.end())
            for name, start, _ in provisions.items
        ]


def _attach_preceding_clauses(provisions: ProvisionList, text: str, previous_end: int) -> None:
    """Extend `provisions` over "clause (a) of " before it."""
    name, start, end = provisions.items[0]
    if not any(word in text[max(start - 16, 0) : start] for word in ("of", "to", "OF")):
        return
    list_start, paths = find_preceding_clauses(text, previous_end, start)
    # "Clause (2) of Section 271(1)(c)" is a clause of its explanation, not 271(1)(c)(2).
    if name[-1] == ")" and paths[0][1:2].isdigit():
        return
    provisions.start = list_start
    provisions.items[:1] = [(name + path, provisions.start, end) for path in paths]
