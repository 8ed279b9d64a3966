"""Sample random crops of complete judgments."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from peshkar.models.arrays import FloatArray
from peshkar.models.crf import IS_INSIDE_TAG
from peshkar.training.data.examples import Example, concatenate_tags


def crop_example(example: Example, max_words: int, rng: np.random.Generator) -> Example:
    """Return consecutive complete sentences with up to `max_words` words, and at least one.

    An example without sentence labels is cropped between entities. The start and the end of a
    judgment are oversampled, because the header and the ruling rarely occur elsewhere.
    """
    if example.sentences:
        is_boundary = example.sentences.is_start
    else:
        is_boundary = ~IS_INSIDE_TAG[concatenate_tags([example]).ids[:, 0]]
    boundaries = np.union1d(np.flatnonzero(is_boundary), [0, len(example)])
    max_index = min(int(boundaries.searchsorted(len(example) - max_words)), len(boundaries) - 2)
    start_index = rng.choice([0, max_index, int(rng.integers(max_index + 1))], p=[0.35, 0.2, 0.45])
    start_word = boundaries[start_index]
    end_index = max(boundaries.searchsorted(start_word + max_words, "right") - 1, start_index + 1)
    # The hard limit keeps one very long sentence from exhausting memory.
    return example.slice_words(
        start_word, min(boundaries[end_index], start_word + max(max_words, 2000))
    )


@dataclass(frozen=True)
class CropSampler:
    """Samples crops of the judgments in `examples`. `weights` scales each one's probability."""

    examples: Sequence[Example]
    weights: Sequence[float] | float = 1.0

    @cached_property
    def _probabilities(self) -> FloatArray:
        # A judgment's probability grows sublinearly with its length.
        weights = np.minimum([*map(len, self.examples)], 8000) ** 0.7 * np.asarray(self.weights)
        return np.asarray(weights / weights.sum())

    def sample_examples(self, word_count: int, rng: np.random.Generator) -> list[Example]:
        """Return crops of one sentence to many pages, with about `word_count` words in total."""
        crops = []
        while word_count > 0:
            example = self.examples[rng.choice(len(self.examples), p=self._probabilities)]
            max_words = rng.choice([40, 300, 1200, 3000, 6500], p=[0.25, 0.15, 0.25, 0.2, 0.15])
            crops.append(crop_example(example, min(int(max_words), max(word_count, 40)), rng))
            word_count -= len(crops[-1])
        return crops
