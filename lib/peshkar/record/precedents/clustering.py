"""Cluster the names, citations and short forms of each cited case into one precedent."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache

from peshkar.annotations.record import Case, Precedent
from peshkar.legal.citations import Citation
from peshkar.legal.party_names import CASE_NAME_SEPARATOR
from peshkar.record.judgment import Judgment, get_stages
from peshkar.record.precedents.mentions import are_compatible_citations
from peshkar.record.precedents.names import CaseMention, get_significant_words

# A name with more candidate clusters than this, such as "State of Punjab (supra)", matches none.
_MAX_CANDIDATE_COUNT = 40
# The letters in which transliterations differ: "Puttaswamy", "Puttuswami", "Putaswamy".
# A plural ending also varies.
_VARIABLE_LETTER_PATTERN = re.compile(r"(?<=.)[aeiouyh]|(.)(?=\1)|s$")
_MIN_STEMMED_WORD_LENGTH = 6
_WORDS_BY_ABBREVIATION = {
    "uoi": "union india",
    "cit": "commissioner income tax",
    "cbi": "central bureau investigation",
    "commr": "commissioner",
    "corpn": "corporation",
    "assn": "association",
    "govt": "government",
    "bros": "brothers",
}

# The word stems of the first party and of the second.
type _PartyWords = tuple[frozenset[str], frozenset[str]]


@dataclass(slots=True, eq=False)
class _PrecedentCluster:
    mentions: list[CaseMention] = field(default_factory=list)
    name: str | None = None
    citation_by_series: dict[str, Citation] = field(default_factory=dict)

    def accepts_mention(self, mention: CaseMention) -> bool:
        """Incompatible citations are different decisions, even with the same parties."""
        return all(
            are_compatible_citations(citation, other)
            for citation in mention.citations
            for other in self.citation_by_series.values()
        )

    def add_mention(self, mention: CaseMention) -> None:
        self.mentions.append(mention)
        self.name = self.name or mention.name
        for citation in mention.citations:
            self.citation_by_series.setdefault(citation.series, citation)


def find_precedents(
    judgment: Judgment, case: Case, mentions: list[CaseMention]
) -> tuple[Precedent, ...]:
    """Return the cases that `mentions` refer to, in order of first mention."""
    index = _PrecedentIndex()
    case_party_words = tuple(
        _get_word_stems(parties[0].value)
        for parties in (case.petitioners, case.respondents)
        if parties
    )
    # Mentions with the most citations are added first, then full names, then short forms.
    for mention in sorted(
        mentions, key=lambda mention: (-len(mention.citations), not mention.name)
    ):
        # The judgment's own name without a citation is a running header.
        if (
            mention.citations
            or not mention.name
            or _get_party_words(mention.name) != case_party_words
        ):
            index.add_mention(mention)
    precedents = (_make_precedent(judgment, cluster) for cluster in index.clusters)
    return tuple(sorted(precedents, key=lambda precedent: precedent.mentions[0].start))


class _PrecedentIndex:
    """Clusters, indexed by citation key and by each word stem of their names."""

    def __init__(self) -> None:
        self.clusters: list[_PrecedentCluster] = []
        self._cluster_by_key: dict[str, _PrecedentCluster] = {}
        self._cluster_by_letters: dict[str, _PrecedentCluster] = {}
        self._clusters_by_word: dict[str, dict[_PrecedentCluster, _PartyWords]] = defaultdict(dict)

    def add_mention(self, mention: CaseMention) -> None:
        """Add `mention` to a matching or new cluster. A short form with no match is discarded."""
        key_matches = (self._cluster_by_key.get(citation.key) for citation in mention.citations)
        cluster = (
            next(filter(None, key_matches), None)
            or self._find_cluster_by_name(mention)
            or self._find_cluster_by_letters(mention)
        )
        if not cluster:
            if not (mention.citations or mention.name):
                return
            self.clusters.append(cluster := _PrecedentCluster())
        cluster.add_mention(mention)
        for citation in mention.citations:
            self._cluster_by_key.setdefault(citation.key, cluster)
        if mention.name:
            self._cluster_by_letters.setdefault(_join_words(mention.name), cluster)
        if name := mention.name or (not cluster.name and mention.short_name):
            first, second = _get_party_words(name)
            for word in first | second:
                self._clusters_by_word[word].setdefault(cluster, (first, second))

    def _find_cluster_by_letters(self, mention: CaseMention) -> _PrecedentCluster | None:
        """Match an uncited name that differs only in spaces: "Kundanlal" and "Kundan Lal"."""
        if mention.citations or not mention.name:
            return None
        return self._cluster_by_letters.get(_join_words(mention.name))

    def _find_cluster_by_name(self, mention: CaseMention) -> _PrecedentCluster | None:
        """Return the cluster whose parties best match the words of `mention`, or None."""
        parties = _get_party_words(mention.name or mention.short_name or "")
        # The words are sorted so that the result does not depend on the hash seed.
        candidates = {
            cluster: other_parties
            for word in sorted(parties[0])
            if len(clusters := self._clusters_by_word.get(word, {})) <= _MAX_CANDIDATE_COUNT
            for cluster, other_parties in clusters.items()
        }
        scores = {
            cluster: score
            for cluster, other_parties in candidates.items()
            if (score := _score_parties(parties, other_parties))
            and cluster.accepts_mention(mention)
        }
        best_score = max(scores.values(), default=0)
        matches = [cluster for cluster, score in scores.items() if score == best_score]
        if len(matches) > 1 and (mention.citations or not mention.name):
            return None
        # A full name that fits several decisions refers to the last one that is cited before it.
        matches.sort(key=lambda match: match.mentions[0].start)
        earlier = [match for match in matches if match.mentions[0].start < mention.start]
        return earlier[-1] if earlier else next(iter(matches), None)


def _score_parties(parties: _PartyWords, other_parties: _PartyWords) -> int:
    """Return how well a mention's `parties` match those of a cluster, or 0 if they do not."""
    (first, second), (other_first, other_second) = parties, other_parties
    if not second:
        return 2 if first <= other_first else int(first <= other_second)
    if parties == other_parties:
        return 4
    # The cluster has only a short name.
    if not other_second:
        return int(len(other_first) > 1 and other_first <= first)
    if second <= other_second or other_second <= second:
        if first <= other_first:
            return 3
        if len(other_first) > 1 and other_first <= first:
            return 2
    # In "Kartik V. Shah (supra)" the "V." is an initial, so both sides are one party.
    return int(first | second <= other_first)


def _join_words(name: str) -> str:
    return "".join(get_significant_words(name))


def _get_party_words(name: str) -> _PartyWords:
    first, _, second = name.partition(CASE_NAME_SEPARATOR)
    return _get_word_stems(first), _get_word_stems(second)


@lru_cache(maxsize=4096)
def _get_word_stems(party: str) -> frozenset[str]:
    """Return the significant words, with abbreviations expanded and long words reduced to stems."""
    return frozenset(
        _VARIABLE_LETTER_PATTERN.sub("", word) if len(word) >= _MIN_STEMMED_WORD_LENGTH else word
        for abbreviation in get_significant_words(party)
        for word in _WORDS_BY_ABBREVIATION.get(abbreviation, abbreviation).split()
    )


def _make_precedent(judgment: Judgment, cluster: _PrecedentCluster) -> Precedent:
    """The key is that of the best-ranked citation, or else the parties' significant words."""
    case_mentions = sorted(cluster.mentions, key=lambda mention: mention.start)
    citations = sorted(
        (citation for mention in case_mentions for citation in mention.citations),
        key=lambda citation: (citation.rank, -len(citation.text)),
    )
    text_by_key: dict[str, str] = {}
    for citation in citations:
        text_by_key.setdefault(citation.key, citation.text)
    key = next(iter(text_by_key), None) or " v ".join(
        " ".join(get_significant_words(party))
        for party in (cluster.name or "").split(CASE_NAME_SEPARATOR, 1)
    )
    mentions = tuple(judgment.make_mention(mention.start, mention.end) for mention in case_mentions)
    name = cluster.name or next(
        (mention.short_name for mention in case_mentions if mention.short_name), None
    )
    return Precedent(name, tuple(text_by_key.values()), key, get_stages(mentions), mentions)
