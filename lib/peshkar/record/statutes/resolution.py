"""Resolve each statute title in a judgment to the full name of a statute."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from peshkar.annotations import Label
from peshkar.annotations.record import Case, Link, Statute
from peshkar.annotations.request import StatuteTable
from peshkar.legal.years import YEAR
from peshkar.record.judgment import Judgment
from peshkar.record.statutes.catalogue import (
    CRPC,
    load_builtin_statutes,
    make_title_key,
    split_year,
    tokenise_title,
)
from peshkar.record.statutes.editions import correct_year
from peshkar.record.statutes.forums import get_forum_title
from peshkar.record.statutes.titles import StatuteTitle, find_titles, get_statute_kind
from peshkar.text.whitespace import normalise_whitespace

# The key of a title that can refer to any statute: "act", or "oldcode" for "the old Code".
_GENERIC_KEY_PATTERN = re.compile(
    r"""
    (?: old | new | principal | amending | amended | amendment | repealed | earlier | impugned
      | central | state | parent | special | main | present | original )?
    (?: act | code | rule | regulation | ordinance | adhiniyam )
    """,
    re.VERBOSE,
)
# For this many years after an Act is replaced, courts still decide cases under the old one.
_TRANSITION_YEARS = defaultdict(lambda: 15, {CRPC: 6})
# A judgment names a few dozen statutes. This limit keeps matching by words linear on any text.
_MAX_COMPARED_STATUTES = 200
# The year up to which the built-in table is current.
_DEFAULT_JUDGMENT_YEAR = 2025


@dataclass(slots=True)
class StatuteReference:
    """A title and its statute. `statute` is None if unresolved, as for an undefined "the Act"."""

    title: StatuteTitle
    statute: str | None
    link: Link = Link.STATED


@dataclass(frozen=True, slots=True)
class ResolvedStatutes:
    """`references` are in text order. `forum_statute` is that of a one-statute tribunal."""

    references: list[StatuteReference]
    forum_statute: str | None


def resolve_statutes(
    judgment: Judgment, case: Case, user_table: StatuteTable | None
) -> ResolvedStatutes:
    """Resolve each title in `judgment`.

    `user_table` takes precedence over the built-in table. The date of `case` selects among
    editions, such as the Codes of 1898 and 1973.
    """
    tables = [user_table, load_builtin_statutes()] if user_table else [load_builtin_statutes()]
    titles = find_titles(judgment, tables)
    for title in titles:
        if title.year:
            title.year = correct_year(title.year, _get_listed_names(tables, title.key))
    resolver = _StatuteResolver(
        titles,
        tables,
        int(case.date.value[:4]) if case.date else _estimate_year(judgment),
        get_forum_title(case.court.value) if case.court else None,
    )
    references = [
        resolver.resolve_title(title, is_quoted=judgment.is_in_precedent_sentence(title.start))
        for title in titles
    ]
    return ResolvedStatutes(references, resolver.forum_statute)


def is_amending_act(statute: str) -> bool:
    """Return whether `statute` only amends others. "The Act" rarely refers to such a statute."""
    # The Finance Act, 1994 is the law of service tax.
    return (statute.startswith("Finance") and "1994" not in statute) or "Amend" in statute


def _get_listed_names(tables: list[StatuteTable], key: str) -> tuple[str, ...]:
    return next((table[key] for table in tables if key in table), ())


def _estimate_year(judgment: Judgment) -> int:
    """Return the latest year in the DATE entities, a lower bound for an undated judgment."""
    years = re.findall(YEAR, " ".join(date.text for date in judgment.get_entities(Label.DATE)))
    return max(map(int, years), default=_DEFAULT_JUDGMENT_YEAR)


def list_statutes(
    judgment: Judgment, references: Iterable[StatuteReference]
) -> tuple[Statute, ...]:
    """Group the resolved `references` by statute, in order of first mention."""
    titles_by_statute: dict[str, list[StatuteTitle]] = defaultdict(list)
    for reference in references:
        if reference.statute:
            titles_by_statute[reference.statute].append(reference.title)
    return tuple(
        Statute(
            name,
            _collect_aliases(judgment, name, titles),
            tuple(judgment.make_mention(title.start, title.end) for title in titles),
        )
        for name, titles in titles_by_statute.items()
    )


def _collect_aliases(judgment: Judgment, name: str, titles: list[StatuteTitle]) -> tuple[str, ...]:
    aliases_by_key: dict[str, str] = {}
    for title in titles:
        if title.key != make_title_key(split_year(name)[0]):
            alias = normalise_whitespace(judgment.text[title.start : title.end])
            aliases_by_key.setdefault(make_title_key(alias), alias)
        if title.short_name:
            aliases_by_key.setdefault(make_title_key(title.short_name), title.short_name)
    return tuple(aliases_by_key.values())


class _StatuteResolver:
    """Resolves titles. Pass them in text order, because a judgment can redefine a short name."""

    def __init__(
        self,
        titles: list[StatuteTitle],
        tables: list[StatuteTable],
        judgment_year: int,
        forum_title: str | None,
    ) -> None:
        self._tables, self._judgment_year = tables, judgment_year
        # By title key and year, the statutes that the judgment names with a year.
        self._editions_by_key: dict[str, dict[int, str]] = defaultdict(dict)
        self._spelling_by_key: dict[str, str] = {}
        # By statute, the year in the first title that can refer to it.
        self._first_mention_years: dict[str, int | None] = {}
        # By (title key, year) or (kind, year), the resolved statute, or "" if it is ambiguous.
        self._cache: dict[tuple[str, int | None], str] = {}
        # By kind, the statutes resolved so far, the most recent last.
        self._history_by_kind: dict[str, dict[str, None]] = defaultdict(dict)
        # The meaning of an undefined "the Act": None until it is decided, "" if it is ambiguous.
        self._implicit_act: str | None = None
        specific_titles = [
            title for title in titles if not _GENERIC_KEY_PATTERN.fullmatch(title.key)
        ]
        for title in specific_titles:
            if self._spelling_by_key.setdefault(title.key, title.name).isupper():
                self._spelling_by_key[title.key] = title.name
            elif self._spelling_by_key[title.key].islower():
                self._spelling_by_key[title.key] = title.name.title()
        for title in specific_titles:
            for name in _get_listed_names(self._tables, title.key):
                self._first_mention_years.setdefault(name, title.year)
            if title.year:
                self._editions_by_key[title.key].setdefault(
                    title.year, self._resolve_dated_title(title, title.year)
                )
        self._mention_counts = dict(
            Counter(map(self._resolve_edition, specific_titles)).most_common(_MAX_COMPARED_STATUTES)
        )
        # A headnote can use a short name before its definition, so preload each first definition.
        self._definitions: dict[tuple[str, int | None], str] = {}
        for title in reversed(specific_titles):
            self._add_definition(title, self._resolve_full_name(title))
        self.forum_statute = forum_title and self._resolve_forum_statute(forum_title)

    def _resolve_forum_statute(self, forum_title: str) -> str:
        # The Income Tax Appellate Tribunal also hears appeals under the Wealth-tax Act.
        names = (forum_title, "Wealth-tax Act") if forum_title == "Income-tax Act" else forum_title
        statute = next((name for name in self._mention_counts if name.startswith(names)), None)
        return statute or self._resolve_edition(StatuteTitle(0, 0, forum_title))

    def resolve_title(self, title: StatuteTitle, *, is_quoted: bool) -> StatuteReference:
        """Resolve `title`. If `is_quoted`, "the Act" may be the Act of the quoted precedent."""
        is_generic, kind = _GENERIC_KEY_PATTERN.fullmatch(title.key), get_statute_kind(title.name)
        defined_statute = self._definitions.get((title.key, title.year))
        if defined_statute and (is_generic or not title.short_name):
            reference = StatuteReference(title, defined_statute)
        elif not is_generic:
            reference = StatuteReference(title, self._resolve_full_name(title))
        elif title.is_anaphoric and self._history_by_kind[kind] and not title.year:
            reference = StatuteReference(
                title, next(reversed(self._history_by_kind[kind])), Link.INFERRED
            )
        elif self.forum_statute and (title.key, title.year) == (
            get_statute_kind(self.forum_statute),
            None,
        ):
            reference = StatuteReference(title, self.forum_statute, Link.INFERRED)
        else:
            statute = self._find_unique_statute(title) or (
                None if is_quoted else self._resolve_implicit_reference(title)
            )
            reference = StatuteReference(title, statute, Link.INFERRED)
        if statute := reference.statute:
            self._add_definition(title, statute)
            history = self._history_by_kind[get_statute_kind(statute)]
            history[statute] = history.pop(statute, None)
        return reference

    def _resolve_implicit_reference(self, title: StatuteTitle) -> str | None:
        """Resolve "the Act" to the only Act named before its first use, for the whole judgment."""
        if title.year or title.key != "act":
            return None
        if self._implicit_act is None:
            previous_acts = [
                name for name in self._history_by_kind["act"] if not is_amending_act(name)
            ]
            ranked_acts = [
                name
                for name in self._mention_counts
                if get_statute_kind(name) == "act" and not is_amending_act(name)
            ]
            if previous_acts:
                is_primary = previous_acts[:1] == ranked_acts[:1] or split_year(previous_acts[0])[1]
                self._implicit_act = (
                    previous_acts[0] if len(previous_acts) == 1 and is_primary else ""
                )
        return self._implicit_act or None

    def _add_definition(self, title: StatuteTitle, statute: str) -> None:
        if title.short_name:
            name, year = split_year(title.short_name)
            if name[:4].isdigit():
                name, year = name[4:], int(name[:4])
            self._definitions[make_title_key(name), year] = statute

    def _resolve_dated_title(self, title: StatuteTitle, year: int) -> str:
        listed_names = _get_listed_names(self._tables, title.key)
        for name in listed_names:
            if split_year(name)[1] == year or get_statute_kind(name) == "constitution":
                return name
        # An edition that is not listed has the full title of a code or of an undated entry.
        if listed_names and (
            get_statute_kind(listed_names[0]) == "code"
            or (len(listed_names) == 1 and split_year(listed_names[0])[1] is None)
        ):
            return f"{split_year(listed_names[0])[0]}, {year}"
        return f"{self._spelling_by_key[title.key]}, {year}"

    def _resolve_edition(self, title: StatuteTitle) -> str:
        """Return the statute that `title` names, with a year if only one edition is possible."""
        dated_editions = self._editions_by_key.get(title.key, {})
        if title.year:
            return dated_editions[title.year]
        listed_names = _get_listed_names(self._tables, title.key)
        # A code has one well-known year. Any other year next to it is an error or a case's year.
        if len(listed_names) == 1 and get_statute_kind(listed_names[0]) != "act":
            return listed_names[0]
        explicit_editions = {name for name in listed_names if self._is_explicit(name, title.key)}
        editions = explicit_editions or set(dated_editions.values())
        # If "Cr.P.C." comes first, a later mention of the Code of 1898 does not change its meaning.
        if (current_edition := self._find_edition_in_force(listed_names)) and all(
            self._first_mention_years.get(name, 0) is None for name in editions
        ):
            return current_edition
        return editions.pop() if len(editions) == 1 else self._get_undated_name(title, listed_names)

    def _is_explicit(self, name: str, key: str) -> bool:
        """Return whether the judgment has `name` with its year, or in a longer form than `key`."""
        full_key = make_title_key(split_year(name)[0])
        if (
            name in self._editions_by_key.get(key, {}).values()
            or name in self._editions_by_key.get(full_key, {}).values()
        ):
            return True
        has_full_form = (
            full_key != key
            and full_key in self._spelling_by_key
            and full_key not in self._editions_by_key
        )
        return (
            has_full_form
            and self._find_edition_in_force(_get_listed_names(self._tables, full_key)) == name
        )

    def _find_edition_in_force(self, names: tuple[str, ...]) -> str | None:
        """Return the only one of `names` that applies in the judgment's year, or None."""
        editions = sorted((split_year(name)[1] or 0, name) for name in names)
        editions = [(year, name) for year, name in editions if year <= self._judgment_year]
        if not editions:
            return None
        year, latest_name = editions[-1]
        older_first_words = {tokenise_title(name)[:1] for _, name in editions[:-1]}
        replaces_older = (
            older_first_words == {tokenise_title(latest_name)[:1]}
            and self._judgment_year >= year + _TRANSITION_YEARS[latest_name]
        )
        return latest_name if replaces_older or not older_first_words else None

    def _get_undated_name(self, title: StatuteTitle, listed_names: tuple[str, ...]) -> str:
        has_one_title = len({make_title_key(split_year(name)[0]) for name in listed_names}) == 1
        return (
            split_year(listed_names[-1])[0] if has_one_title else self._spelling_by_key[title.key]
        )

    def _resolve_full_name(self, title: StatuteTitle) -> str:
        if (title.key, title.year) not in self._cache:
            name = self._resolve_edition(title)
            expansions = (
                []
                if _get_listed_names(self._tables, title.key)
                else self._find_expansions(title, name)
            )
            self._cache[title.key, title.year] = expansions[0] if len(expansions) == 1 else name
        return self._cache[title.key, title.year]

    def _find_expansions(self, title: StatuteTitle, name: str) -> list[str]:
        """Return the judgment's statutes that `title` abbreviates, as "Rent Act" or "MRTP Act"."""
        year, words = split_year(name)[1], tokenise_title(title.name)
        acronym = title.key.removesuffix("act").removesuffix("rule")
        kind = get_statute_kind(title.name) or "act"
        return [
            candidate
            for candidate in self._mention_counts
            if len(candidate_words := tokenise_title(split_year(candidate)[0])) > len(words)
            and kind == get_statute_kind(candidate)
            and year in (None, split_year(candidate)[1])
            and ("amendment" in candidate_words) == ("amendment" in words)
            and (set(words) <= set(candidate_words) or acronym in _make_acronyms(candidate))
        ]

    def _find_unique_statute(self, title: StatuteTitle) -> str | None:
        """Resolve "the Act" to the only Act named, or "the 1996 Act" to the only one of 1996."""
        kind = get_statute_kind(title.name)
        if not title.year and " " in title.name:
            return None
        if (kind, title.year) not in self._cache:
            candidates = {
                self._cache.get((make_title_key(undated_name), year), name)
                for name in self._mention_counts
                for undated_name, year in [split_year(name)]
                if get_statute_kind(name) == kind and title.year in (None, year)
            }
            if not title.year:
                candidates = {name for name in candidates if not is_amending_act(name)}
            self._cache[kind, title.year] = candidates.pop() if len(candidates) == 1 else ""
        return self._cache[kind, title.year] or None


@lru_cache(maxsize=_MAX_COMPARED_STATUTES)
def _make_acronyms(name: str) -> set[str]:
    """Return the initials of `name`, with and without its last word and its bracketed words."""
    acronyms = set()
    for title in (split_year(name)[0], re.sub(r"\(.*\)", "", split_year(name)[0])):
        initials = "".join(
            word[0]
            for word in tokenise_title(title)
            if word not in ("for", "from", "to", "in", "on")
        )
        acronyms |= {initials, initials[:-1]}
    return acronyms
