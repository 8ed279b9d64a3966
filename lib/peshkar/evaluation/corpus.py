"""Read labelled texts from Label Studio's JSON export, the format of both public corpora."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec

from peshkar.annotations import LABELS, ROLES, Label, Role
from peshkar.errors import InvalidInputError
from peshkar.files.compression import DECOMPRESSION_ERRORS, open_decompressed
from peshkar.text.whitespace import normalise_whitespace


# The fields of LabelledSpan and Sample are hashed to identify a resumable training run.
@dataclass(frozen=True, slots=True)
class LabelledSpan[LabelType: (Role, Label)]:
    """Offsets in code points, with `end` exclusive. The span has no surrounding whitespace."""

    start: int
    end: int
    label: LabelType


@dataclass(frozen=True, slots=True)
class Sample:
    """A labelled text. `roles` and `entities` are each sorted and non-overlapping.

    `tasks` lists the tasks that the text is labelled for, which distinguishes a text without
    entities from one whose entities are unlabelled. `model_labelled` is true for predicted labels.
    """

    text: str
    roles: tuple[LabelledSpan[Role], ...] = ()
    entities: tuple[LabelledSpan[Label], ...] = ()
    tasks: frozenset[str] = frozenset()
    model_labelled: bool = False


@dataclass(frozen=True)
class _LabelStudioSpan:
    start: int
    end: int
    labels: list[str]
    text: str | None = None


@dataclass(frozen=True)
class _LabelStudioResult:
    value: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class _LabelStudioAnnotation:
    result: list[_LabelStudioResult]
    was_cancelled: bool = False


@dataclass(frozen=True)
class _LabelStudioData:
    text: str


@dataclass(frozen=True)
class _LabelStudioTask:
    data: _LabelStudioData
    annotations: list[_LabelStudioAnnotation] = field(default_factory=list)
    # Label Studio exports predictions either as objects or as ids.
    predictions: list[_LabelStudioAnnotation | int] = field(default_factory=list)


def read_corpus(path: str | Path) -> list[Sample]:
    """Read the samples of a .json or .json.xz file, skipping blank and unlabelled texts.

    A sample's labels are its first annotation or, without one, its first prediction. In a file with
    only entity labels, an annotation without spans means that the text contains no entity.
    """
    path, samples = Path(path), []
    for number, task in enumerate(_load_tasks(path), 1):
        try:
            samples.append(_parse_sample(msgspec.convert(task, _LabelStudioTask)))
        except (InvalidInputError, UnicodeError) as error:
            raise InvalidInputError(f"{path}, {_describe_sample(number, task)}: {error}") from error
        except msgspec.ValidationError as error:
            raise InvalidInputError(
                f"{path}, {_describe_sample(number, task)}: {error}; "
                "expected Label Studio's full JSON export"
            ) from error
    labelled_samples = _assign_tasks([sample for sample in samples if sample])
    if not labelled_samples:
        raise InvalidInputError(
            f"{path} has no labelled role or entity in its {len(samples)} samples"
        )
    return labelled_samples


def read_corpora(paths: Iterable[str | Path]) -> list[Sample]:
    """Read the samples of several files. Of equal texts with equal tasks, keep only the first."""
    unique_samples: dict[tuple[str, frozenset[str]], Sample] = {}
    for path in paths:
        for sample in read_corpus(path):
            unique_samples.setdefault((sample.text, sample.tasks), sample)
    return list(unique_samples.values())


def filter_by_task(task: str, samples: Iterable[Sample]) -> list[Sample]:
    return [sample for sample in samples if task in sample.tasks]


def _load_tasks(path: Path) -> list[Any]:
    try:
        with open_decompressed(path) as file:
            tasks = json.load(file)
    except OSError as error:
        raise InvalidInputError(f"cannot read {path}: {error.strerror or error}") from error
    except (ValueError, *DECOMPRESSION_ERRORS) as error:
        raise InvalidInputError(f"{path} is not Label Studio JSON: {error}") from error
    return tasks if isinstance(tasks, list) else [tasks]


def _describe_sample(number: int, task: Any) -> str:
    has_id = isinstance(task, dict) and task.get("id") is not None
    return f"sample {number} (id {task['id']})" if has_id else f"sample {number}"


def _parse_sample(task: _LabelStudioTask) -> Sample | None:
    annotations = [annotation for annotation in task.annotations if not annotation.was_cancelled]
    sources = annotations or [item for item in task.predictions if not isinstance(item, int)]
    text = task.data.text
    if not sources or not text.strip():
        return None
    text.encode()  # Raises for a lone surrogate, which JSON allows and tokenizers reject.
    # Results without "labels" are choices, notes or relations.
    values = [result.value for result in sources[0].result if "labels" in result.value]
    # strict=False accepts offsets such as 12.0, which pandas writes.
    spans = [msgspec.convert(value, _LabelStudioSpan, strict=False) for value in values]
    for span in spans:
        _validate_span(span, text)
    return Sample(
        text,
        _convert_spans(spans, text, Role),
        _convert_spans(spans, text, Label),
        model_labelled=not annotations,
    )


def _validate_span(span: _LabelStudioSpan, text: str) -> None:
    description = f"the span {span.start}-{span.end}"
    if len(span.labels) != 1:
        raise InvalidInputError(f"{description} must have one label, but has labels={span.labels}")
    if span.labels[0] not in ROLES + LABELS:
        raise InvalidInputError(
            f"{description} has the unknown label {span.labels[0]!r}: expected a role "
            f"({', '.join(ROLES)}) or an entity label ({', '.join(LABELS)})"
        )
    if not 0 <= span.start < span.end <= len(text):
        raise InvalidInputError(
            f"{description} must satisfy 0 <= start < end <= {len(text)}, the length of data.text"
        )
    span_text = text[span.start : span.end]
    if not span_text.strip():
        raise InvalidInputError(f"{description} contains only whitespace")
    if span.text is not None and _normalise_text(span.text) != _normalise_text(span_text):
        raise InvalidInputError(
            f"value.text of {description} differs from data.text at those offsets: "
            "offsets must count Unicode code points"
        )


def _normalise_text(text: str) -> str:
    # Label Studio's editor stores a line break inside a span as a backslash followed by "n".
    return normalise_whitespace(text.replace("\\n", "\n").replace("\\r", "\r"))


def _convert_spans[LabelType: (Role, Label)](
    raw_spans: Sequence[_LabelStudioSpan], text: str, label_type: type[LabelType]
) -> tuple[LabelledSpan[LabelType], ...]:
    """Return the spans with a label of `label_type`, trimmed and sorted. Raise if two overlap."""
    spans = []
    for span in raw_spans:
        if span.labels[0] in label_type.__members__:
            span_text = text[span.start : span.end]
            start, end = span.end - len(span_text.lstrip()), span.start + len(span_text.rstrip())
            spans.append(LabelledSpan(start, end, label_type(span.labels[0])))
    spans.sort(key=lambda span: span.start)
    for first, second in pairwise(spans):
        if second.start < first.end:
            raise InvalidInputError(
                f"the spans {first.start}-{first.end} ({first.label}) and "
                f"{second.start}-{second.end} ({second.label}) overlap"
            )
    return tuple(spans)


def _assign_tasks(samples: Sequence[Sample]) -> list[Sample]:
    """Set `tasks` on the samples of one file, and drop those that are labelled for no task."""
    has_roles = any(sample.roles for sample in samples)
    has_entities = any(sample.entities for sample in samples)
    labelled_samples = []
    for sample in samples:
        tasks = {"roles"} if sample.roles else set()
        if has_entities and (sample.entities or sample.roles or not has_roles):
            tasks.add("entities")
        if tasks:
            labelled_samples.append(replace(sample, tasks=frozenset(tasks)))
    return labelled_samples
