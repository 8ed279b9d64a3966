"""Word-level labelled examples, the input of every recipe.

In array shapes, W is the word count and S is the sentence count.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from peshkar.annotations import LABELS, ROLES, Label
from peshkar.evaluation.corpus import LabelledSpan, Sample
from peshkar.models.arrays import BoolArray, FloatArray, IntArray
from peshkar.models.boundaries import fix_entity_boundaries
from peshkar.models.crf import TagSpans
from peshkar.models.words import Words, split_words

# A word's three most probable tags account for nearly all of a teacher's probability mass.
TOP_TAG_COUNT = 3


@dataclass(frozen=True, slots=True)
class TagTargets:
    """Each word's most probable tag `ids` (W, 3), in descending order of `probabilities`."""

    ids: IntArray
    probabilities: FloatArray

    @classmethod
    def from_ids(cls, ids: IntArray) -> Self:
        """Give each word's tag in `ids` (W,) the probability 1."""
        probabilities = np.zeros((len(ids), TOP_TAG_COUNT), np.float16)
        probabilities[:, 0] = 1
        return cls(np.repeat(ids[:, None], TOP_TAG_COUNT, 1).astype(np.uint8), probabilities)

    @classmethod
    def from_probabilities(cls, probabilities: FloatArray) -> Self:
        """Keep each word's top tags in `probabilities` (W, 29), and renormalise them."""
        ids = np.argsort(-probabilities, 1)[:, :TOP_TAG_COUNT]
        top = np.take_along_axis(probabilities, ids, 1)
        return cls(ids.astype(np.uint8), (top / top.sum(1, keepdims=True)).astype(np.float16))


@dataclass(frozen=True, slots=True)
class SentenceTargets:
    """Sentence boundaries, with the targets of the sentence-start head and the role head.

    `is_start` (W,) marks the first word of each sentence, and always word 0. Unlabelled text has
    NaN in `start_probabilities` (W,) and a row of zeros in `role_probabilities` (S, 13), and
    contributes to neither loss.
    """

    is_start: BoolArray
    start_probabilities: FloatArray
    role_probabilities: FloatArray

    @property
    def word_ranges(self) -> IntArray:
        return get_sentence_ranges(self.is_start)


@dataclass(frozen=True, slots=True)
class Example:
    """A text's words, with whichever gold or model-predicted labels are available."""

    words: Words
    tags: TagTargets | None = None
    sentences: SentenceTargets | None = None

    def __len__(self) -> int:
        return len(self.words)

    def slice_words(self, start_word: int, end_word: int) -> "Example":
        """Return the words from `start_word` up to `end_word`, exclusive, as a separate text."""
        words, word_slice, tags = self.words, slice(start_word, end_word), self.tags
        text_offset = words.start[start_word]
        start, end, extended_end = (
            offsets[word_slice] - text_offset
            for offsets in (words.start, words.end, words.extended_end)
        )
        separator_type = np.append(1, words.separator_type[start_word + 1 : end_word])
        return Example(
            Words(
                words.text[text_offset : words.extended_end[end_word - 1]],
                start,
                end,
                extended_end,
                separator_type,
            ),
            tags and TagTargets(tags.ids[word_slice], tags.probabilities[word_slice]),
            self.sentences and _slice_sentence_targets(self.sentences, start_word, end_word),
        )


def get_sentence_ranges(is_start: BoolArray) -> IntArray:
    """Return the word ranges (S, 2) of the sentences whose first words `is_start` (W,) marks."""
    boundaries = np.append(np.flatnonzero(is_start), len(is_start))
    return np.stack([boundaries[:-1], boundaries[1:]], 1)


def build_examples(samples: Sequence[Sample]) -> list[Example]:
    """Split `samples` into words, as at inference time. Samples without words are skipped."""
    return [
        Example(
            words,
            _build_gold_tags(sample.entities, words) if "entities" in sample.tasks else None,
            _build_gold_sentences(sample, words) if "roles" in sample.tasks else None,
        )
        for sample in samples
        if len(words := split_words(sample.text))
    ]


def build_mention_example(text: str, label: Label) -> Example:
    """Return an example in which all of `text` is one entity."""
    words = split_words(text)
    return Example(words, _build_gold_tags([LabelledSpan(0, len(text), label)], words))


def split_gold_sentences(sample: Sample) -> tuple[Words, IntArray]:
    """Return the words and the role spans' word ranges (S, 2), as for caller-supplied sentences."""
    spans = np.array([(span.start, span.end) for span in sample.roles])
    words = split_words(sample.text, spans.ravel().tolist())
    return words, words.get_word_ranges(spans)


def join_examples(examples: Sequence[Example], rng: np.random.Generator) -> Example:
    """Concatenate tagged `examples`, separated at random by a space or by line breaks."""
    return concatenate_examples(examples, rng.choice([1, 1, 2, 3], len(examples) - 1).tolist())


def concatenate_examples(examples: Sequence[Example], separator_types: Sequence[int]) -> Example:
    """Concatenate tagged `examples`. `separator_types` has one value for each adjacent pair."""
    parts = [example.words for example in examples]
    text_offsets = np.cumsum([0, *(len(part.text) + 1 for part in parts[:-1])])
    start, end, extended_end = (
        np.concatenate(
            [getattr(part, name) + offset for part, offset in zip(parts, text_offsets, strict=True)]
        )
        for name in ("start", "end", "extended_end")
    )
    separator_type = np.concatenate([part.separator_type for part in parts])
    separator_type[np.cumsum([len(part) for part in parts])[:-1]] = separator_types
    words = Words(" ".join(part.text for part in parts), start, end, extended_end, separator_type)
    return Example(words, concatenate_tags(examples))


def concatenate_tags(examples: Sequence[Example]) -> TagTargets:
    """Return the tags of all words in `examples`. An untagged word has probabilities of 0."""
    parts = [example.tags or _make_empty_tags(len(example)) for example in examples]
    return TagTargets(
        np.concatenate([part.ids for part in parts]),
        np.concatenate([part.probabilities for part in parts]),
    )


def _make_empty_tags(word_count: int) -> TagTargets:
    shape = (word_count, TOP_TAG_COUNT)
    return TagTargets(np.zeros(shape, np.uint8), np.zeros(shape, np.float16))


def _slice_sentence_targets(
    targets: SentenceTargets, start_word: int, end_word: int
) -> SentenceTargets:
    is_start = targets.is_start[start_word:end_word].copy()
    start_probabilities = targets.start_probabilities[start_word:end_word].copy()
    is_start[0], start_probabilities[0] = True, 1
    first_sentence = int(targets.is_start[: start_word + 1].sum()) - 1
    return SentenceTargets(
        is_start,
        start_probabilities,
        targets.role_probabilities[first_sentence:][: int(is_start.sum())],
    )


def _build_gold_tags(entities: Sequence[LabelledSpan[Label]], words: Words) -> TagTargets:
    # In TAGS, O has id 0, and label i has ids 2i + 1 (B-) and 2i + 2 (I-).
    ids = np.zeros(len(words), np.uint8)
    offsets = np.array([(span.start, span.end) for span in entities], int).reshape(-1, 2)
    labels = np.array([LABELS.index(span.label) for span in entities], int)
    starts, ends = words.get_word_ranges(offsets).T
    # Gold spans get the corrections that decoded spans get, so that a model learns bare mentions.
    spans = fix_entity_boundaries(TagSpans(starts, ends, labels, np.ones(len(labels))), words)
    for start_word, end_word, label in zip(
        spans.start_word, spans.end_word, spans.label, strict=True
    ):
        ids[start_word:end_word] = 2 * label + 2
        ids[start_word] -= 1
    return TagTargets.from_ids(ids)


def _build_gold_sentences(sample: Sample, words: Words) -> SentenceTargets:
    span_indices = np.full(len(words), -1)
    spans = np.array([(span.start, span.end) for span in sample.roles])
    for index, (start_word, end_word) in enumerate(words.get_word_ranges(spans)):
        span_indices[start_word:end_word] = index
    is_start = np.diff(span_indices, prepend=-2) != 0
    # Unlabelled words have span index -1, which selects the extra row of zeros.
    one_hot_roles = np.zeros((len(spans) + 1, len(ROLES)), np.float32)
    one_hot_roles[np.arange(len(spans)), [ROLES.index(span.label) for span in sample.roles]] = 1
    start_probabilities = np.where(span_indices < 0, np.nan, is_start).astype(np.float16)
    return SentenceTargets(is_start, start_probabilities, one_hot_roles[span_indices[is_start]])
