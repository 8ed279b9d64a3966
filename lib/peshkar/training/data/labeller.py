"""Fill in an example's missing labels with the mean probabilities of a bundle's members."""

import numpy as np
import torch

from peshkar.annotations.predictions import Passage
from peshkar.models.bundle import Bundle
from peshkar.models.crf import IS_INSIDE_TAG
from peshkar.models.ensemble import Ensemble
from peshkar.models.member import Runtime
from peshkar.training.core.run import TrainingRun
from peshkar.training.data.examples import (
    Example,
    SentenceTargets,
    TagTargets,
    get_sentence_ranges,
)


class Labeller:
    """Gold roles and sentence starts are mixed with predictions, with weight `gold_label_weight`.

    Gold tags are kept unchanged.
    """

    def __init__(self, bundle: Bundle, run: TrainingRun, gold_label_weight: float) -> None:
        self._model = Ensemble(bundle, Runtime(str(run.torch_device), torch.get_num_threads()))
        self._gold_label_weight = gold_label_weight

    def label_example(self, example: Example) -> Example:
        words, gold, model = example.words, example.sentences, self._model
        (member_scores,) = model.score_passages([Passage(words.text)], [words])
        tag_probabilities = model.average_scores(
            "entities",
            {
                name: None if scores.tag_emissions is None else np.exp(scores.tag_emissions)
                for name, scores in member_scores.items()
            },
        )
        start_probabilities = model.average_scores(
            "sentences",
            {name: scores.sentence_start_probabilities for name, scores in member_scores.items()},
        )
        assert start_probabilities is not None
        tags = example.tags
        if tag_probabilities is not None:
            tags = tags or TagTargets.from_probabilities(tag_probabilities)
            # A sentence cannot start inside an entity.
            inside_probabilities = tag_probabilities[:, IS_INSIDE_TAG].sum(1)
            start_probabilities = start_probabilities * (1 - inside_probabilities).clip(0, 1)
        start_probabilities[0] = 1
        is_start = gold.is_start if gold else start_probabilities > 0.5
        role_probabilities = model.compute_role_probabilities(
            words, member_scores, get_sentence_ranges(is_start)
        )
        predicted = SentenceTargets(
            is_start, start_probabilities.astype(np.float16), role_probabilities.astype(np.float32)
        )
        return Example(words, tags, self._mix_targets(gold, predicted) if gold else predicted)

    def _mix_targets(self, gold: SentenceTargets, predicted: SentenceTargets) -> SentenceTargets:
        start_differences = np.nan_to_num(gold.start_probabilities - predicted.start_probabilities)
        # An unlabelled sentence has a row of zeros, and therefore a gold weight of 0.
        weights = self._gold_label_weight * gold.role_probabilities.sum(1, keepdims=True)
        return SentenceTargets(
            gold.is_start,
            predicted.start_probabilities + self._gold_label_weight * start_differences,
            weights * gold.role_probabilities + (1 - weights) * predicted.role_probabilities,
        )
