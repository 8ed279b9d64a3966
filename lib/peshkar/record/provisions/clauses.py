"""Parse the bracketed parts of a provision, such as "(1)(a)", and expand ranges."""

import re
from collections.abc import Sequence
from itertools import product
from math import prod

CLAUSE = r"""
    \( \s?
    (?:
        \d{1,3} (?:-?[A-Za-z]{1,2})?        # "(1)", "(3-A)"
      | [ivx]{1,5} -? [a-z]?                # "(iv)", "(iii-a)"
      | [a-zA-Z]{1,2}                       # "(d)", "(aa)"
      | [IVX]{3,4}                          # "(VIII)"
      | [a-w] -? \d                         # "(a-1)", but not the count "(x2)"
    )
    \s? \)
"""
CLAUSE_PATTERN = re.compile(CLAUSE, re.VERBOSE)
# "(a)", "(1)(b)", "'a'", or the "2(a)" of "sub-section 2(a)"
_CLAUSE_PATH = rf"""(?:
    (?:{CLAUSE} \s?){{1,3}}+ | \d{{1,2}}[A-Z]?\b (?:{CLAUSE})?+ | ['‘"“] [a-z] ['’"”]
)"""
# "clauses (a), (b) and (e) of ", "sub-section (1) or sub-section (2) to the said "
_CLAUSE_LIST = rf"""
    (?P<keyword>
        sub [-\s]{{0,2}} (?:section|sec|s|rule|clause|cl|article|regulation) | clause | cl
    )
    s? \.? \s*+
    (?P<paths>
        {_CLAUSE_PATH}
        (?:
            [\s,]*+ (?: (?: and/or | and | or | to | read\s++with | [&/–-] ) \s*+ )?
            (?: (?P<repeated_keyword>(?P=keyword)) \.? \s*+ )? {_CLAUSE_PATH}
        ){{0,12}}
    )
    \s*+ (?:of|to) \s++ (?:the\s++)? (?:said\s++)?
"""
_CLAUSE_LIST_PATTERN = re.compile(rf"(?<![a-z]) {_CLAUSE_LIST} $", re.IGNORECASE | re.VERBOSE)
_CLAUSE_PATH_PATTERN = re.compile(
    rf"(?P<range> (?:to|[–-]) \s*+ )? (?P<path>{_CLAUSE_PATH})", re.IGNORECASE | re.VERBOSE
)
# "(r)(s)" in "3(1)(r)(s)", "(2)(3)" in "351(2)(3)". The letters i, v and x are Roman numerals.
_LAST_TWO_LABELS_PATTERN = re.compile(r"\((\w)\)\(([\db-hj-uwyz])\)$")
# "Section 265" and "A", "Section 13(1)(" and "a": a name, split before its last number or letter.
_LAST_COMPONENT_PATTERN = re.compile(
    r"(?P<prefix>.*?) (?P<value>\d++|[a-z]++|[A-Z]) (?P<suffix>\)?)", re.VERBOSE
)
_ROMAN_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
# A longer range, such as "Sections 1 to 100", gives only its first and last provisions.
_MAX_RANGE_LENGTH = 12
_MAX_LABEL_COUNT = 26
_MAX_CLAUSE_LIST_CHARACTERS = 120
_MAX_CLAUSE_DEPTH = 3
_MAX_PATH_COUNT = 24


def normalise_clauses(clauses: str) -> str:
    """Return the bracketed parts in `clauses` without spaces and hyphens: "(3A)(a)"."""
    return "".join("".join(CLAUSE_PATTERN.findall(clauses)).split()).replace("-", "")


def format_sibling(previous_name: str, clauses: str) -> str:
    """Expand `clauses` after `previous_name`: after 13(1)(d), (e) is 13(1)(e) and (2) is 13(2)."""
    clauses = normalise_clauses(clauses)
    base, *parts = previous_name.split("(")
    first = clauses[1 : clauses.index(")")]
    if first[0].isdigit():
        depth = 0
    elif first in _ROMAN_NUMERALS:
        depth = len(parts) - clauses.count("(")
    else:
        # A letter replaces the first letter: after 13(1)(a)(ii), (b) is 13(1)(b).
        depth = next((index for index, part in enumerate(parts) if part[0].isalpha()), -1)
    return "(".join([base, *parts[:depth]]) + clauses


def split_siblings(name: str) -> list[str]:
    """Split consecutive labels: "351(2)(3)" is 351(2) and 351(3), not a part of 351(2)."""
    labels = name[-1] == ")" and _LAST_TWO_LABELS_PATTERN.search(name)
    if not labels or ord(labels[2]) != ord(labels[1]) + 1:
        return [name]
    return [*split_siblings(name[:-3]), name[:-6] + name[-3:]]


def expand_range(first_name: str, last_name: str) -> list[str]:
    """Return the names strictly between two that differ only in their last number or letter."""
    first = _LAST_COMPONENT_PATTERN.fullmatch(first_name)
    last = _LAST_COMPONENT_PATTERN.fullmatch(last_name)
    if not (first and last and first["prefix"] == last["prefix"]):
        return []
    labels = list_labels(first["value"], last["value"])[1:-1]
    if len(labels) >= _MAX_RANGE_LENGTH:
        return []
    return [first["prefix"] + label + first["suffix"] for label in labels]


def list_labels(first: str, last: str) -> Sequence[str]:
    """Return the numbers, Roman numerals or letters from `first` to `last`, inclusive.

    A range of numbers is truncated to _MAX_LABEL_COUNT, which bounds the time on hostile input.
    """
    if first.isdigit() and last.isdigit():
        return [str(number) for number in range(int(first), int(last) + 1)[:_MAX_LABEL_COUNT]]
    if first in _ROMAN_NUMERALS and last in _ROMAN_NUMERALS:
        return _ROMAN_NUMERALS[_ROMAN_NUMERALS.index(first) : _ROMAN_NUMERALS.index(last) + 1]
    if len(first + last) == 2 and (first + last).isalpha():
        return [chr(code) for code in range(ord(first), ord(last) + 1)]
    return []


def find_preceding_clauses(text: str, min_start: int, end: int) -> tuple[int, list[str]]:
    """Parse "clauses (a) and (b) of sub-section (1) of ", which ends at `end`.

    Return its start and its paths, such as "(1)(a)". Without one, return `end` and one empty path.
    """
    levels: list[list[str]] = []
    while len(levels) < _MAX_CLAUSE_DEPTH and (
        match := _CLAUSE_LIST_PATTERN.search(
            text, max(end - _MAX_CLAUSE_LIST_CHARACTERS, min_start), end
        )
    ):
        paths = _parse_paths(match["paths"])
        if len(paths) * prod(map(len, levels)) > _MAX_PATH_COUNT:
            break
        levels.append(paths)
        end = match.start()
        # In "clause (b) of sub-section (1) and sub-section (2)", (b) is not a part of both.
        if match["repeated_keyword"]:
            break
    return end, ["".join(paths) for paths in product(*levels)]


def _parse_paths(clause_list: str) -> list[str]:
    paths: list[str] = []
    for match in _CLAUSE_PATH_PATTERN.finditer(clause_list):
        path = normalise_clauses(re.sub(r"^[^(\w]?(\w+)", r"(\1)", match["path"]))
        if paths and path.count("(") < paths[-1].count("("):
            path = format_sibling(paths[-1], path)
        if match["range"] and paths:
            paths += expand_range(paths[-1], path)
        paths.append(path)
    return paths
