"""Replace entity mentions, so that a model learns from context instead of memorising names.

Some replacements are synthetic and use current formats, because the entity corpus ends in 2022
and covers few of the many case number formats.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from peshkar.annotations import LABELS, Label
from peshkar.evaluation.corpus import Sample
from peshkar.legal.case_numbers import CASE_TYPES
from peshkar.legal.citations import RECENT_CITATION_TEMPLATES
from peshkar.training.data.examples import (
    Example,
    TagTargets,
    build_mention_example,
    concatenate_examples,
)

# The probability that a mention is replaced by a synthetic one, by label.
SYNTHETIC_PROBABILITIES = {Label.CASE_NUMBER: 0.18, Label.STATUTE: 0.02, Label.PRECEDENT: 0.08}
# The probability that a mention with one of NAME_LABELS is replaced by another from the corpus.
SWAP_PROBABILITY = 0.15
NAME_LABELS = set(Label) - {*SYNTHETIC_PROBABILITIES, Label.COURT, Label.DATE, Label.PROVISION}
# A replacement is tagged with probability 1, so only confidently tagged mentions are replaced.
MIN_CONFIDENCE = 0.9
RECENT_STATUTES = (
    "BNS",
    "BNSS",
    "BSA",
    "Bharatiya Nyaya Sanhita, 2023",
    "Bharatiya Nagarik Suraksha Sanhita, 2023",
    "Bharatiya Sakshya Adhiniyam, 2023",
    "Bharatiya Nyaya Sanhita",
    "Bharatiya Nagarik Suraksha Sanhita",
)


class MentionReplacer:
    """Replaces mentions with synthetic ones, or with names of the same label from `samples`."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._names_by_label: dict[Label, list[str]] = defaultdict(list)
        for sample in samples:
            for span in sample.entities:
                if span.label in NAME_LABELS:
                    self._names_by_label[span.label].append(sample.text[span.start : span.end])

    def replace_mentions(
        self, example: Example, rng: np.random.Generator, synthetic_scale: float = 1
    ) -> Example:
        """Return the tagged `example` with some mentions replaced, or itself if none is.

        `synthetic_scale` multiplies `SYNTHETIC_PROBABILITIES`.
        """
        assert example.tags
        words, parts, separator_types, next_word = example.words, [], [], 0
        for start_word, end_word, label in _find_confident_spans(example.tags):
            mention = words.text[words.start[start_word] : words.end[end_word - 1]]
            if rng.random() < synthetic_scale * SYNTHETIC_PROBABILITIES.get(label, 0):
                replacement = _generate_mention(label, mention, rng)
            elif (names := self._names_by_label.get(label)) and rng.random() < SWAP_PROBABILITY:
                replacement = names[rng.integers(len(names))]
            else:
                continue
            if next_word < start_word:
                parts.append(example.slice_words(next_word, start_word))
                separator_types.append(words.separator_type[next_word])
            parts.append(build_mention_example(replacement, label))
            separator_types.append(words.separator_type[start_word])
            next_word = end_word
        if 0 < next_word < len(example):
            parts.append(example.slice_words(next_word, len(example)))
            separator_types.append(words.separator_type[next_word])
        return concatenate_examples(parts, separator_types[1:]) if parts else example


def _find_confident_spans(tags: TagTargets) -> Iterator[tuple[int, int, Label]]:
    """Yield each entity's start word, exclusive end word and label."""
    ids, is_confident = tags.ids[:, 0].tolist(), tags.probabilities[:, 0] >= MIN_CONFIDENCE
    for start_word in np.flatnonzero(tags.ids[:, 0] % 2).tolist():
        end_word = start_word + 1
        while end_word < len(ids) and ids[end_word] == ids[start_word] + 1:
            end_word += 1
        if is_confident[start_word : end_word + 1].all():
            yield start_word, end_word, LABELS[ids[start_word] // 2]


def _generate_mention(label: Label, mention: str, rng: np.random.Generator) -> str:
    number, year = rng.integers(1, 10 ** rng.integers(2, 6)), rng.integers(2005, 2031)
    if label is Label.CASE_NUMBER:
        case_type, infix = rng.choice(CASE_TYPES), rng.choice([" No. ", " No. ", " No.", " no. "])
        return f"{case_type}{infix}{number}{rng.choice(['/', ' of '])}{year}"
    if label is Label.STATUTE:
        return str(rng.choice(RECENT_STATUTES))
    parties, separator, _ = mention.partition(", (")
    citation = rng.choice(RECENT_CITATION_TEMPLATES).format(year=year, number=number)
    return f"{parties}, {citation}" if separator else mention
