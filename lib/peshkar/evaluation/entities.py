"""Score entities with nervaluate, on character offsets."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from nervaluate import Evaluator

from peshkar.annotations import LABELS, Entity, Label
from peshkar.evaluation.calibration import compute_calibration_error
from peshkar.evaluation.corpus import LabelledSpan, Sample
from peshkar.evaluation.scores import EntityMatchScores, EntityScores, MatchScores, to_percent


def score_entities(
    samples: Sequence[Sample], predictions: Sequence[Sequence[Entity]]
) -> EntityScores:
    """Score `predictions`, which holds the predicted entities for each of `samples`."""
    gold_spans = [_to_nervaluate_spans(sample.entities) for sample in samples]
    predicted_spans, labels = list(map(_to_nervaluate_spans, predictions)), list(map(str, LABELS))
    results = Evaluator(gold_spans, predicted_spans, tags=labels, loader="dict").evaluate()
    label_results = results["entities"]
    pairs = zip(gold_spans, predicted_spans, strict=True)
    return EntityScores(
        **vars(_to_match_scores(results["overall"])),
        ece=compute_calibration_error(
            [entity.confidence for entities in predictions for entity in entities],
            [span in gold for gold, predicted in pairs for span in predicted],
        ),
        samples=len(samples),
        per_label={
            label: _to_match_scores(label_results[label])
            for label in labels
            if label in label_results
        },
    )


def _to_nervaluate_spans(spans: Iterable[Entity | LabelledSpan[Label]]) -> list[dict[str, Any]]:
    # nervaluate's end is inclusive. An exclusive end would make adjacent spans overlap.
    return [{"start": span.start, "end": span.end - 1, "label": str(span.label)} for span in spans]


def _to_match_scores(results: Mapping[str, Any]) -> EntityMatchScores:
    strict, partial = (
        MatchScores(
            to_percent(result.precision),
            to_percent(result.recall),
            to_percent(result.f1),
            result.possible,
        )
        for result in (results["strict"], results["partial"])
    )
    return EntityMatchScores(**vars(strict), partial=partial)
