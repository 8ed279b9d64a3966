"""Give one identity to the spellings of a judge's name, within a court and a span of years."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from peshkar.legal.party_names import HONORIFIC_PREFIX_PATTERN

# No judge sits in one court for longer.
MAX_TENURE_YEARS = 25
# ", J.", " CJI", " (Judicial Member)"
_TITLE_SUFFIX_PATTERN = re.compile(r"\(.*|[,\s]+(?:C\.?J\.?I?|J\.?J?)\.?\s*$", re.IGNORECASE)
_CONSONANTS_PATTERN = re.compile("[^aeiouy]{2,4}")
# Differences between transliterations: "Mishra" and "Misra", "Kuldeep" and "Kuldip".
_TRANSLITERATIONS = (("ee", "i"), ("oo", "u"), ("w", "v"), (r"(?<=[bdgjkpst])h|(.)(?=\1)", ""))

type NameParts = tuple[str, ...]


class Sitting(NamedTuple):
    """A spelling in one year (0 if unknown), and the spellings that share a bench with it."""

    name: str
    year: int
    judgment_count: int
    colleagues: list[str]


class JudgeAssignment(NamedTuple):
    name: str
    year: int
    judge: str
    full_name: str


@dataclass(slots=True)
class _Judge:
    """`parts` is the most specific spelling."""

    parts: NameParts
    sittings: list[Sitting] = field(default_factory=list)
    spellings: set[NameParts] = field(default_factory=set)
    years: set[int] = field(default_factory=set)

    def accepts_sitting(self, sitting: Sitting) -> bool:
        parts, years = split_name(sitting.name), (self.years | {sitting.year}) - {0}
        colleagues = set(map(split_name, sitting.colleagues)) - {parts}
        return (
            max(years, default=0) - min(years, default=0) <= MAX_TENURE_YEARS
            and colleagues.isdisjoint(self.spellings)
            and all(are_same_judge(parts, spelling) for spelling in self.spellings)
        )


@cache
def split_name(name: str) -> NameParts:
    """Return normalised names and initials: "Dr. DY Chandrachud, J." gives d, y, chandrachud."""
    name = _TITLE_SUFFIX_PATTERN.sub("", HONORIFIC_PREFIX_PATTERN.sub("", name, count=1))
    parts: list[str] = []
    for word in re.findall(r"[^\W\d_]+", name):
        if word.isupper() and (len(word) == 2 or _CONSONANTS_PATTERN.fullmatch(word.lower())):
            parts += word.lower()
            continue
        word = word.lower()
        for pattern, replacement in _TRANSLITERATIONS:
            word = re.sub(pattern, replacement, word)
        parts.append(word)
    return tuple(parts) or (name,)


def are_same_judge(parts: NameParts, other: NameParts) -> bool:
    """Compare names of one surname, which may use initials or omit middle or given names."""
    shorter, longer = sorted((parts, other), key=len)
    if len(shorter) == 1 or "".join(parts) == "".join(other):
        return True
    # "A. Kumar" is not "A.K. Kumar", but "Abhay Oka" is "Abhay S. Oka".
    if len(shorter) == 2 < len(longer) and len(shorter[0]) > 1:
        return shorter[0] in (longer[0], longer[-2])
    return len(parts) == len(other) and all(
        one == two or (one[0] == two[0] and 1 in (len(one), len(two)))
        for one, two in zip(parts, other, strict=True)
    )


def identify_judges(court: str, sittings: Iterable[Sitting]) -> Iterator[JudgeAssignment]:
    """Assign each sitting to the only judge that fits it. An ambiguous spelling stays separate."""
    judges_by_surname: dict[str, list[_Judge]] = defaultdict(list)
    for sitting in sorted(sittings, key=_rank_specificity):
        parts = split_name(sitting.name)
        judges = judges_by_surname[parts[-1]]
        candidates = [judge for judge in judges if judge.accepts_sitting(sitting)]
        if len(candidates) > 1:
            candidates = [judge for judge in candidates if judge.parts == parts]
        if not candidates:
            judges.append(_Judge(parts))
        judge = (candidates or judges)[-1]
        judge.sittings.append(sitting)
        judge.spellings.add(parts)
        judge.years.add(sitting.year)
    identifier_counts: Counter[str] = Counter()
    for judge in (judge for judges in judges_by_surname.values() for judge in judges):
        full_name = _choose_full_name(judge)
        identifier = f"{full_name}, {court}" if court else full_name
        identifier_counts[identifier] += 1
        if identifier_counts[identifier] > 1:
            identifier += f" ({identifier_counts[identifier]})"
        for sitting in judge.sittings:
            yield JudgeAssignment(sitting.name, sitting.year, identifier, full_name)


def _rank_specificity(sitting: Sitting) -> tuple[int, int, int, str]:
    """Sort the fullest spellings first, so that each judge is defined before its short forms."""
    parts = split_name(sitting.name)
    return -len(parts), -sum(len(part) > 1 for part in parts), sitting.year, sitting.name


def _choose_full_name(judge: _Judge) -> str:
    fullest = (sitting for sitting in judge.sittings if split_name(sitting.name) == judge.parts)
    name = max(
        fullest, key=lambda sitting: (not sitting.name.isupper(), sitting.judgment_count)
    ).name
    return name.title() if name.isupper() else name
