"""The losses of a network with tag, sentence-start and role heads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from peshkar.models.baselines.layers import average_ranges
from peshkar.training.data.examples import (
    Example,
    SentenceTargets,
    TagTargets,
    concatenate_tags,
    get_sentence_ranges,
)


class TaskHeads(Protocol):
    """The output layers that a joint network and a teacher both have."""

    @property
    def tag_head(self) -> nn.Linear: ...

    @property
    def sentence_start_head(self) -> nn.Linear: ...

    def compute_role_logits(self, vectors: Tensor, sentence_counts: Sequence[int], /) -> Tensor: ...


@dataclass(frozen=True)
class LossWeights:
    """The word-level losses weigh more, because most words are trivial negatives for both."""

    tags: float = 8.0
    sentence_starts: float = 6.0
    roles: float = 1.0
    # The mean squared error between word vectors and a teacher's.
    vectors: float = 3.0


def compute_joint_loss(
    heads: TaskHeads, word_vectors: Tensor, examples: Sequence[Example], weights: LossWeights
) -> Tensor:
    """Return the weighted sum of the three losses, each averaged over its labelled items.

    `word_vectors` (W, D) has one row for each word of `examples`, in order.
    """
    # The heads are small, and an LSTM over packed sequences has no bfloat16 kernel on a CPU.
    with torch.autocast(word_vectors.device.type, enabled=False):
        vectors = word_vectors.float()
        loss = weights.tags * compute_tag_loss(heads.tag_head(vectors), concatenate_tags(examples))
        if targets := [example.sentences for example in examples if example.sentences]:
            has_targets = np.repeat(
                [example.sentences is not None for example in examples], [*map(len, examples)]
            )
            vectors = vectors[torch.as_tensor(has_targets, device=vectors.device)]
            loss = loss + weights.sentence_starts * compute_sentence_start_loss(
                heads.sentence_start_head(vectors)[:, 0], targets
            )
            loss = loss + weights.roles * compute_role_loss(heads, vectors, targets)
    return loss


def compute_tag_loss(logits: Tensor, targets: TagTargets) -> Tensor:
    """Return the cross-entropy of `logits` (W, 29), averaged over the tagged words."""
    ids = torch.as_tensor(targets.ids, dtype=torch.long, device=logits.device)
    probabilities = torch.as_tensor(targets.probabilities).to(logits)
    total_loss = -(logits.log_softmax(1).gather(1, ids) * probabilities).sum()
    return total_loss / probabilities.sum().clamp(min=1)


def compute_sentence_start_loss(logits: Tensor, targets: Sequence[SentenceTargets]) -> Tensor:
    """Return the binary cross-entropy of `logits` (W,), averaged over the labelled words."""
    probabilities = torch.as_tensor(
        np.concatenate([target.start_probabilities for target in targets])
    ).to(logits)
    is_labelled = ~probabilities.isnan()
    total_loss = functional.binary_cross_entropy_with_logits(
        logits[is_labelled], probabilities[is_labelled], reduction="sum"
    )
    return total_loss / is_labelled.sum().clamp(min=1)


def compute_role_loss(
    heads: TaskHeads, word_vectors: Tensor, targets: Sequence[SentenceTargets]
) -> Tensor:
    """Return the cross-entropy of the role logits, averaged over the labelled sentences."""
    logits = heads.compute_role_logits(
        average_ranges(
            word_vectors,
            get_sentence_ranges(np.concatenate([target.is_start for target in targets])),
        ),
        [len(target.role_probabilities) for target in targets],
    )
    probabilities = torch.as_tensor(
        np.concatenate([target.role_probabilities for target in targets])
    ).to(logits)
    total_loss = functional.cross_entropy(logits, probabilities, reduction="sum")
    return total_loss / probabilities.sum().clamp(min=1)


def compute_distillation_loss(
    heads: TaskHeads, word_vectors: Tensor, target_vectors: Tensor, word_counts: Sequence[int]
) -> Tensor:
    """Return how far `word_vectors` (W, D) and the heads' outputs are from `target_vectors`'.

    The words are those of texts with `word_counts` words each.
    """
    with torch.autocast(word_vectors.device.type, enabled=False):
        vectors, targets, weights = word_vectors.float(), target_vectors.float(), LossWeights()
        tag_loss, start_loss = map(
            compute_divergence, *(compute_word_logits(heads, words) for words in (vectors, targets))
        )
        return (
            weights.tags * tag_loss
            + weights.sentence_starts * start_loss
            + weights.roles * compute_role_divergence(heads, vectors, targets, word_counts)
            + weights.vectors * functional.mse_loss(vectors, targets)
        )


def compute_word_logits(heads: TaskHeads, word_vectors: Tensor) -> tuple[Tensor, Tensor]:
    """Return logits over the tags (W, 29), and over "continues" and "starts a sentence" (W, 2)."""
    start_logits = functional.pad(heads.sentence_start_head(word_vectors), (1, 0))
    return heads.tag_head(word_vectors), start_logits


def compute_role_divergence(
    heads: TaskHeads, word_vectors: Tensor, target_vectors: Tensor, word_counts: Sequence[int]
) -> Tensor:
    """Compare the roles of the sentences that `heads` find in `target_vectors`."""
    is_start = (heads.sentence_start_head(target_vectors)[:, 0] > 0).cpu().numpy()
    first_words = np.cumsum([0, *word_counts[:-1]])
    is_start[first_words] = True
    ranges = get_sentence_ranges(is_start)
    sentence_counts = np.add.reduceat(is_start, first_words, dtype=int).tolist()
    logits, target_logits = (
        heads.compute_role_logits(average_ranges(vectors, ranges), sentence_counts)
        for vectors in (word_vectors, target_vectors)
    )
    return compute_divergence(logits, target_logits)


def compute_divergence(logits: Tensor, target_logits: Tensor) -> Tensor:
    """Return the mean Kullback-Leibler divergence of the rows of `logits` from the targets."""
    return functional.kl_div(
        logits.log_softmax(1), target_logits.log_softmax(1), reduction="batchmean", log_target=True
    )
