"""Cluster the mentions of each person and organisation, starting from the cause title."""

from collections import defaultdict
from dataclasses import dataclass, field

from peshkar.annotations import Entity, Label
from peshkar.annotations.record import Capacity, Case, Person
from peshkar.record.judgment import Judgment
from peshkar.record.people.names import ParsedName, is_short_form, parse_name
from peshkar.record.people.staff import is_court_staff
from peshkar.record.precedents.names import CaseMention, overlaps_case_mention

_CAPACITY_BY_LABEL = {
    Label.PETITIONER: Capacity.PETITIONER,
    Label.RESPONDENT: Capacity.RESPONDENT,
    Label.JUDGE: Capacity.JUDGE,
    Label.LAWYER: Capacity.LAWYER,
    Label.WITNESS: Capacity.WITNESS,
    Label.OTHER_PERSON: Capacity.UNKNOWN,
    Label.ORG: Capacity.UNKNOWN,
}
# A short form is not resolved if more clusters than this contain its last word.
_MAX_CANDIDATE_COUNT = 30


@dataclass(slots=True, eq=False)
class _PersonCluster:
    name: ParsedName
    capacity: Capacity
    is_organisation: bool
    aliases: dict[str, None] = field(default_factory=dict)
    forms: set[tuple[str, ...]] = field(default_factory=set)
    mention_end_by_start: dict[int, int] = field(default_factory=dict)

    def accepts_capacity(self, capacity: Capacity) -> bool:
        """A judge matches only a judge, and a witness never matches a lawyer."""
        if Capacity.JUDGE in (capacity, self.capacity):
            return capacity is self.capacity
        return {capacity, self.capacity} != {Capacity.WITNESS, Capacity.LAWYER}


def find_people(
    judgment: Judgment, case: Case, case_mentions: list[CaseMention]
) -> tuple[Person, ...]:
    """Return the people in order of first mention, excluding names within `case_mentions`."""
    index = _PersonIndex()
    for capacity, names in (
        (Capacity.PETITIONER, [(fact.value, fact.start, fact.end) for fact in case.petitioners]),
        (Capacity.RESPONDENT, [(fact.value, fact.start, fact.end) for fact in case.respondents]),
        (Capacity.JUDGE, [(fact.value, fact.start, fact.end) for fact in case.bench]),
        (Capacity.LAWYER, [(lawyer.name, lawyer.start, lawyer.end) for lawyer in case.counsel]),
    ):
        for raw_name, start, end in names:
            name = parse_name(raw_name)
            cluster = index.create_cluster(name, capacity, name.is_organisation)
            index.add_mention(cluster, name, start, end)
    used_starts = {start for cluster in index.clusters for start in cluster.mention_end_by_start}
    entities = [
        entity
        for entity in judgment.entities
        if entity.label in _CAPACITY_BY_LABEL
        and entity.start not in used_starts
        and not overlaps_case_mention(case_mentions, entity.start, entity.end)
    ]
    # Full names are added first, so that a short form is compared with all its candidates.
    for entity in sorted(entities, key=_score_name_completeness, reverse=True):
        index.add_entity(entity, _get_capacity(judgment, entity))
    people = (_make_person(judgment, cluster) for cluster in index.clusters)
    return tuple(sorted(people, key=lambda person: person.mentions[0].start))


def _get_capacity(judgment: Judgment, entity: Entity) -> Capacity:
    """The model can tag the court's staff as judges, and a stamp or an address as a party.

    The cause title's parties have their clusters already, so such a tag gives no capacity.
    """
    capacity = _CAPACITY_BY_LABEL[entity.label]
    if capacity is Capacity.JUDGE and is_court_staff(judgment.text, entity.start, entity.end):
        return Capacity.UNKNOWN
    is_party = capacity in (Capacity.PETITIONER, Capacity.RESPONDENT)
    return Capacity.UNKNOWN if is_party and entity.start < judgment.body_start else capacity


def _score_name_completeness(entity: Entity) -> tuple[int, int]:
    """Return the word count and the letter count of the entity's name."""
    forms = parse_name(entity.text).forms or ((),)
    return len(forms[0]), len("".join(forms[0]))


class _PersonIndex:
    """Clusters, indexed by each form of their names and by each word in those forms."""

    def __init__(self) -> None:
        self.clusters: list[_PersonCluster] = []
        self._clusters_by_form: dict[str, list[_PersonCluster]] = defaultdict(list)
        self._clusters_by_word: dict[str, dict[_PersonCluster, None]] = defaultdict(dict)

    def add_entity(self, entity: Entity, capacity: Capacity) -> None:
        name = parse_name(entity.text)
        if not name.forms:
            return
        is_organisation = name.is_organisation or entity.label is Label.ORG
        cluster = self._find_cluster(name, capacity, is_organisation) or self.create_cluster(
            name, capacity, is_organisation
        )
        if cluster.capacity is Capacity.UNKNOWN:
            cluster.capacity = capacity
        cluster.is_organisation |= is_organisation
        self.add_mention(cluster, name, entity.start, entity.end)

    def create_cluster(
        self, name: ParsedName, capacity: Capacity, is_organisation: bool
    ) -> _PersonCluster:
        self.clusters.append(cluster := _PersonCluster(name, capacity, is_organisation))
        self._index_forms(cluster, name)
        return cluster

    def add_mention(self, cluster: _PersonCluster, name: ParsedName, start: int, end: int) -> None:
        cluster.mention_end_by_start[start] = end
        cluster.aliases.update(dict.fromkeys(name.aliases))
        if name.aliases:
            self._index_forms(cluster, name)

    def _index_forms(self, cluster: _PersonCluster, name: ParsedName) -> None:
        for form in set(name.forms) - cluster.forms:
            cluster.forms.add(form)
            self._clusters_by_form["".join(form)].append(cluster)
            for word in form:
                self._clusters_by_word[word][cluster] = None

    def _find_cluster(
        self, name: ParsedName, capacity: Capacity, is_organisation: bool
    ) -> _PersonCluster | None:
        """Return a cluster with the same name, or else the only one of which it is a short form."""
        form = name.forms[0]
        exact_matches = [
            cluster
            for cluster in self._clusters_by_form.get("".join(form), [])[-_MAX_CANDIDATE_COUNT:]
            if cluster.accepts_capacity(capacity)
        ]
        if len(exact_matches) > 1:
            exact_matches = [cluster for cluster in exact_matches if cluster.capacity is capacity]
        if exact_matches or is_organisation:
            return exact_matches[0] if exact_matches else None
        candidates = self._clusters_by_word.get(form[-1], {})
        if len(candidates) > _MAX_CANDIDATE_COUNT:
            return None
        matches = [
            cluster
            for cluster in candidates
            if not cluster.is_organisation
            and cluster.accepts_capacity(capacity)
            and any(is_short_form(form, full_form) for full_form in cluster.forms)
        ]
        return matches[0] if len(matches) == 1 else None


def _make_person(judgment: Judgment, cluster: _PersonCluster) -> Person:
    mentions = tuple(
        judgment.make_mention(*span) for span in sorted(cluster.mention_end_by_start.items())
    )
    return Person(
        cluster.name.text,
        cluster.capacity,
        cluster.is_organisation,
        tuple(cluster.aliases),
        mentions,
    )
