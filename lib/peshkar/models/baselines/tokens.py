"""Convert words to the token ids of any transformers encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from peshkar.models.arrays import IntArray
from peshkar.models.words import Words

MAX_CACHED_WORDS = 100_000


@dataclass(frozen=True, slots=True)
class BaselineTokens:
    """A text's token `ids` (T,). `first_token_indices` (W + 1,) has one per word, and then T."""

    ids: IntArray
    first_token_indices: IntArray

    def get_word_range_ids(self, start_word: int, end_word: int) -> IntArray:
        return self.ids[self.first_token_indices[start_word] : self.first_token_indices[end_word]]


@dataclass(frozen=True, slots=True)
class EncoderInput:
    """One input sequence, including its special tokens. The text starts at `text_offset`."""

    ids: IntArray
    types: IntArray
    text_offset: int


@dataclass(frozen=True, slots=True)
class BaselineWindow:
    """An input that scores consecutive words, from `first_word` on, at `first_token_indices`."""

    encoder_input: EncoderInput
    first_token_indices: IntArray
    first_word: int

    @property
    def word_slice(self) -> slice:
        return slice(self.first_word, self.first_word + len(self.first_token_indices))


class WordTokenizer:
    """A tokenizer that is applied to each word separately, so that no token spans two words.

    Whitespace is collapsed to one space, which affects only RoBERTa's tokenizer. `Words` keeps the
    character offsets, so tokens need no offset mapping.
    """

    def __init__(self, tokenizer: Any) -> None:
        self._backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._backend.no_padding()
        self._backend.no_truncation()
        self._unknown_token_id = tokenizer.unk_token_id or 0
        self._encode_word_cached = lru_cache(MAX_CACHED_WORDS)(self._encode_word)
        # Keyed by the number of texts in an input.
        self._templates = {1: self._build_template(None), 2: self._build_template("a")}
        # Empty for BERT and XLNet, whose tokenizers discard whitespace.
        self._line_break_ids = self._backend.encode("\n", add_special_tokens=False).ids
        # The classification token is last for XLNet, and first for the other encoders.
        self.summary_token_index = -1 if self._templates[1][-1][0] == tokenizer.cls_token_id else 0

    def get_text_capacity(self, window_tokens: int, text_count: int = 1) -> int:
        """Return `window_tokens` minus the special tokens for `text_count` (1 or 2) texts."""
        return window_tokens - len(self._templates[text_count]) + text_count

    def tokenize_words(self, words: Words, *, encode_layout: bool = False) -> BaselineTokens:
        """With `encode_layout`, line breaks become tokens and upper-case runs are title-cased."""
        strings = words.get_strings()
        word_token_ids = [
            self._encode_word_cached(" " * (separator_type > 0) + word)
            for word, separator_type in zip(
                _convert_to_title_case(strings) if encode_layout else strings,
                words.separator_type.tolist(),
                strict=True,
            )
        ]
        if encode_layout:
            for index in np.flatnonzero(words.separator_type[1:] > 1):
                word_token_ids[index] += tuple(self._line_break_ids)
        ids = np.fromiter(chain.from_iterable(word_token_ids), np.int32)
        return BaselineTokens(ids, np.cumsum([0, *map(len, word_token_ids)]))

    def build_input(self, *texts: IntArray) -> EncoderInput:
        """Add the encoder's special tokens to the token ids of one or two `texts`."""
        template, remaining_texts = self._templates[len(texts)], iter(texts)
        parts = [
            next(remaining_texts) if token_id is None else np.array([token_id])
            for token_id, _ in template
        ]
        types = np.repeat([type_id for _, type_id in template], [len(part) for part in parts])
        return EncoderInput(
            np.concatenate(parts), types, [token_id for token_id, _ in template].index(None)
        )

    def build_windows(
        self, tokens: BaselineTokens, window_tokens: int, context_tokens: int | None = None
    ) -> list[BaselineWindow]:
        """Return windows that overlap by half, so that most words are scored twice.

        With `context_tokens`, each word is scored once, with that many tokens on both sides.
        """
        capacity, token_count = self.get_text_capacity(window_tokens), len(tokens.ids)
        first_token_indices, windows = tokens.first_token_indices[:-1], []
        stride = capacity // 2 if context_tokens is None else capacity - 2 * context_tokens
        starts = [*range(0, token_count - capacity, stride), max(token_count - capacity, 0)]
        if context_tokens is None:
            scored_ranges = [(start, start + capacity) for start in starts]
        else:
            boundaries = [start + capacity - context_tokens for start in starts[:-1]]
            scored_ranges = list(pairwise([0, *boundaries, token_count]))
        for start, (start_word, end_word) in zip(
            starts, first_token_indices.searchsorted(scored_ranges), strict=True
        ):
            if start_word < end_word:
                encoder_input = self.build_input(tokens.ids[start : start + capacity])
                indices = (
                    first_token_indices[start_word:end_word] - start + encoder_input.text_offset
                )
                windows.append(BaselineWindow(encoder_input, indices, int(start_word)))
        return windows

    def _encode_word(self, word: str) -> tuple[int, ...]:
        ids = self._backend.encode(word, add_special_tokens=False).ids
        return tuple(ids or [self._unknown_token_id])

    def _build_template(self, second_text: str | None) -> list[tuple[int | None, int]]:
        """Return (id, type) for each special token of an input, and (None, type) for each text."""
        encoding = self._backend.encode("a", second_text)
        template: list[tuple[int | None, int]] = []
        sequence_ids = [None, *encoding.sequence_ids]
        for index, (token_id, type_id) in enumerate(
            zip(encoding.ids, encoding.type_ids, strict=True)
        ):
            if encoding.special_tokens_mask[index]:
                template.append((token_id, type_id))
            elif (
                not template
                or template[-1][0] is not None
                or sequence_ids[index] != sequence_ids[index + 1]
            ):
                template.append((None, type_id))
        return template


def _convert_to_title_case(strings: Sequence[str]) -> list[str]:
    """Title-case upper-case words: headers are title-cased in the entity corpus, unlike real ones.

    An isolated upper-case word of at most five letters is an abbreviation, and is unchanged.
    """
    result = list(strings)
    indices = [index for index, word in enumerate(strings) if len(word) > 1 and word.isalpha()]
    is_upper = [False, *(strings[index].isupper() for index in indices), False]
    for position, index in enumerate(indices, 1):
        if is_upper[position] and (
            is_upper[position - 1] or is_upper[position + 1] or len(strings[index]) > 5
        ):
            result[index] = strings[index].title()
    return result
