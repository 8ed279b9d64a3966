"""Concatenate snippets into texts. A snippet is a tagged header or sentence without its context."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Self

import numpy as np

from peshkar.annotations import ROLES, Role
from peshkar.training.data.augmentation import convert_to_title_case, convert_to_upper_case
from peshkar.training.data.crops import crop_example
from peshkar.training.data.examples import Example, join_examples

MIN_HEADER_LINE_BREAKS = 5
MAX_HEADER_WORDS = 1000


@dataclass(frozen=True, slots=True)
class ExampleSlice:
    """A word range of a tagged example. Slices are too numerous to copy in advance."""

    example: Example
    start_word: int
    end_word: int

    def to_example(self) -> Example:
        return replace(self.example, sentences=None).slice_words(self.start_word, self.end_word)


@dataclass(frozen=True)
class SnippetSampler:
    """Builds texts that consist of an optional header followed by zero or more sentences."""

    headers: Sequence[ExampleSlice]
    sentences: Sequence[ExampleSlice]

    @classmethod
    def from_snippets(cls, examples: Sequence[Example]) -> Self:
        """Use `examples` that are each one header or one sentence."""
        snippets = [ExampleSlice(example, 0, len(example)) for example in examples]
        headers = [snippet for snippet in snippets if _is_header(snippet.example)]
        return cls(headers, [snippet for snippet in snippets if not _is_header(snippet.example)])

    @classmethod
    def from_judgments(cls, judgments: Sequence[Example]) -> Self:
        """Use the headers of model-labelled `judgments`, and sentences that may have an entity."""
        headers, sentences = [], []
        for judgment in judgments:
            if not judgment.tags or not judgment.sentences:
                continue
            ranges = judgment.sentences.word_ranges
            is_body = judgment.sentences.role_probabilities.argmax(1) != ROLES.index(Role.PREAMBLE)
            if header_end := min(int(ranges[is_body.argmax(), 0]), MAX_HEADER_WORDS):
                headers.append(ExampleSlice(judgment, 0, header_end))
            may_be_entity = (judgment.tags.probabilities * (judgment.tags.ids > 0)).sum(1) > 0.1
            selected = ranges[is_body & np.logical_or.reduceat(may_be_entity, ranges[:, 0])]
            sentences += [ExampleSlice(judgment, start, end) for start, end in selected.tolist()]
        return cls(headers, sentences)

    def sample_examples(self, word_count: int, rng: np.random.Generator) -> list[Example]:
        """Return texts with about `word_count` words in total, sampling with replacement."""
        headers, sentences, examples = self.headers, self.sentences, []
        while word_count > 0 and (headers or sentences):
            has_header = bool(headers) and (not sentences or rng.random() < 0.35)
            header = headers[int(rng.integers(len(headers)))] if has_header else None
            sentence_count = _sample_sentence_count(has_header, rng) if sentences else 0
            body = [sentences[int(rng.integers(len(sentences)))] for _ in range(sentence_count)]
            examples.append(_join_snippets(header, body, word_count, rng))
            word_count -= len(examples[-1])
        return examples

    def build_epoch(self, batch_words: int, rng: np.random.Generator) -> list[list[Example]]:
        """Return batches of about `batch_words` words that together contain each snippet once.

        The texts in a batch have similar lengths, to minimise padding.
        """
        examples = sorted(
            self._sample_without_replacement(batch_words, rng),
            key=lambda example: len(example) * rng.uniform(0.9, 1.1),
        )
        batch_indices = iter(np.cumsum([*map(len, examples)]) // batch_words)
        batches = [list(batch) for _, batch in groupby(examples, lambda _: next(batch_indices))]
        return [batches[index] for index in rng.permutation(len(batches))]

    def _sample_without_replacement(
        self, max_words: int, rng: np.random.Generator
    ) -> Iterator[Example]:
        headers, sentences = (
            [snippets[index] for index in rng.permutation(len(snippets))]
            for snippets in (self.headers, self.sentences)
        )
        while headers or sentences:
            header = headers.pop() if headers else None
            count = min(_sample_sentence_count(header is not None, rng), len(sentences))
            yield _join_snippets(header, [sentences.pop() for _ in range(count)], max_words, rng)


def _is_header(example: Example) -> bool:
    """Return whether `example` has the layout of a preamble: many short lines."""
    line_break_count = int((example.words.separator_type > 1).sum())
    return line_break_count >= MIN_HEADER_LINE_BREAKS and len(example) < 20 * line_break_count


def _sample_sentence_count(has_header: bool, rng: np.random.Generator) -> int:
    if has_header and rng.random() < 0.6:
        return 0
    return 1 if rng.random() < 0.6 else int(rng.integers(2, 7))


def _join_snippets(
    header: ExampleSlice | None,
    body: Sequence[ExampleSlice],
    max_words: int,
    rng: np.random.Generator,
) -> Example:
    parts = [sentence.to_example() for sentence in body]
    if header:
        parts.insert(0, _randomise_case(header.to_example(), rng))
    example, max_words = join_examples(parts, rng), max(max_words, 500)
    return example if len(example) <= max_words else crop_example(example, max_words, rng)


def _randomise_case(header: Example, rng: np.random.Generator) -> Example:
    if (random_value := rng.random()) < 0.3:
        return convert_to_upper_case(header)
    return convert_to_title_case(header) if random_value < 0.6 else header
