"""Infer the statute of a provision from the rest of the judgment, if none is named next to it."""

from bisect import bisect_left
from collections import Counter, defaultdict

from peshkar.annotations.record import Link
from peshkar.record.judgment import Judgment
from peshkar.record.provisions.counterparts import get_base_provision
from peshkar.record.provisions.linking import ProvisionLink, can_contain_unit
from peshkar.record.statutes.catalogue import CONSTITUTION, CPC, CRPC, IPC
from peshkar.record.statutes.resolution import ResolvedStatutes, is_amending_act
from peshkar.record.statutes.titles import get_statute_kind

_GENERAL_CODES = (IPC, CRPC, CPC)
# Provisions that lawyers cite without a statute, because each is well known in only one.
_DEFAULT_STATUTES = {
    f"{unit} {number}": statute
    for statute, unit, numbers in (
        (CONSTITUTION, "Article", "14 16 19 21 32 136 141 142 226 227 300A 309 311"),
        (IPC, "Section", "120B 149 299 300 302 304 304A 304B 307 323 324 325 326 376 420 498A 506"),
        (CRPC, "Section", "154 156 161 164 173 313 319 438 439 482"),
    )
    for number in numbers.split()
}
# The distance within which another provision or a title counts as context.
_CONTEXT_CHARACTERS = 2500
_PARAGRAPH_CHARACTERS = 700
_NEARBY_TITLE_CHARACTERS = 150
_LOOKAHEAD_CHARACTERS = 60
# The fraction of the mentions and links that makes a statute the judgment's primary statute.
_MIN_PRIMARY_FRACTION = 0.75

# (offset, statute) pairs, sorted by offset.
type _Occurrences = list[tuple[int, str]]


class StatuteInference:
    """Infers the statutes of unlinked provisions from the linked provisions and the titles.

    A number alone is weak evidence if the judgment cites several statutes, because every Act has
    a Section 11. In that case the statute must also be the most recently named one.
    """

    def __init__(
        self, judgment: Judgment, links: list[ProvisionLink], statutes: ResolvedStatutes
    ) -> None:
        self._judgment, self._forum_statute = judgment, statutes.forum_statute
        references = statutes.references
        self._occurrences_by_base: dict[str, _Occurrences] = defaultdict(list)
        self._occurrences_by_unit: dict[str, _Occurrences] = defaultdict(list)
        self._statutes_by_provision: dict[str, set[str]] = defaultdict(set)
        # Base provisions that are cited from another instrument or another edition.
        self._external_bases: set[str] = set()
        for link in links:
            provisions = link.provisions
            bases = [get_base_provision(name) for name, _, _ in provisions.items]
            if link.statute:
                self._occurrences_by_unit[provisions.unit].append((provisions.start, link.statute))
                for (name, _, _), base in zip(provisions.items, bases, strict=True):
                    self._statutes_by_provision[name].add(link.statute)
                    self._occurrences_by_base[base].append((provisions.start, link.statute))
            elif link.is_other_instrument or link.is_other_edition:
                self._external_bases.update(bases)
        # "The 1986 Act" counts as a distinct statute even if it is unresolved.
        self._titles = [
            (reference.title.start, reference.statute or reference.title.name)
            for reference in references
            if reference.statute or reference.title.year
        ]
        self._linked_title_starts = {link.title_start for link in links}
        self._mention_counts = Counter(
            reference.statute for reference in references if reference.statute
        )
        self._primary_by_unit = {
            unit: self._find_primary_statute(unit) for unit in ("Section", "Rule", "Regulation")
        }
        self._other_article_statutes = {
            name for _, name in self._occurrences_by_unit["Article"] if name != CONSTITUTION
        }
        self._has_only_colonial_lists = CONSTITUTION not in self._mention_counts and any(
            name.startswith("Government of India Act") for name in self._mention_counts
        )
        self._has_limitation_articles = any(
            "Limitation" in name for name in self._other_article_statutes
        )

    def infer_statute(self, link: ProvisionLink, provision: str) -> str | None:
        """Return the statute of `provision`, which is an item of `link`, or None.

        In priority order, use its explicit link, another mention of the same number, a statute in
        the same sentence, the default statute for that number, the neighbouring provisions, and the
        forum.
        """
        base, unit = get_base_provision(provision), link.provisions.unit
        if link.statute:
            # "Section 313 of the Code" is the CrPC, even if the IPC is the only code named.
            is_inferred_ipc = link.link_type is Link.INFERRED and link.statute == IPC
            return CRPC if is_inferred_ipc and _DEFAULT_STATUTES.get(base) == CRPC else link.statute
        if link.is_other_edition or (link.is_other_instrument and unit != "Section"):
            return None
        if (statute := self._infer_from_same_number(link, provision)) or link.is_other_instrument:
            return statute
        if unit == "Entry":
            # The Government of India Act, 1935 has three lists with the same names.
            return None if self._has_only_colonial_lists else CONSTITUTION
        if unit != "Section" and base in self._external_bases:
            return None
        return (
            self._infer_from_sentence(link, base)
            or self._get_default_statute(link, base)
            or self._infer_from_neighbours(link, base)
            or self._infer_from_forum(link)
        )

    def _infer_from_forum(self, link: ProvisionLink) -> str | None:
        """Return the Act of a one-statute tribunal, unless another was named shortly before."""
        statute = self._forum_statute
        is_plausible = (
            statute
            and (link.provisions.unit, get_statute_kind(statute)) == ("Section", "act")
            and link.accepts_statute(statute)
            and self._find_previous_statute(link) in (None, statute)
        )
        return statute if is_plausible else None

    def _find_primary_statute(self, unit: str) -> str | None:
        """Return the statute with most of the mentions and links, ignoring amending Acts."""
        totals = self._mention_counts + Counter(name for _, name in self._occurrences_by_unit[unit])
        counts = {
            name: count
            for name, count in totals.items()
            if can_contain_unit(name, unit) and not is_amending_act(name)
        }
        statute = max(counts, key=counts.__getitem__, default=None)
        min_count = _MIN_PRIMARY_FRACTION * sum(counts.values())
        return statute if statute and counts[statute] >= min_count else None

    def _infer_from_same_number(self, link: ProvisionLink, provision: str) -> str | None:
        offset, unit, base = (
            link.provisions.start,
            link.provisions.unit,
            get_base_provision(provision),
        )
        occurrences = _find_adjacent_occurrences(self._occurrences_by_base[base], link)
        if not occurrences:
            return None
        start, statute = min(occurrences, key=lambda occurrence: abs(occurrence[0] - offset))
        is_unique = (
            self._statutes_by_provision[provision] == {statute} and base not in self._external_bases
        )
        if is_unique or _has_three_digits(base) or statute == CONSTITUTION:
            return statute
        previous_statute = self._find_previous_statute(link)
        is_plausible = base not in self._external_bases and (
            statute in _GENERAL_CODES
            or statute == self._primary_by_unit.get(unit)
            or abs(start - offset) < _CONTEXT_CHARACTERS
        )
        return (
            statute
            if previous_statute == statute or (not previous_statute and is_plausible)
            else None
        )

    def _infer_from_sentence(self, link: ProvisionLink, base: str) -> str | None:
        """Return the sentence's only unlinked statute before, or shortly after, the provisions."""
        index = self._judgment.get_sentence_index(link.provisions.start)
        if index < 0:
            return None
        sentence = self._judgment.sentences[index]
        end = min(sentence.end, link.provisions.end + _LOOKAHEAD_CHARACTERS)
        min_start = sentence.start
        # A number that is linked elsewhere in the judgment changes its statute only near a title.
        if self._occurrences_by_base[base]:
            min_start = max(min_start, link.provisions.start - _NEARBY_TITLE_CHARACTERS)
        names = {
            name
            for start, name in self._find_candidate_titles(min_start, end, link)
            if start not in self._linked_title_starts
        }
        return next(
            (name for name in names if len(names) == 1 and name in self._mention_counts), None
        )

    def _get_default_statute(self, link: ProvisionLink, base: str) -> str | None:
        statute = _DEFAULT_STATUTES.get(base)
        if statute == CONSTITUTION and not self._has_limitation_articles:
            return statute
        return (
            statute
            if statute and statute in self._mention_counts and link.accepts_statute(statute)
            else None
        )

    def _infer_from_neighbours(self, link: ProvisionLink, base: str) -> str | None:
        unit, neighbour = link.provisions.unit, self._find_neighbouring_statute(link)
        if unit == "Order":
            return neighbour or CPC
        if unit == "Article":
            is_constitutional = (
                _has_three_digits(base)
                and CONSTITUTION in self._mention_counts
                and not self._other_article_statutes
            )
            return CONSTITUTION if is_constitutional else neighbour
        if _DEFAULT_STATUTES.get(base, neighbour) != neighbour and neighbour in _GENERAL_CODES:
            return None
        primary = self._primary_by_unit[unit]
        statute = neighbour or (primary if primary and link.accepts_statute(primary) else None)
        if statute in _GENERAL_CODES:
            # The codes are cited together with every other Act, and "the Code" is rarely the IPC.
            if link.statute_kind:
                return None if statute == IPC and CRPC in self._mention_counts else statute
            return (
                statute
                if statute == primary and statute != CPC and _has_three_digits(base)
                else None
            )
        if statute == primary:
            return statute if self._find_previous_statute(link) in (None, primary) else None
        return (
            statute if self._find_previous_statute(link, _PARAGRAPH_CHARACTERS) == statute else None
        )

    def _find_neighbouring_statute(self, link: ProvisionLink) -> str | None:
        """Return the common statute of the previous and next provisions, if either is nearby."""
        offset, unit = link.provisions.start, link.provisions.unit
        occurrences = _find_adjacent_occurrences(self._occurrences_by_unit[unit], link)
        is_nearby = any(abs(start - offset) < _CONTEXT_CHARACTERS for start, _ in occurrences)
        return occurrences[0][1] if is_nearby and occurrences[0][1] == occurrences[-1][1] else None

    def _find_previous_statute(
        self, link: ProvisionLink, max_distance: int = _CONTEXT_CHARACTERS
    ) -> str | None:
        """Return the statute last named before `link`, ignoring the general codes."""
        titles = self._find_candidate_titles(
            link.provisions.start - max_distance, link.provisions.start, link
        )
        return next((name for _, name in reversed(titles) if name not in _GENERAL_CODES), None)

    def _find_candidate_titles(self, start: int, end: int, link: ProvisionLink) -> _Occurrences:
        """Return those of the last 8 titles in [start, end) that can be the statute of `link`."""
        end_index = bisect_left(self._titles, (end, ""))
        return [
            (offset, name)
            for offset, name in self._titles[max(end_index - 8, 0) : end_index]
            if offset >= start
            and can_contain_unit(name, link.provisions.unit)
            and link.accepts_statute(name)
            and not is_amending_act(name)
        ]


def _has_three_digits(base: str) -> bool:
    """Such a number is strong evidence: few Acts, treaties or companies have 100 provisions."""
    return sum(map(str.isdigit, base)) > 2


def _find_adjacent_occurrences(occurrences: _Occurrences, link: ProvisionLink) -> _Occurrences:
    """Return the occurrences just before and just after `link`, if it accepts their statutes."""
    index = bisect_left(occurrences, (link.provisions.start, ""))
    return [
        (offset, statute)
        for offset, statute in occurrences[max(index - 1, 0) : index + 1]
        if link.accepts_statute(statute)
    ]
