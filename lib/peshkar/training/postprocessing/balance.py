"""Fit a decision rule for roles that improves the recall of rare roles.

Predicting the most probable role maximises micro F1. Predicting a role for one more sentence,
which has that role with probability p, changes the role's F1 by about
(2p - F1) / (gold count + predicted count). The change is largest for rare roles with a low F1.
The rule ranks each role by p plus the weighted change in macro F1.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from sklearn.metrics import f1_score

from peshkar.annotations import ROLES
from peshkar.annotations.request import Request
from peshkar.chunks.chunker import Chunker
from peshkar.errors import InvalidInputError
from peshkar.evaluation.corpus import Sample, filter_by_task
from peshkar.models.arrays import FloatArray, IntArray
from peshkar.models.bundle import Bundle, write_manifest
from peshkar.models.devices import choose_runtime
from peshkar.models.ensemble import Ensemble, split_passage_words
from peshkar.models.manifest import MANIFEST_FORMAT

# The weight of macro F1 in the objective. Micro F1 has weight 1.
MACRO_F1_WEIGHT = 0.3
ITERATION_COUNT = 3
MIN_JUDGMENTS = 10
# A role whose probabilities sum to less than this keeps a gain of 1 and a cost of 0.
MIN_EXPECTED_SENTENCES = 3
MAX_FOLDS = 30


@dataclass(frozen=True)
class BalanceResult:
    """Pairs of micro and macro F1, in percent. `f1_after` is cross-validated by judgment."""

    f1_before: tuple[float, float]
    f1_after: tuple[float, float]


def balance_bundle(bundle: Bundle, samples: Sequence[Sample]) -> BalanceResult:
    """Write `role_balance` to the manifest. The gold roles are used only to score the result."""
    labelled = filter_by_task("roles", samples)
    if "roles" not in bundle.tasks or len(labelled) < MIN_JUDGMENTS:
        raise InvalidInputError(
            f"balancing needs a model with the task 'roles' and {MIN_JUDGMENTS} judgments "
            f"labelled with roles, but {bundle.directory} has tasks {sorted(bundle.tasks)} "
            f"and FILES have {len(labelled)} such judgments"
        )
    model = Ensemble(bundle, choose_runtime())
    probabilities = np.concatenate([_predict_probabilities(model, sample) for sample in labelled])
    gold = np.array([ROLES.index(span.label) for sample in labelled for span in sample.roles])
    folds = np.repeat(
        np.arange(len(labelled)) % MAX_FOLDS, [len(sample.roles) for sample in labelled]
    )
    predicted = np.empty_like(gold)
    for fold in np.unique(folds):
        in_fold = folds == fold
        predicted[in_fold] = _select_roles(
            probabilities[in_fold], fit_balance(probabilities[~in_fold])
        )
    balance = map(tuple, fit_balance(probabilities).round(3).tolist())
    config = replace(bundle.manifest.ensemble, role_balance=dict(zip(ROLES, balance, strict=True)))
    write_manifest(
        bundle.directory, replace(bundle.manifest, format=MANIFEST_FORMAT, ensemble=config)
    )
    return BalanceResult(_compute_f1(gold, probabilities.argmax(1)), _compute_f1(gold, predicted))


def fit_balance(probabilities: FloatArray) -> FloatArray:
    """Return each role's gain and cost (13, 2), from the role `probabilities` (S, 13).

    Counts are expected values under `probabilities`. Gold counts would be too noisy for a rare
    role, whose F1 changes greatly with a single sentence.
    """
    role_count, balance = len(ROLES), np.tile([1.0, 0.0], (len(ROLES), 1))
    expected_counts = probabilities.sum(0)
    for _ in range(ITERATION_COUNT):
        predicted = _select_roles(probabilities, balance)
        denominators = expected_counts + np.bincount(predicted, minlength=role_count) + 1
        f1 = (
            2
            * np.bincount(
                predicted, probabilities[np.arange(len(predicted)), predicted], role_count
            )
            / denominators
        )
        weights = MACRO_F1_WEIGHT * len(probabilities) / role_count / denominators
        weights *= expected_counts >= MIN_EXPECTED_SENTENCES
        balance = np.stack([1 + 2 * weights, f1 * weights], 1)
    return balance


def _select_roles(probabilities: FloatArray, balance: FloatArray) -> IntArray:
    return np.asarray((probabilities * balance[:, 0] - balance[:, 1]).argmax(1))


def _predict_probabilities(model: Ensemble, sample: Sample) -> FloatArray:
    """Return role probabilities (S, 13), with `sample` chunked as at inference time."""
    chunker = Chunker(Request(sentences=[(span.start, span.end) for span in sample.roles]))
    chunk_probabilities, core_start = [], 0
    for chunk in (*chunker.feed_text(sample.text), chunker.flush_last_chunk()):
        if chunk.passage.sentences:
            words, spans = split_passage_words(chunk.passage), np.array(chunk.passage.sentences)
            (scores,) = model.score_passages([chunk.passage], [words])
            starts = chunk.offset + spans[:, 0]
            chunk_probabilities.append(
                model.compute_role_probabilities(words, scores, words.get_word_ranges(spans))[
                    (core_start <= starts) & (starts < chunk.core_end)
                ]
            )
        core_start = chunk.core_end
    return np.concatenate(chunk_probabilities)


def _compute_f1(gold: IntArray, predicted: IntArray) -> tuple[float, float]:
    micro, macro = (100 * f1_score(gold, predicted, average=name) for name in ("micro", "macro"))
    return micro, macro
