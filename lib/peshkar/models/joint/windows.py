"""Split a text's tokens into the encoder's input windows.

A word's scores depend slightly on the window boundaries. Windows are therefore aligned to anchors,
which are content-defined boundaries: a passage gets the same windows in a chunk as in the complete
judgment, regardless of its line breaks.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from peshkar.models.arrays import BoolArray, IntArray
from peshkar.models.joint.features import Tokens, WordPieceTokenizer
from peshkar.models.words import Words

# An anchor has the minimum hash within this distance on both sides. It must be a power of two.
ANCHOR_RADIUS_TOKENS = 512
# Windows of a long text are extended to a multiple of this, for which CPU kernels are fastest.
LENGTH_STEP_TOKENS = 32


@dataclass(frozen=True, slots=True)
class Window:
    """`ids` and `types` (L,), including [CLS] and [SEP], and each scored word's index in them."""

    ids: IntArray
    types: IntArray
    first_token_indices: IntArray


def build_windows(
    words: Words, tokenizer: WordPieceTokenizer, *, window_tokens: int, context_tokens: int
) -> list[Window]:
    """Tokenise `words` and call `split_into_windows`."""
    return split_into_windows(
        tokenizer(words),
        window_tokens=window_tokens,
        context_tokens=context_tokens,
        cls_token_id=tokenizer.cls_token_id,
        sep_token_id=tokenizer.sep_token_id,
    )


def split_into_windows(
    tokens: Tokens, *, window_tokens: int, context_tokens: int, cls_token_id: int, sep_token_id: int
) -> list[Window]:
    """Return windows of at most `window_tokens` that score each word exactly once, in order.

    A scored token has at least `context_tokens` on both sides, except near the ends of the text.
    """
    token_count, windows = len(tokens.ids), []
    for core_start, core_end in _split_cores(tokens.ids, window_tokens - 2, context_tokens):
        start_word, end_word = tokens.first_token_indices.searchsorted((core_start, core_end))
        if start_word == end_word:
            continue
        context_start = core_start - context_tokens
        target_length = min(core_end + context_tokens, token_count) - max(context_start, 0)
        length = min(
            target_length + -(target_length + 2) % LENGTH_STEP_TOKENS,
            window_tokens - 2,
            token_count,
        )
        start = min(max(context_start - (length - target_length) // 2, 0), token_count - length)
        ids, types = np.empty(length + 2, np.int32), np.zeros(length + 2, np.int32)
        ids[0], ids[1:-1], ids[-1] = cls_token_id, tokens.ids[start : start + length], sep_token_id
        types[1:-1] = tokens.types[start : start + length]
        windows.append(
            Window(ids, types, tokens.first_token_indices[start_word:end_word] + (1 - start))
        )
    return windows


def stack_windows(
    windows: Sequence[Window], length: int
) -> tuple[IntArray, IntArray, BoolArray, IntArray]:
    """Return padded ids, types and mask (B, length), and first-token indices into B * length."""
    ids = np.zeros((len(windows), length), np.int32)
    types, mask = np.zeros_like(ids), np.zeros(ids.shape, bool)
    for row, window in enumerate(windows):
        end = len(window.ids)
        ids[row, :end], types[row, :end], mask[row, :end] = window.ids, window.types, True
    indices = [window.first_token_indices + row * length for row, window in enumerate(windows)]
    return ids, types, mask, np.concatenate(indices)


def _split_cores(ids: IntArray, capacity: int, context_tokens: int) -> Iterator[tuple[int, int]]:
    """Partition `ids` into cores: the token ranges that one window scores, without its context.

    `capacity` is the number of text tokens in a window. A core is full or ends at an anchor.
    """
    token_count, core_length = len(ids), capacity - 2 * context_tokens
    for start, end in pairwise([0, *_find_anchors(ids), token_count]):
        # There is no context beyond the ends of the text, so the first and last cores are longer.
        boundaries = range(
            start + context_tokens * (start == 0) + core_length,
            end - context_tokens * (end == token_count),
            core_length,
        )
        yield from pairwise([start, *boundaries, end])


def _find_anchors(ids: IntArray) -> list[int]:
    """Return the indices where the hash of four consecutive tokens is a strict local minimum."""
    radius, token_count = ANCHOR_RADIUS_TOKENS, len(ids)
    if token_count <= 2 * radius + 4:
        return []
    hashes = np.zeros(token_count - 3, np.uint64)
    for shift in range(4):
        hashes += ids[shift : token_count - 3 + shift].astype(np.uint64)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    minima = hashes
    for step in range(radius.bit_length() - 1):
        minima = np.minimum(minima[: -(1 << step)], minima[1 << step :])
    candidates = hashes[radius:-radius]
    is_anchor = (candidates < minima[: len(candidates)]) & (candidates < minima[radius + 1 :])
    return [int(index) + radius for index in np.flatnonzero(is_anchor)]
