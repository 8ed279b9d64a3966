"""Annotate labelled samples through an `Annotator` or a `Client`, and score the results."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from peshkar.annotations import Document
from peshkar.annotations.protocol import AnnotatorProtocol
from peshkar.errors import InvalidInputError
from peshkar.evaluation.corpus import Sample, filter_by_task
from peshkar.evaluation.entities import score_entities
from peshkar.evaluation.roles import score_roles
from peshkar.evaluation.scores import EntityScores, RoleScores

# High enough to hide a gateway's round-trip latency, and below its limit on concurrent calls.
MAX_CONCURRENT_CALLS = 4


@dataclass(frozen=True)
class Evaluation:
    """A task's scores are None unless samples are labelled for it and the model supports it."""

    roles: RoleScores | None = None
    entities: EntityScores | None = None


def evaluate_annotator(annotator: AnnotatorProtocol, samples: Sequence[Sample]) -> Evaluation:
    """Annotate each of `samples` separately, and compute scores over all of them."""
    labelled_tasks = {task for sample in samples for task in sample.tasks}
    tasks = labelled_tasks & (model_tasks := annotator.get_tasks())
    if not tasks:
        raise InvalidInputError(
            f"the samples are labelled for the tasks {sorted(labelled_tasks)}, "
            f"but the model supports only {sorted(model_tasks)}"
        )
    return Evaluation(
        _evaluate_roles(annotator, samples) if "roles" in tasks else None,
        _evaluate_entities(annotator, samples) if "entities" in tasks else None,
    )


def _evaluate_roles(annotator: AnnotatorProtocol, samples: Sequence[Sample]) -> RoleScores:
    def annotate_gold_sentences(sample: Sample) -> Document:
        spans = [(span.start, span.end) for span in sample.roles]
        return annotator.annotate(sample.text, entities=False, record=False, sentences=spans)

    def annotate_raw_text(sample: Sample) -> Document:
        return annotator.annotate(sample.text, entities=False, record=False)

    samples = filter_by_task("roles", samples)
    return score_roles(
        samples,
        _annotate_samples(annotate_gold_sentences, samples),
        _annotate_samples(annotate_raw_text, samples),
    )


def _evaluate_entities(annotator: AnnotatorProtocol, samples: Sequence[Sample]) -> EntityScores:
    samples = filter_by_task("entities", samples)
    documents = _annotate_samples(
        lambda sample: annotator.annotate(sample.text, roles=False, record=False), samples
    )
    return score_entities(samples, [document.entities for document in documents])


def _annotate_samples(
    annotate_sample: Callable[[Sample], Document], samples: Sequence[Sample]
) -> list[Document]:
    with ThreadPoolExecutor(MAX_CONCURRENT_CALLS) as pool:
        return list(pool.map(annotate_sample, samples))
