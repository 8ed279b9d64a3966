"""The token gate in torch. `merging.py` has the same computation in numpy.

After the lower layers, the gate merges runs of tokens that are unlikely to be in an entity or to
start a sentence, so that the upper layers process fewer vectors.

Dimensions: B windows, L tokens, G groups, and the hidden size D.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from peshkar.models.joint.weights import PADDING_BIAS, GateConfig

# The mean of several vectors is shorter than each, so sums are divided by size ** this.
INITIAL_SIZE_EXPONENT = 0.8


class TokenGate(nn.Module):
    """Each table has one row for each group size from 1 to `config.max_group_size`."""

    def __init__(self, config: GateConfig, hidden_size: int) -> None:
        super().__init__()
        self.config, self.has_fixed_shape = config, False
        self.hidden = nn.Linear(hidden_size, config.hidden_size)
        self.output = nn.Linear(config.hidden_size, 2)
        sizes = torch.arange(1.0, config.max_group_size + 1)
        self.input_scales = nn.Parameter(sizes**-INITIAL_SIZE_EXPONENT)
        self.size_embeddings = nn.Parameter(torch.zeros(len(sizes), hidden_size))
        # A group gets the attention that its tokens would get together.
        self.attention_biases = nn.Parameter(sizes.log())
        self.output_scales = nn.Parameter(torch.ones(len(sizes)))

    def forward(self, hidden: Tensor) -> Tensor:
        """Return logits (B, L, 2) that a token is in an entity, and that it starts a sentence."""
        logits: Tensor = self.output(functional.relu(self.hidden(hidden)))
        return logits

    def assign_groups(self, logits: Tensor, mask: Tensor) -> Tensor:
        """Return each token's group index (B, L), or -1 where `mask` is False."""
        in_entity = (logits[..., 0] > self.config.entity_logit_threshold) & mask
        is_single = in_entity | (logits[..., 1] > self.config.start_logit_threshold)
        is_single[:, 1:] |= in_entity[:, :-1]
        is_single[:, :-1] |= in_entity[:, 1:]
        positions = torch.arange(mask.shape[1], device=mask.device)
        is_single |= (positions == 0) | (positions == mask.sum(1, keepdim=True) - 1)
        distances = positions - (positions * is_single).cummax(1).values
        starts_group = is_single | ((distances - 1) % self.config.max_group_size == 0)
        return (starts_group.cumsum(1) - 1).masked_fill(~mask, -1)

    def merge_tokens(self, hidden: Tensor, groups: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return each group's vector (B, G, D), attention bias (B, G) and output scale (B, G).

        G is the largest group count in the batch, or L with `has_fixed_shape`.
        """
        group_count = groups.shape[1] if self.has_fixed_shape else int(groups.max()) + 1
        membership = groups[:, None, :] == torch.arange(group_count, device=groups.device)[:, None]
        sizes = membership.sum(2)
        rows = (sizes - 1).clamp(min=0)
        # Unlike a scatter, a matrix product adds in a fixed order.
        sums = membership.to(hidden.dtype) @ hidden
        merged = sums * self.input_scales[rows, None] + self.size_embeddings[rows]
        biases = self.attention_biases[rows].masked_fill(sizes == 0, PADDING_BIAS)
        return merged, biases, self.output_scales[rows]
