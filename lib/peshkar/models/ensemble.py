"""Run a bundle's members on passages, and decode their scores to sentences, roles and entities."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np
from msgspec import UNSET
from msgspec.structs import replace

from peshkar.annotations import ROLES, Role
from peshkar.annotations.predictions import (
    EntityPrediction,
    Passage,
    Predictions,
    SentencePrediction,
)
from peshkar.models.arrays import BoolArray, FloatArray, IntArray
from peshkar.models.boundaries import find_complete_case_numbers, fix_entity_boundaries
from peshkar.models.bundle import Bundle
from peshkar.models.crf import FORBIDDEN_SCORE, IS_INSIDE_TAG, CrfDecoder, TagSpans
from peshkar.models.dates import favour_dates
from peshkar.models.manifest import MemberSpec, Task
from peshkar.models.member import Member, Runtime, WordScores, load_member
from peshkar.models.sentences import find_sentences
from peshkar.models.words import Words, split_words

CONFIDENCE_DECIMALS = 4
# The index of the selected role, its confidence, and the index of the most probable other role.
RolePrediction = tuple[int | None, float | None, int | None]
NO_ROLE: RolePrediction = (None, None, None)


def split_passage_words(passage: Passage) -> Words:
    return split_words(passage.text, list(chain.from_iterable(passage.sentences or ())))


class Ensemble:
    """A loaded bundle. Thread-safe.

    Ensembles that share a `member_cache` load a common member only once.
    """

    def __init__(
        self, bundle: Bundle, runtime: Runtime, member_cache: dict[object, Member] | None = None
    ) -> None:
        self.bundle, self._config = bundle, bundle.manifest.ensemble
        self._specs = bundle.manifest.members
        self._members: dict[str, Member] = {}
        member_cache = {} if member_cache is None else member_cache
        for spec in self._specs:
            if (key := get_member_key(bundle, spec)) not in member_cache:
                member_cache[key] = load_member(bundle.get_member_directory(spec), spec, runtime)
            self._members[spec.name] = member_cache[key]
        self._crf = CrfDecoder.from_file(bundle.crf_path) if bundle.crf_path else CrfDecoder()
        balance = self._config.role_balance or {}
        self._gain, self._cost = np.array([balance.get(role, (1.0, 0.0)) for role in ROLES]).T

    def annotate(self, passages: Sequence[Passage]) -> list[Predictions]:
        """Return each passage's predictions, which are independent of the other passages."""
        words = [split_passage_words(passage) for passage in passages]
        return list(map(self.decode_passage, passages, words, self.score_passages(passages, words)))

    def score_passages(
        self, passages: Sequence[Passage], words: Sequence[Words]
    ) -> list[dict[str, WordScores]]:
        """Return, for each passage, the word scores of each required member, by member name."""
        scores: list[dict[str, WordScores]] = [{} for _ in passages]
        for spec in self._specs:
            member = self._members[spec.name]
            for index, word_scores in score_required_passages(member, spec, passages, words):
                scores[index][spec.name] = word_scores
        return scores

    def decode_passage(
        self, passage: Passage, words: Words, scores: Mapping[str, WordScores]
    ) -> Predictions:
        """Decode one passage from its `scores`, as returned by `score_passages`."""
        needs_roles = passage.roles and "roles" in self.bundle.tasks
        if not len(words) or passage.sentences == ():
            role = (ROLES.index(Role.NONE), 0.0, 0) if needs_roles else NO_ROLE
            return [
                SentencePrediction(start, end, *role, ()) for start, end in passage.sentences or ()
            ]
        emissions = self.average_scores(
            "entities", {name: value.tag_emissions for name, value in scores.items()}
        )
        if passage.sentences is None:
            tag_spans, is_inside_entity = self._decode_entities(emissions, words)
            start_probabilities = self.average_scores(
                "sentences",
                {name: value.sentence_start_probabilities for name, value in scores.items()},
            )
            assert start_probabilities is not None
            ranges = find_sentences(words, start_probabilities, is_inside_entity)
            spans = np.stack([words.start[ranges[:, 0]], words.extended_end[ranges[:, 1] - 1]], 1)
        else:
            spans = np.array(passage.sentences)
            ranges = words.get_word_ranges(spans)
            tag_spans, _ = self._decode_entities(
                _constrain_emissions(emissions, ranges), words, ranges[:, 1]
            )
        roles = self._select_roles(words, scores, ranges) if needs_roles else [NO_ROLE] * len(spans)
        entities = self._group_entities(tag_spans if passage.entities else None, words, spans)
        return [
            SentencePrediction(start, end, *role, tuple(sentence_entities))
            for (start, end), role, sentence_entities in zip(
                spans.tolist(), roles, entities, strict=True
            )
        ]

    def average_scores(
        self, task: Task, values: Mapping[str, FloatArray | None]
    ) -> FloatArray | None:
        """Return the weighted mean of `values` (by member name) over the members with `task`."""
        terms = [
            (spec.weight, value)
            for spec in self._specs
            if task in spec.tasks and (value := values.get(spec.name)) is not None
        ]
        if len(terms) < 2:
            return terms[0][1] if terms else None
        total_weight = sum(weight for weight, _ in terms)
        return np.sum([value * (weight / total_weight) for weight, value in terms], 0)

    def compute_role_probabilities(
        self, words: Words, scores: Mapping[str, WordScores], ranges: IntArray
    ) -> FloatArray:
        """Return probabilities (S, 13) for word `ranges` (S, 2), or zeros without a role member."""
        member_probabilities = {
            spec.name: self._members[spec.name].score_roles(
                words, scores[spec.name].vectors, ranges
            )
            for spec in self._specs
            if "roles" in spec.tasks
        }
        mean = self.average_scores("roles", member_probabilities)
        return np.zeros((len(ranges), len(ROLES)), np.float32) if mean is None else mean

    def _decode_entities(
        self, emissions: FloatArray | None, words: Words, sentence_ends: Iterable[int] = ()
    ) -> tuple[TagSpans | None, BoolArray]:
        """Return the entity spans, and a mask (W,) of the words that continue an entity."""
        if emissions is None:
            return None, np.zeros(len(words), bool)
        tags, spans = self._crf.decode(favour_dates(emissions, words))
        spans, is_inside = fix_entity_boundaries(spans, words, sentence_ends), IS_INSIDE_TAG[tags]
        # Trimmed words stay marked, so that no sentence starts between "dt." and its date.
        for start, end in zip(spans.start_word.tolist(), spans.end_word.tolist(), strict=True):
            is_inside[start + 1 : end] = True
        return spans, is_inside

    def _select_roles(
        self, words: Words, scores: Mapping[str, WordScores], ranges: IntArray
    ) -> list[RolePrediction]:
        probabilities = self.compute_role_probabilities(words, scores, ranges)
        best = (self._gain * probabilities - self._cost).argmax(1)
        runner_up = np.where(np.arange(len(ROLES)) == best[:, None], -1, probabilities).argmax(1)
        confidence = apply_calibration(
            probabilities[np.arange(len(best)), best], *self._config.role_calibration
        )
        return list(zip(best.tolist(), confidence.tolist(), runner_up.tolist(), strict=True))

    def _group_entities(
        self, tag_spans: TagSpans | None, words: Words, sentence_spans: IntArray
    ) -> list[list[EntityPrediction]]:
        """Return, for each sentence, the entities inside it that reach `entity_threshold`."""
        entities: list[list[EntityPrediction]] = [[] for _ in sentence_spans]
        if tag_spans is None:
            return entities
        start, end = words.start[tag_spans.start_word], words.end[tag_spans.end_word - 1]
        sentence_indices = np.searchsorted(sentence_spans[:, 0], start, "right") - 1
        mask = tag_spans.probability >= self._config.entity_threshold
        # The form of a complete case number is evidence that the model's probability lacks.
        mask |= find_complete_case_numbers(tag_spans, words)
        mask &= (sentence_indices >= 0) & (end <= sentence_spans[sentence_indices, 1])
        confidence = apply_calibration(tag_spans.probability, *self._config.entity_calibration)
        columns = sentence_indices, start, end, tag_spans.label, confidence
        for index, *fields in zip(*(column[mask].tolist() for column in columns), strict=True):
            entities[index].append(EntityPrediction(*fields))
        return entities


def apply_calibration(probability: FloatArray, slope: float, shift: float) -> FloatArray:
    """Return sigmoid(slope * logit(probability) + shift), rounded to CONFIDENCE_DECIMALS."""
    odds_against = 1 / probability.astype(np.float64).clip(1e-6, 1 - 1e-6) - 1
    confidence: FloatArray = 1 / (1 + np.exp(-shift) * odds_against**slope)
    return confidence.round(CONFIDENCE_DECIMALS)


def get_member_key(bundle: Bundle, spec: MemberSpec) -> object:
    """Return a cache key that is equal for members that compute the same scores."""
    return bundle.get_member_directory(spec), repr(
        replace(spec, name="", path="", weight=1, digest=UNSET)
    )


def score_required_passages(
    member: Member, spec: MemberSpec, passages: Sequence[Passage], words: Sequence[Words]
) -> list[tuple[int, WordScores]]:
    """Return (passage index, scores) for each non-empty passage that requires `member`."""
    passage_indices = [
        index
        for index, passage in enumerate(passages)
        if len(words[index]) and is_member_required(spec, passage)
    ]
    scores = member.score_words([words[index] for index in passage_indices])
    return list(zip(passage_indices, scores, strict=True))


def is_member_required(spec: MemberSpec, passage: Passage) -> bool:
    """Return whether the member contributes to an output that `passage` requests.

    Entity tags constrain sentence starts. So segmentation requires the entity members even when
    `passage.entities` is false, and disabling one output never changes another.
    """
    needs_segmentation = passage.sentences is None
    return (
        ("roles" in spec.tasks and passage.roles)
        or ("entities" in spec.tasks and (passage.entities or needs_segmentation))
        or ("sentences" in spec.tasks and needs_segmentation)
    )


def _constrain_emissions(emissions: FloatArray | None, ranges: IntArray) -> FloatArray | None:
    """Return a copy of `emissions` in which no entity can cross a boundary of word `ranges`."""
    if emissions is None:
        return None
    constrained = emissions.copy()
    constrained[np.ix_(ranges[ranges < len(emissions)], IS_INSIDE_TAG)] = FORBIDDEN_SCORE
    return constrained
