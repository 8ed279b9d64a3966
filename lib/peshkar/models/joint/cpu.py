"""Run the joint network on a CPU with OpenVINO, without importing torch.

OpenVINO compiles and caches kernels for each input shape: up to 7 MB for each token count of a
batch, and 0.4 MB for each sentence count. Recompiling takes longer than encoding a sentence. Inputs
are therefore padded to one of a few sizes, which does not change the results.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from itertools import chain, pairwise
from queue import LifoQueue
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peshkar.models.arrays import FloatArray
from peshkar.models.joint.graph import (
    build_encoder_graph,
    build_lower_graph,
    build_role_head_graph,
    build_upper_graph,
    build_word_head_graph,
    compile_graph,
)
from peshkar.models.joint.merging import MergedWindow, merge_tokens
from peshkar.models.joint.weights import PADDING_BIAS, Weights
from peshkar.models.joint.windows import Window, stack_windows

# A larger batch is no faster. With several threads the limit is halved, to balance their load.
MAX_BATCH_TOKENS = 1024
# This size is nearly as fast, so larger batches are used only if they are multiples of it.
SMALL_BATCH_TOKENS = 256
# A window's word vectors (W, D), tag emissions (W, 29) and sentence start probabilities (W,).
type WindowScores = tuple[FloatArray, FloatArray, FloatArray]


class CompiledGraph:
    """A compiled graph that runs up to `threads` calls concurrently. Further calls block."""

    def __init__(self, graph: Any, *, threads: int, force_float32: bool = False) -> None:
        self._compile = partial(compile_graph, graph, force_float32=force_float32)
        # Each concurrent caller has a compiled model of its own, which is created on first use.
        self._idle_requests: LifoQueue[Any] = LifoQueue()
        for _ in range(threads):
            self._idle_requests.put(None)

    def __call__(self, *inputs: Any) -> tuple[FloatArray, ...]:
        request = self._idle_requests.get()
        try:
            request = request or self._compile().create_infer_request()
            return tuple(request.infer(inputs, share_inputs=True).to_tuple())
        finally:
            self._idle_requests.put(request)


class CpuBackend:
    def __init__(self, weights: Weights, threads: int) -> None:
        self._weights, self._threads = weights, threads
        self._parallel_map = ThreadPoolExecutor(threads).map if threads > 1 else map

    @cached_property
    def _encoder(self) -> CompiledGraph:
        return CompiledGraph(build_encoder_graph(self._weights), threads=self._threads)

    @cached_property
    def _lower_layers(self) -> CompiledGraph:
        return CompiledGraph(build_lower_graph(self._weights), threads=self._threads)

    @cached_property
    def _upper_layers(self) -> CompiledGraph:
        return CompiledGraph(build_upper_graph(self._weights), threads=self._threads)

    @cached_property
    def _word_heads(self) -> CompiledGraph:
        return CompiledGraph(
            build_word_head_graph(self._weights), threads=self._threads, force_float32=True
        )

    @cached_property
    def _role_head(self) -> CompiledGraph:
        return CompiledGraph(build_role_head_graph(self._weights), threads=1, force_float32=True)

    def encode_windows(self, windows: Sequence[Window]) -> list[WindowScores]:
        lengths = [len(window.ids) for window in windows]
        if not self._weights.config.gate:
            encode = partial(self._encode_batch, self._encoder, self._word_heads)
            return self._map_batches(encode, windows, lengths)
        # Each padded length depends on its window alone, and so does the rounding of attention.
        merged = self._map_batches(
            partial(self._merge_batch, self._lower_layers),
            windows,
            list(map(self._pad_length, lengths)),
        )
        return self._map_batches(
            partial(self._encode_merged_batch, self._upper_layers, self._word_heads),
            list(zip(windows, merged, strict=True)),
            [_pad_group_count(window) for window in merged],
        )

    def _map_batches[Item, Result](
        self,
        run_batch: Callable[[list[Item]], list[Result]],
        items: Sequence[Item],
        lengths: Sequence[int],
    ) -> list[Result]:
        """Apply `run_batch` to batches of equal length, and return results in input order."""
        batches = list(_batch_by_length(lengths, MAX_BATCH_TOKENS // min(self._threads, 2)))
        inputs = [[items[index] for index in batch] for batch in batches]
        outputs = (self._parallel_map if len(batches) > 1 else map)(run_batch, inputs)
        results = dict(zip(chain(*batches), chain(*outputs), strict=True))
        return [results[index] for index in range(len(items))]

    def _encode_batch(
        self, encoder: CompiledGraph, word_heads: CompiledGraph, windows: list[Window]
    ) -> list[WindowScores]:
        length, max_length = len(windows[0].ids), self._weights.config.max_positions
        padded_length = min(_round_up_size(len(windows) * length) // len(windows), max_length)
        ids, types, _, indices = stack_windows(windows, padded_length)
        indices = _pad_rows(indices, _round_up_size(len(indices), sizes_per_doubling=8))
        (vectors,) = encoder(ids, types, indices, np.array([length], np.int32))
        return _score_words(word_heads, vectors, windows=windows)

    def _merge_batch(
        self, lower_layers: CompiledGraph, windows: list[Window]
    ) -> list[MergedWindow]:
        ids, types, mask, _ = stack_windows(windows, self._pad_length(len(windows[0].ids)))
        outputs = lower_layers(ids, types, np.where(mask, 0, np.float32(PADDING_BIAS)))
        hidden, logits = (array.reshape(*ids.shape, -1) for array in outputs)
        return [
            merge_tokens(self._weights, hidden[row, :length], logits[row, :length])
            for row, length in enumerate(mask.sum(1))
        ]

    def _encode_merged_batch(
        self,
        upper_layers: CompiledGraph,
        word_heads: CompiledGraph,
        batch: list[tuple[Window, MergedWindow]],
    ) -> list[WindowScores]:
        shape = len(batch), _pad_group_count(batch[0][1])
        inputs = np.zeros((*shape, self._weights.config.hidden_size), np.float32)
        biases = np.full(shape, PADDING_BIAS, np.float32)
        indices, scales = [], []
        for row, (window, merged) in enumerate(batch):
            inputs[row, : len(merged.vectors)] = merged.vectors
            biases[row, : len(merged.vectors)] = merged.attention_biases
            groups = merged.group_indices[window.first_token_indices]
            indices.append(row * shape[1] + groups)
            scales.append(merged.output_scales[groups])
        (outputs,) = upper_layers(inputs.reshape(biases.size, -1), biases)
        vectors = outputs[np.concatenate(indices)] * np.concatenate(scales)[:, None]
        vectors = _pad_rows(vectors, _round_up_size(len(vectors), sizes_per_doubling=8))
        return _score_words(word_heads, vectors, windows=[window for window, _ in batch])

    def _pad_length(self, length: int) -> int:
        return min(_round_up_size(length), self._weights.config.max_positions)

    def predict_roles(self, sentences: FloatArray) -> FloatArray:
        count, padded_count = len(sentences), _round_up_size(len(sentences), min_step=1)
        reverse_indices = np.arange(padded_count, dtype=np.int32)
        reverse_indices[:count] = np.arange(count)[::-1]
        return self._role_head(_pad_rows(sentences, padded_count), reverse_indices)[0][:count]


def _score_words(
    word_heads: CompiledGraph, vectors: FloatArray, *, windows: list[Window]
) -> list[WindowScores]:
    """Split the outputs for `vectors` by window. Rows after the windows' words are padding."""
    emissions, start_probabilities = word_heads(vectors)
    boundaries = np.cumsum([0, *(len(window.first_token_indices) for window in windows)])
    return [
        (vectors[start:end], emissions[start:end], start_probabilities[start:end, 0])
        for start, end in pairwise(boundaries.tolist())
    ]


def _pad_group_count(window: MergedWindow) -> int:
    return _round_up_size(len(window.vectors), sizes_per_doubling=8)


def _round_up_size(size: int, *, sizes_per_doubling: int = 4, min_step: int = 16) -> int:
    """Round `size` up. By default the results are 16, 32, ..., 112, 128, 160, 192 and so on."""
    return size + -size % max((1 << size.bit_length()) // (2 * sizes_per_doubling), min_step)


def _pad_rows(rows: NDArray[Any], row_count: int) -> NDArray[Any]:
    padded = np.zeros((row_count, *rows.shape[1:]), rows.dtype)
    padded[: len(rows)] = rows
    return padded


def _batch_by_length(lengths: Sequence[int], max_tokens: int) -> Iterator[list[int]]:
    """Yield batches of indices into `lengths`. All items of a batch have the same length."""
    indices_by_length = defaultdict(list)
    for index, length in enumerate(lengths):
        indices_by_length[length].append(index)
    for length, indices in indices_by_length.items():
        while indices:
            batch_size = _choose_batch_size(length, min(len(indices), max_tokens // length))
            yield indices[:batch_size]
            del indices[:batch_size]


def _choose_batch_size(length: int, max_size: int) -> int:
    """Return the largest batch size at which equally padded windows add up to a rounded size."""
    for size in range(max_size, 1, -1):
        token_count = size * length
        is_small = token_count <= SMALL_BATCH_TOKENS and _round_up_size(token_count) % size == 0
        if is_small or token_count % SMALL_BATCH_TOKENS == 0:
            return size
    return 1
