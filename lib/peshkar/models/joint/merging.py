"""Merge a window's tokens into groups on a CPU. `gate.py` has the same computation in torch.

Dimensions: L tokens, G groups, and the hidden size D.
"""

from dataclasses import dataclass

import numpy as np

from peshkar.models.arrays import FloatArray, IntArray
from peshkar.models.joint.weights import GateConfig, Weights


@dataclass(frozen=True, slots=True)
class MergedWindow:
    """Each group's `vectors` (G, D), `attention_biases` (G,) and `output_scales` (G,).

    `group_indices` (L,) maps each token to its group.
    """

    vectors: FloatArray
    attention_biases: FloatArray
    output_scales: FloatArray
    group_indices: IntArray


def assign_groups(logits: FloatArray, config: GateConfig) -> IntArray:
    """Return each token's group index (L,) for the gate's `logits` (L, 2)."""
    in_entity = logits[:, 0] > config.entity_logit_threshold
    is_single = in_entity | (logits[:, 1] > config.start_logit_threshold)
    is_single[1:] |= in_entity[:-1]
    is_single[:-1] |= in_entity[1:]
    is_single[[0, -1]] = True
    positions = np.arange(len(logits))
    distances = positions - np.maximum.accumulate(positions * is_single)
    starts_group = is_single | ((distances - 1) % config.max_group_size == 0)
    return np.asarray(np.cumsum(starts_group) - 1)


def merge_tokens(weights: Weights, hidden: FloatArray, logits: FloatArray) -> MergedWindow:
    """Merge the token vectors `hidden` (L, D). The result depends on this window alone."""
    assert weights.config.gate
    group_indices = assign_groups(logits, weights.config.gate)
    sizes = np.bincount(group_indices)
    rows, first_tokens = sizes - 1, np.cumsum(sizes) - sizes
    # This is several times faster than np.add.reduceat, which loops over the columns.
    vectors = hidden[first_tokens]
    for position in range(1, sizes.max()):
        groups = np.flatnonzero(sizes > position)
        vectors[groups] += hidden[first_tokens[groups] + position]
    vectors *= weights["gate.input_scales"][rows, None]
    vectors += weights["gate.size_embeddings"][rows]
    return MergedWindow(
        vectors,
        weights["gate.attention_biases"][rows],
        weights["gate.output_scales"][rows],
        group_indices,
    )
