"""Merge the judges of the coram, the signatures and a database's heading into one bench."""

import re
from dataclasses import replace
from difflib import SequenceMatcher

from peshkar.annotations.record import Fact
from peshkar.record.case.coram import find_coram
from peshkar.record.case.header import Header
from peshkar.record.case.judge_names import JUDGE_ABBREVIATION_PATTERN, split_names
from peshkar.record.case.signatures import find_signatures
from peshkar.record.people.names import deduplicate_names, drop_redundant_surnames, parse_name
from peshkar.text.spans import OffsetRange

# "Justice ", "Shri ", "Bench: "
_NAME_PREFIX_PATTERN = re.compile(
    r"(?:\b(?:justice|mrs?|ms|dr|shri|shree|sri|smt|and)\b\.?|:)\s*$", re.IGNORECASE
)
# ")\nMember"
_BRACKET_SUFFIX_PATTERN = re.compile(
    r"\s*+[)\]][^a-z]{0,200}?(?:judge|member|president)", re.IGNORECASE
)
_MAX_BENCH_SIZE, _MAX_CANDIDATE_COUNT = 13, 60
_MIN_SPELLING_SIMILARITY = 0.85


def find_bench(header: Header, party_spans: list[OffsetRange]) -> tuple[Fact, ...]:
    """Return the distinct judges, those of the coram first.

    `party_spans` are the parties' names, which can have judicial titles too.
    """
    text, database = header.text, header.database
    spans = find_coram(header, party_spans)
    spans += find_signatures(header, has_coram=bool(spans))
    database_spans = [
        span
        for field in filter(None, (database.bench, database.author))
        for span in split_names(text, *field)
    ]
    spans = [span for span in spans if _is_complete_name(header, *span)] or spans
    bench = _list_judges(text, spans)
    # A database's list has errors, so it is used only if it is the longer one.
    if len(_list_judges(text, database_spans)) > len(bench):
        bench = _list_judges(text, spans + database_spans)
    return tuple(map(_put_surname_last, bench[:_MAX_BENCH_SIZE]))


def _is_complete_name(header: Header, start: int, end: int) -> bool:
    """One word needs a title, since it can be a typist's name or the initials in a page header."""
    name = header.text[start:end]
    if not name.replace("-", "").isalpha():
        return True
    if _NAME_PREFIX_PATTERN.search(header.get_text_before(start, 12)):
        return True
    if _BRACKET_SUFFIX_PATTERN.match(header.text, end):
        return True
    is_initials = name.isupper() and sum(map(name.count, "AEIOUY")) < 2 and len(name) < 6
    return not is_initials and bool(JUDGE_ABBREVIATION_PATTERN.match(header.text, end))


def _list_judges(text: str, spans: list[OffsetRange]) -> list[Fact]:
    judges: list[Fact] = []
    for fact in drop_redundant_surnames(deduplicate_names(text, spans[:_MAX_CANDIDATE_COUNT])):
        if not any(_is_same_judge(fact.value, judge.value) for judge in judges):
            judges.append(fact)
    return judges


def _is_same_judge(first_name: str, second_name: str) -> bool:
    """Return whether one name is an abbreviation or a misspelling of the other."""
    forms = sorted((parse_name(name).forms[0] for name in (first_name, second_name)), key=len)
    shorter_initials, longer_initials = ({word[0] for word in form} for form in forms)
    first_words, second_words = ({word for word in form if len(word) > 2} for form in forms)
    has_same_words = first_words <= second_words or second_words <= first_words
    if has_same_words and shorter_initials <= longer_initials:
        return True
    similarity = SequenceMatcher(None, "".join(forms[0]), "".join(forms[1])).ratio()
    return forms[0][0][0] == forms[1][0][0] and similarity >= _MIN_SPELLING_SIMILARITY


def _put_surname_last(fact: Fact) -> Fact:
    surname, _, forenames = fact.value.partition(",")
    return replace(fact, value=f"{forenames} {surname}".strip())
