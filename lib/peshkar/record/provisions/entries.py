"""Parse entries of the Constitution's Seventh Schedule, such as "Entry 54 of List II"."""

import re
from collections import defaultdict

from peshkar.record.provisions.clauses import expand_range
from peshkar.record.provisions.parsing import ProvisionList

_NUMERAL_BY_LIST_NAME = {
    name: numeral
    for numeral, names in (("I", "1 union"), ("II", "2 state"), ("III", "3 concurrent"))
    for name in (numeral.lower(), *names.split())
}
# "List II", "State List", "List I (Union List)"
_LIST = r"""
    (?ai: list (?u:[\s–-]{0,3}) (?P<numeral>I{1,3}|[123]) \b
       | (?P<list_name>union|state|concurrent) (?u:\s++) list )
    (?: \s*+ \( [^()]{4,24} \) )?
"""
# "Seventh Schedule", "Schedule VII"
_SCHEDULE_NAME = r"(?i: (?:seventh|7th|VII(?:th)?) \s++ schedule | schedule[\s-]{1,3}(?:VII|7)\b )"
_SCHEDULE = rf"(?: [\s,]*+ (?:(?:of|in|to)\s++)? (?:the\s++)? {_SCHEDULE_NAME} )?"
_NUMBER = r"\d{1,2} (?:-?[A-C])? \b"
_NUMBERS = rf"""
    (?P<numbers> {_NUMBER} (?:
        (?: \s?\([a-z]\) )?                                 # the clause in "33(b) and 42"
        (?: ,?\s*+(?:and|or|to|&|read\s++with) | [,/–-] ) \s*+ (?:[Ee]ntry\s++)? {_NUMBER}
    ){{0,12}}+ )
    (?: \s?\([a-z]\) )?
"""
# "Entry 54", "entries 82, 92-A and 97", "Item No. 54"
_ENTRIES_PATTERN = re.compile(
    rf"""
    (?: [Ee]ntr(?:y|ies) | ENTR(?:Y|IES) | (?P<item>[Ii]tems?) ) [\s-]*+ (?:Nos?\.\s*+)? {_NUMBERS}
    """,
    re.VERBOSE,
)
_NUMBER_PATTERN = re.compile(rf"(?P<range>(?:to|[–-])\s*+)? (?P<number>{_NUMBER})", re.VERBOSE)
_FOLLOWING_LIST_PATTERN = re.compile(
    rf"{_SCHEDULE} [\s,(]*+ (?i:(?:of|in)\s++)? (?i:the\s++)? {_LIST} {_SCHEDULE}", re.VERBOSE
)
# "Seventh Schedule", "Concurrent List": evidence that "item" and "List 2" are the Constitution's.
_SCHEDULE_EVIDENCE_PATTERN = re.compile(
    rf"{_SCHEDULE_NAME} | (?i:concurrent \s++ list)", re.VERBOSE
)
# "List II, " in "List II, Entry 54", but not in "Entry 52 of List I, Entry 54"
_PRECEDING_LIST_PATTERN = re.compile(rf"{_LIST} [\s,:–-]*+ $", re.VERBOSE)
# The end of "List II" or "Union List". Few judgments have one, and this literal prefix scans
# several times faster than `_ENTRIES_PATTERN`.
_LIST_HINT_PATTERN = re.compile(
    r"ist (?: [\s–-]{0,3} [I123]{1,3} \b | (?<= (?:on|te|nt|.\s) \s [Ll]ist ) )", re.VERBOSE
)
_MAX_LIST_CHARACTERS = 50


def find_entry_lists(text: str) -> list[ProvisionList]:
    """Return the entries in text order, with names such as "List II Entry 54".

    An entry without a list counts only if `text` has that number in exactly one list, because
    tariffs and registers also have entries.
    """
    if "LIST" not in text and not _LIST_HINT_PATTERN.search(text):
        return []
    occurrences: list[tuple[int, int, str | None, list[str]]] = []
    numerals_by_number: dict[str, set[str]] = defaultdict(set)
    for match in _ENTRIES_PATTERN.finditer(text):
        start, end = match.span()
        min_start = max(start - _MAX_LIST_CHARACTERS, occurrences[-1][1] if occurrences else 0)
        if list_match := _FOLLOWING_LIST_PATTERN.match(text, end):
            end = list_match.end()
        elif list_match := _PRECEDING_LIST_PATTERN.search(text, min_start, start):
            start = list_match.start()
        list_name = list_match and (list_match["numeral"] or list_match["list_name"])
        needs_evidence = match["item"] or (list_name or "").isdigit()
        if needs_evidence and not (list_name and _has_schedule_evidence(text, start, end)):
            continue
        numeral = list_name and _NUMERAL_BY_LIST_NAME[list_name.lower()]
        numbers = _parse_numbers(match["numbers"])
        occurrences.append((start, end, numeral, numbers))
        for number in numbers if numeral else ():
            numerals_by_number[number].add(str(numeral))
    entry_lists = []
    for start, end, numeral, numbers in occurrences:
        items = [
            (f"List {numeral or min(numerals_by_number[number])} Entry {number}", start, end)
            for number in numbers
            if numeral or len(numerals_by_number[number]) == 1
        ]
        if items:
            entry_lists.append(ProvisionList(start, end, "Entry", items))
    return entry_lists


def _has_schedule_evidence(text: str, start: int, end: int) -> bool:
    min_start, max_end = max(start - _MAX_LIST_CHARACTERS, 0), end + _MAX_LIST_CHARACTERS
    return bool(_SCHEDULE_EVIDENCE_PATTERN.search(text, min_start, max_end))


def _parse_numbers(number_list: str) -> list[str]:
    numbers: list[str] = []
    for match in _NUMBER_PATTERN.finditer(number_list):
        number = match["number"].replace("-", "")
        if match["range"]:
            numbers += expand_range(numbers[-1], number)
        numbers.append(number)
    return numbers
