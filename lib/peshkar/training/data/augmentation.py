"""Randomise layout and letter case, so that a model does not depend on either."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from peshkar.training.data.examples import Example


def augment_example(example: Example, rng: np.random.Generator) -> Example:
    """Randomise the layout, and lower-case 2% of examples."""
    return randomise_layout(convert_to_lower_case(example) if rng.random() < 0.02 else example, rng)


def randomise_layout(example: Example, rng: np.random.Generator) -> Example:
    """With probability 0.45, change the line breaks as a different text extractor would."""
    words, separators = example.words, example.words.separator_type.copy()
    layout = rng.choice(["unchanged", "one line", "uniform", "wrapped"], p=[0.55, 0.1, 0.1, 0.25])
    if layout == "one line":
        separators = np.minimum(separators, 1)
    elif layout == "uniform":
        separators[separators > 1] = rng.choice([2, 3])
    elif layout == "wrapped":
        offsets = np.cumsum(words.end - words.start + (separators > 0))
        paragraph_offsets = offsets - np.maximum.accumulate(np.where(separators > 1, offsets, 0))
        break_candidates = np.flatnonzero(separators)
        line_indices = paragraph_offsets[break_candidates] // rng.integers(45, 100)
        separators[break_candidates[1:][np.diff(line_indices) > 0]] = rng.choice([2, 2, 3])
    return replace(example, words=replace(words, separator_type=separators))


def convert_to_lower_case(example: Example) -> Example:
    return _replace_text(example, example.words.text.lower())


def convert_to_upper_case(example: Example) -> Example:
    """Upper-case capitalised words, as in real headers. The entity corpus title-cased them."""
    return _convert_capitalised_words(example, str.upper)


def convert_to_title_case(example: Example) -> Example:
    """Title-case capitalised words, as in the entity corpus's headers."""
    return _convert_capitalised_words(example, str.capitalize)


def _convert_capitalised_words(example: Example, convert_word: Callable[[str], str]) -> Example:
    words, characters = example.words, list(example.words.text)
    for start, end, word in zip(words.start, words.end, words.get_strings(), strict=True):
        if word[0].isupper() and len(converted := convert_word(word)) == len(word):
            characters[start:end] = converted
    return _replace_text(example, "".join(characters))


def _replace_text(example: Example, text: str) -> Example:
    # Case conversion changes the length of a few letters, which would invalidate later offsets.
    if len(text) != len(example.words.text):
        return example
    return replace(example, words=replace(example.words, text=text))
