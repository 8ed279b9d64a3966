"""Layers for variable-length sequences, which are passed as lists of unpadded (L, D) tensors."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import sdpa_kernel

from peshkar.models.arrays import IntArray
from peshkar.models.joint.network import GPU_ATTENTION_BACKENDS

# The size of one forward pass, including padding. A CPU is fastest if the pass fits in its cache.
MAX_GROUP_TOKENS = {"cpu": 2048, "cuda": 32_768}
# This much padding costs about as much as an additional forward pass.
MAX_PADDING_TOKENS = {"cpu": 128, "cuda": 8192}


def round_up_length(length: int) -> int:
    """Round `length` up to a multiple of 8, because kernels are compiled for each shape."""
    return length + -length % 8


def map_length_groups(
    lengths: Sequence[int],
    compute_group: Callable[[Sequence[int]], Sequence[Tensor]],
    device: torch.device,
) -> list[Tensor]:
    """Call `compute_group` on indices with similar `lengths`. Return the results in index order."""
    results: dict[int, Tensor] = {}
    with sdpa_kernel(GPU_ATTENTION_BACKENDS) if device.type == "cuda" else nullcontext():
        for group in _group_by_length(
            lengths, MAX_GROUP_TOKENS[device.type], MAX_PADDING_TOKENS[device.type]
        ):
            results.update(zip(group, compute_group(group), strict=True))
    return [results[index] for index in range(len(lengths))]


def _group_by_length(
    lengths: Sequence[int], max_tokens: int, max_padding: int
) -> Iterator[list[int]]:
    group: list[int] = []
    padding = 0
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        if group:
            max_length = lengths[group[0]]
            padding += max_length - lengths[index]
            if padding > max_padding or max_length * (len(group) + 1) > max_tokens:
                yield group
                group, padding = [], 0
        group.append(index)
    if group:
        yield group


def pad_sequences(sequences: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Return a batch (B, L, ...) zero-padded on the right, and a mask (B, L), False on padding."""
    rows = torch.cat(list(sequences))
    lengths = torch.tensor([len(sequence) for sequence in sequences], device=rows.device)
    mask = torch.arange(max(map(len, sequences)), device=rows.device) < lengths[:, None]
    # torch's pad_sequence is slower: its backward pass copies the batch once for each sequence.
    batch = rows.new_zeros(*mask.shape, *rows.shape[1:])
    batch[mask] = rows
    return batch, mask


def average_ranges(vectors: Tensor, ranges: IntArray) -> Tensor:
    """Return the mean (S, D) of `vectors` (W, D) over each of the non-empty `ranges` (S, 2)."""
    sizes = ranges[:, 1] - ranges[:, 0]
    row_indices = np.arange(sizes.sum()) + np.repeat(ranges[:, 1] - sizes.cumsum(), sizes)
    range_indices = torch.as_tensor(np.repeat(np.arange(len(sizes)), sizes), device=vectors.device)
    rows = vectors[torch.as_tensor(row_indices, device=vectors.device)].float()
    sums = rows.new_zeros(len(sizes), rows.shape[1]).index_add(0, range_indices, rows)
    return sums / torch.as_tensor(sizes).to(sums)[:, None]


def average_sequences(sequences: Sequence[Tensor]) -> Tensor:
    """Return the mean vector of each sequence, as (B, D)."""
    return torch.stack([sequence.float().mean(0) for sequence in sequences])


class BiLstm(nn.Module):
    """Maps each sequence (L, input_size) to (L, 2 * hidden_size).

    Each direction is a separate LSTM over right-padded rows, so padding never precedes a real
    position. This avoids packed sequences, which have no fast CPU kernel.
    """

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.forward_lstm = nn.LSTM(input_size, hidden_size, batch_first=True)
        self.backward_lstm = nn.LSTM(input_size, hidden_size, batch_first=True)

    @torch.no_grad()
    def initialise_open_gates(self) -> Self:
        """Initialise with open input and output gates, and a mostly closed forget gate.

        Each output then depends mainly on its own position. With torch's default initialisation,
        two stacked layers attenuate and mix their inputs, and tagging converges slowly.
        """
        for lstm in (self.forward_lstm, self.backward_lstm):
            nn.init.xavier_uniform_(lstm.get_parameter("weight_ih_l0"), gain=2)
            # torch's gate order is input, forget, cell, output.
            gate_biases = torch.tensor([2.0, -1.0, 0.0, 2.0]).repeat_interleave(lstm.hidden_size)
            lstm.get_parameter("bias_ih_l0").copy_(gate_biases)
        return self

    def forward(self, sequences: Sequence[Tensor]) -> list[Tensor]:
        def encode_group(group: Sequence[int]) -> Sequence[Tensor]:
            lengths = [len(sequences[index]) for index in group]
            batch, mask = pad_sequences([sequences[index] for index in group])
            rows, columns = mask.nonzero(as_tuple=True)
            reverse_indices = rows, mask.sum(1)[rows] - 1 - columns
            reversed_batch = torch.zeros_like(batch).index_put(reverse_indices, batch[mask])
            states = [
                self.forward_lstm(batch)[0][mask],
                self.backward_lstm(reversed_batch)[0][reverse_indices],
            ]
            return list(torch.cat(states, 1).split(lengths))

        return map_length_groups([*map(len, sequences)], encode_group, sequences[0].device)


class AttentionPool(nn.Module):
    """Maps B sequences (L, input_size) to (B, head_count * input_size): a weighted mean by head."""

    def __init__(self, input_size: int, attention_size: int, head_count: int) -> None:
        super().__init__()
        self.score = nn.Sequential(
            nn.Linear(input_size, attention_size),
            nn.Tanh(),
            nn.Linear(attention_size, head_count, bias=False),
        )

    def forward(self, sequences: Sequence[Tensor]) -> Tensor:
        def pool_group(group: Sequence[int]) -> Sequence[Tensor]:
            batch, mask = pad_sequences([sequences[index] for index in group])
            weights = self.score(batch).masked_fill(~mask[..., None], -torch.inf).softmax(1)
            return torch.bmm(weights.transpose(1, 2), batch).flatten(1).unbind()

        return torch.stack(
            map_length_groups([*map(len, sequences)], pool_group, sequences[0].device)
        )
