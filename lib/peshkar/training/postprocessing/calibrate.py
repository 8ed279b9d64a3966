"""Calibrate a bundle's confidences on held-out labelled text, by Platt scaling."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from peshkar.annotations import LABELS, ROLES
from peshkar.annotations.predictions import Passage
from peshkar.errors import InvalidInputError
from peshkar.evaluation.calibration import compute_calibration_error
from peshkar.evaluation.corpus import Sample, filter_by_task
from peshkar.models.bundle import Bundle, write_manifest
from peshkar.models.devices import choose_runtime
from peshkar.models.ensemble import Ensemble

FOLD_COUNT = 5
MIN_ERROR_COUNT = 20
IDENTITY_CALIBRATION = (1.0, 0.0)
# A prediction's confidence, whether it is correct, and the index of its sample.
type GradedPrediction = tuple[float, bool, int]


@dataclass(frozen=True)
class CalibrationResult:
    """The fitted slope and intercept, and the expected calibration errors without and with them.

    `error_after` is cross-validated by sample.
    """

    calibration: tuple[float, float]
    error_before: float
    error_after: float


def calibrate_bundle(bundle: Bundle, samples: Sequence[Sample]) -> dict[str, CalibrationResult]:
    """Write a calibration to the manifest for each task that `samples` are labelled for."""
    manifest, config, results = bundle.manifest, bundle.manifest.ensemble, {}
    uncalibrated = replace(
        config, role_calibration=IDENTITY_CALIBRATION, entity_calibration=IDENTITY_CALIBRATION
    )
    model = Ensemble(
        Bundle(bundle.directory, replace(manifest, ensemble=uncalibrated)), choose_runtime()
    )
    if "roles" in bundle.tasks and (labelled := filter_by_task("roles", samples)):
        results["roles"] = _fit_calibration("roles", _grade_roles(model, labelled))
        config = replace(config, role_calibration=results["roles"].calibration)
    if "entities" in bundle.tasks and (labelled := filter_by_task("entities", samples)):
        results["entities"] = _fit_calibration("entities", _grade_entities(model, labelled))
        config = replace(config, entity_calibration=results["entities"].calibration)
    write_manifest(bundle.directory, replace(manifest, ensemble=config))
    return results


def _grade_roles(model: Ensemble, samples: Sequence[Sample]) -> list[GradedPrediction]:
    graded = []
    for index, sample in enumerate(samples):
        spans = tuple((span.start, span.end) for span in sample.roles)
        (sentences,) = model.annotate([Passage(sample.text, entities=False, sentences=spans)])
        graded += [
            (sentence.confidence or 0.0, sentence.role == ROLES.index(span.label), index)
            for sentence, span in zip(sentences, sample.roles, strict=True)
        ]
    return graded


def _grade_entities(model: Ensemble, samples: Sequence[Sample]) -> list[GradedPrediction]:
    graded = []
    for index, sample in enumerate(samples):
        gold = {(span.start, span.end, LABELS.index(span.label)) for span in sample.entities}
        (sentences,) = model.annotate([Passage(sample.text, roles=False)])
        graded += [
            (entity.confidence, entity[:3] in gold, index)
            for sentence in sentences
            for entity in sentence.entities
        ]
    return graded


def _fit_calibration(task: str, predictions: Sequence[GradedPrediction]) -> CalibrationResult:
    error_samples = [index for _, is_correct, index in predictions if not is_correct]
    if len(error_samples) < MIN_ERROR_COUNT or len(set(error_samples)) < FOLD_COUNT:
        raise InvalidInputError(
            f"calibration of task {task!r} needs at least {MIN_ERROR_COUNT} wrong predictions in "
            f"{FOLD_COUNT} samples, but FILES produce {len(error_samples)} in "
            f"{len(set(error_samples))}: add more labelled text"
        )
    confidences, is_correct, groups = map(list, zip(*predictions, strict=True))
    clipped = np.clip(confidences, 1e-4, 1 - 1e-4)
    logits, model = np.log(clipped / (1 - clipped))[:, None], LogisticRegression()
    cross_validated = cross_val_predict(
        model, logits, is_correct, groups=groups, cv=GroupKFold(FOLD_COUNT), method="predict_proba"
    )
    model.fit(logits, is_correct)
    return CalibrationResult(
        (round(float(model.coef_[0, 0]), 3), round(float(model.intercept_[0]), 3)),
        compute_calibration_error(confidences, is_correct),
        compute_calibration_error(cross_validated[:, 1], is_correct),
    )
