"""A trainable conditional random field for variable-length sequences, based on pytorch-crf."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchcrf import CRF

from peshkar.models.baselines.layers import pad_sequences


class TrainableCrf(nn.Module):
    def __init__(self, class_count: int) -> None:
        super().__init__()
        self.chain_crf = CRF(class_count, batch_first=True)

    def compute_loss(self, emissions: Sequence[Tensor], labels: Sequence[Tensor]) -> Tensor:
        """Return the mean negative log-likelihood of `labels` (L,) under `emissions` (L, C)."""
        batch, mask = pad_sequences(emissions)
        log_likelihood: Tensor = self.chain_crf(
            batch.float(), pad_sequences(labels)[0], mask, "token_mean"
        )
        return -log_likelihood

    def compute_marginals(self, emissions: Tensor) -> Tensor:
        """Return the marginal class probabilities (L, C) for `emissions` (L, C)."""
        # The gradient of a path's log-likelihood is the one-hot path minus the marginals.
        with torch.enable_grad():
            scores = emissions.detach().float().requires_grad_()
            path = scores.argmax(1)
            mask = torch.ones_like(path, dtype=torch.bool)
            log_likelihood = self.chain_crf(scores[None], path[None], mask[None])
            (gradient,) = torch.autograd.grad(log_likelihood, scores)
        marginals = (functional.one_hot(path, scores.shape[1]) - gradient).clamp(min=0)
        return marginals / marginals.sum(1, keepdim=True)

    def get_transition_scores(self) -> dict[str, Tensor]:
        """Return the parameters under the keys of a bundle's CRF file."""
        return {
            "start": self.chain_crf.start_transitions,
            "transitions": self.chain_crf.transitions,
            "end": self.chain_crf.end_transitions,
        }
