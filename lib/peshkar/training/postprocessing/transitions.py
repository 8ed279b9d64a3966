"""Fit a CRF's transition scores to the emissions of a frozen model, with pytorch-crf."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from torchcrf import CRF

from peshkar.annotations import TAGS
from peshkar.models.arrays import FloatArray, IntArray
from peshkar.models.crf import FORBIDDEN_SCORE, IS_INSIDE_TAG, IS_INVALID_TRANSITION
from peshkar.training.core.checkpoints import save_tensors

BATCH_SIZE = 64
MAX_SEQUENCE_WORDS = 256
LEARNING_RATE = 0.02
# A model is overconfident on its training text, so the scores are regularised towards 0.
L2_PENALTY = 2e-3


def fit_transitions(emissions: Sequence[FloatArray], tags: Sequence[IntArray], path: Path) -> None:
    """Fit transition scores by maximum likelihood, and write them to `path`.

    `emissions` has one array (W, 29) for each text, and `tags` has the text's gold tag ids (W,).
    """
    crf = CRF(len(TAGS), batch_first=True)
    with torch.no_grad():
        crf.start_transitions.copy_(torch.tensor(IS_INSIDE_TAG * FORBIDDEN_SCORE))
        crf.transitions.copy_(torch.tensor(IS_INVALID_TRANSITION * FORBIDDEN_SCORE))
        crf.end_transitions.zero_()
    order = np.argsort([len(tag_ids) for tag_ids in tags], kind="stable")
    batches = [order[start : start + BATCH_SIZE] for start in range(0, len(order), BATCH_SIZE)]
    optimiser = torch.optim.Adam(crf.parameters(), LEARNING_RATE)
    for step, index in enumerate(np.random.default_rng(0).permutation(len(batches))):
        padded_emissions, padded_tags = (
            pad_sequence(
                [torch.tensor(arrays[i][:MAX_SEQUENCE_WORDS]) for i in batches[index]],
                batch_first=True,
            )
            for arrays in (emissions, tags)
        )
        lengths = torch.tensor([len(tags[i]) for i in batches[index]])
        mask = torch.arange(padded_tags.shape[1]) < lengths[:, None]
        squared_norm = sum(
            scores[scores > FORBIDDEN_SCORE / 2].square().sum() for scores in crf.parameters()
        )
        loss = L2_PENALTY * squared_norm - crf(
            padded_emissions.float(), padded_tags.long(), mask, reduction="mean"
        )
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / len(batches))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    save_tensors(
        path,
        {
            "start": crf.start_transitions,
            "transitions": crf.transitions,
            "end": crf.end_transitions,
        },
    )
