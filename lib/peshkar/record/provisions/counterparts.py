"""Map provisions between the old criminal codes and the codes of 2023.

A row of a file in data/counterparts/ pairs two provisions, and also their `same_parts`, which have
the same labels in both: "145,164,1-10" pairs 145 with 164, 145(1) with 164(1), and so on. A
provision that was repealed, or is new in 2023, has a row in which the other column is empty.
docs/authorities.md lists the sources.
"""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files

from peshkar.annotations.record import Counterpart
from peshkar.record.provisions.clauses import list_labels
from peshkar.record.statutes.catalogue import BNS, BNSS, BSA, CRPC, IPC

# The old statute and the new one.
STATUTES_BY_FILE_NAME = {
    "penal_code.csv": (IPC, BNS),
    "criminal_procedure.csv": (CRPC, BNSS),
    "evidence.csv": ("Indian Evidence Act, 1872", BSA),
}
# Provisions of the Penal Code that are looked up under another number, or not at all (None).
_PENAL_CODE_ALIASES = {
    # Inserted sections, typed as if they were clauses.
    "Section 120(b)": "Section 120B",
    "Section 304(a)": "Section 304A",
    "Section 304(b)": "Section 304B",
    "Section 498(a)": "Section 498A",
    # Courts still cite the clauses as they were before 2013. Then, (c) to (e) had other letters,
    # (f) was the rape of a child and (g) was gang rape, which are other sections of the new code.
    **{f"Section 376(2)({label})": "Section 376(2)" for label in "cde"},
    **{f"Section 376(2)({label})": None for label in "fg"},
    # Sub-section (3) replaced this clause in 2018.
    "Section 376(2)(i)": "Section 376(3)",
}
# "(A)" in "41(A)"
_BRACKETED_SUFFIX_PATTERN = re.compile(r"(?<=\d)\(([A-H])\)")
# "(N)" in "376(2)(N)"
_UPPERCASE_CLAUSE_PATTERN = re.compile(r"(?<=\))\([A-Z]+\)")

# A provision, and its counterpart in the other statute if it has one.
type _Pair = tuple[str, Counterpart | None]


def get_base_provision(provision: str) -> str:
    """Strip sub-sections and parts: return "Section 304" for "Section 304 Part II"."""
    return provision.partition("(")[0].partition(" Part")[0]


def read_table(file_name: str) -> Iterator[tuple[str, str]]:
    """Yield the old and the new number of each pair, with `same_parts` expanded."""
    content = files("peshkar.record").joinpath("data/counterparts", file_name).read_text("utf-8")
    for row in csv.DictReader(content.splitlines()):
        old, new = row["old_section"], row["new_section"]
        yield old, new
        first, _, last = row["same_parts"].partition("-")
        for label in list_labels(first, last):
            yield f"{old}({label})", f"{new}({label})"


@cache
def _load_pairs() -> dict[tuple[str, str], list[_Pair]]:
    """Return the pairs in both directions, by statute and base provision."""
    pairs_by_section: dict[tuple[str, str], list[_Pair]] = defaultdict(list)
    for file_name, statutes in STATUTES_BY_FILE_NAME.items():
        for numbers in read_table(file_name):
            old, new = (
                Counterpart(f"Section {number}", statute) if number else None
                for number, statute in zip(numbers, statutes, strict=True)
            )
            for source, target in ((old, new), (new, old)):
                if source:
                    pairs_by_section[source.statute, get_base_provision(source.provision)].append(
                        (source.provision, target)
                    )
    return dict(pairs_by_section)


@lru_cache(maxsize=4096)
def find_counterparts(provision: str, statute: str | None) -> tuple[Counterpart, ...]:
    """Return the counterparts of `provision` and of its parts.

    A clause that is not listed has those of its sub-section, unless another clause of that
    sub-section is listed. A sub-section that is not listed has none, because the counterpart of
    its section may be another offence.
    """
    provision = _UPPERCASE_CLAUSE_PATTERN.sub(lambda match: match[0].lower(), provision)
    if statute == IPC and provision in _PENAL_CODE_ALIASES:
        alias = _PENAL_CODE_ALIASES[provision]
        return find_counterparts(alias, statute) if alias else ()
    # "41(A)" is Section 41A, if the code has one.
    inserted = _BRACKETED_SUFFIX_PATTERN.sub(r"\1", provision)
    if (statute, get_base_provision(inserted)) in _load_pairs():
        provision = inserted
    section = get_base_provision(provision)
    pairs = _load_pairs().get((statute or "", section), [])
    if _is_listed(pairs, provision):
        return _select_targets(pairs, provision)
    while (provision := provision.rpartition("(")[0]) not in ("", section):
        if any(_is_part(source, provision) for source, _ in pairs):
            return ()
        if _is_listed(pairs, provision):
            return find_counterparts(provision, statute)
    return ()


def _is_listed(pairs: list[_Pair], provision: str) -> bool:
    return any(source == provision or _is_part(source, provision) for source, _ in pairs)


def _select_targets(pairs: list[_Pair], provision: str) -> tuple[Counterpart, ...]:
    """Return the targets of `provision`, and those of its parts that are in other sections."""
    targets = [target for source, target in pairs if target and source == provision]
    sections = {get_base_provision(target.provision) for target in targets}
    targets += [
        target
        for source, target in pairs
        if target
        and _is_part(source, provision)
        and get_base_provision(target.provision) not in sections
    ]
    return tuple(
        target
        for target in dict.fromkeys(targets)
        if not any(_is_part(target.provision, other.provision) for other in targets)
    )


def _is_part(provision: str, whole: str) -> bool:
    return provision.startswith((whole + "(", whole + " Part"))
