"""Find the labels in which a labelled text differs from a model's predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from peshkar.annotations.protocol import AnnotatorProtocol
from peshkar.evaluation.corpus import LabelledSpan, Sample
from peshkar.models.arrays import BoolArray, IntArray
from peshkar.models.crf import IS_INSIDE_TAG
from peshkar.training.data.crops import CropSampler
from peshkar.training.data.examples import Example, SentenceTargets, TagTargets, build_examples

# The maximum length of a crop around a correction.
CORRECTION_CROP_WORDS = 190


def extract_corrections(sample: Sample, annotator: AnnotatorProtocol) -> Example:
    """Return `sample`, which has words, with only the labels that `annotator` gets wrong.

    The other words have tag probabilities of 0 and start probabilities of NaN, and the other
    sentences have role probabilities of 0. Without gold sentences, the predicted ones are used.
    """
    document = annotator.annotate(sample.text, record=False)
    entities = tuple(LabelledSpan(e.start, e.end, e.label) for e in document.entities)
    roles = tuple(LabelledSpan(s.start, s.end, s.role) for s in document.sentences if s.role)
    tasks = frozenset({"entities", "roles"} if roles else {"entities"})
    gold, predicted = build_examples([sample, Sample(sample.text, roles, entities, tasks)])
    assert predicted.tags is not None
    tags = _mask_correct_tags(gold.tags or predicted.tags, predicted.tags)
    if predicted.sentences is None:
        return Example(gold.words, tags)
    sentences = _mask_correct_sentences(gold.sentences or predicted.sentences, predicted.sentences)
    return Example(gold.words, tags, sentences)


def _mask_correct_tags(gold: TagTargets, predicted: TagTargets) -> TagTargets:
    """Keep the tags of each run of words that one of the two tags as a mention and that differs."""
    gold_ids, predicted_ids = gold.ids[:, 0], predicted.ids[:, 0]
    run_indices = np.cumsum(~(IS_INSIDE_TAG[gold_ids] | IS_INSIDE_TAG[predicted_ids]))
    is_corrected = np.isin(run_indices, run_indices[gold_ids != predicted_ids])
    return replace(gold, probabilities=gold.probabilities * is_corrected[:, None])


def _mask_correct_sentences(gold: SentenceTargets, predicted: SentenceTargets) -> SentenceTargets:
    start_probabilities = np.where(
        gold.is_start == predicted.is_start, np.nan, gold.start_probabilities
    )
    word_roles = predicted.role_probabilities[np.cumsum(predicted.is_start) - 1]
    # The predicted role of a gold sentence is the one that covers most of its words.
    predicted_roles = np.add.reduceat(word_roles, np.flatnonzero(gold.is_start)).argmax(1)
    is_corrected = gold.role_probabilities.argmax(1) != predicted_roles
    role_probabilities = gold.role_probabilities * is_corrected[:, None]
    return SentenceTargets(gold.is_start, start_probabilities, role_probabilities)


def get_corrected_words(example: Example) -> BoolArray:
    """Return a mask (W,) of the words of `extract_corrections` with a new tag or sentence start."""
    assert example.tags is not None
    is_corrected: BoolArray = example.tags.probabilities[:, 0] > 0
    if example.sentences:
        is_corrected |= ~np.isnan(example.sentences.start_probabilities)
    return is_corrected


@dataclass(frozen=True)
class CorrectionSampler:
    """Samples crops of `examples`: half around a corrected tag or sentence start, half anywhere."""

    examples: Sequence[Example]

    @cached_property
    def positions(self) -> IntArray:
        """The example index and the first word (N, 2) of each run of corrected words."""
        positions = [
            (index, word)
            for index, example in enumerate(self.examples)
            for word in np.flatnonzero(np.diff(get_corrected_words(example) * 1, prepend=0) == 1)
        ]
        return np.array(positions, np.int64).reshape(-1, 2)

    @cached_property
    def _crops(self) -> CropSampler:
        return CropSampler(self.examples)

    def sample_examples(self, word_count: int, rng: np.random.Generator) -> list[Example]:
        crops: list[Example] = []
        crop_words = min(CORRECTION_CROP_WORDS, word_count // 2)
        while sum(map(len, crops)) + crop_words <= word_count // 2:
            index, word = self.positions[rng.integers(len(self.positions))]
            example = self.examples[index]
            start = word - rng.integers(crop_words // 8, crop_words * 3 // 4)
            start = max(min(start, len(example) - crop_words), 0)
            crops.append(example.slice_words(start, min(start + crop_words, len(example))))
        return crops + self._crops.sample_examples(word_count - sum(map(len, crops)), rng)
