"""The `label-studio` format: tasks whose predictions are the roles and the entities."""

from collections.abc import Iterable
from typing import Any, TextIO

from peshkar.annotations import Document, Entity, Sentence
from peshkar.export.encoding import write_json_list


def write_documents(documents: Iterable[Document], output: TextIO) -> None:
    write_json_list(map(_build_task, documents), output)


def _build_task(document: Document) -> dict[str, Any]:
    results = [
        *(
            _build_result("role", sentence, sentence.role)
            for sentence in document.sentences
            if sentence.role
        ),
        *(_build_result("label", entity, entity.label) for entity in document.entities),
    ]
    prediction = {"model_version": f"{document.model} {document.model_version}", "result": results}
    # Label Studio assigns its own task ids, and imports only the fields under `data`.
    data = {"text": _replace_nul(document.text), "source": _replace_nul(document.id)}
    return {"data": data, "predictions": [prediction]}


def _replace_nul(text: str) -> str:
    """PostgreSQL rejects U+0000 in JSON. A replacement of equal length preserves all offsets."""
    return text.replace("\0", "\ufffd")


def _build_result(control_name: str, span: Sentence | Entity, label: str) -> dict[str, Any]:
    text = _replace_nul(span.text)
    return {
        "id": f"{control_name}-{span.start}",
        "from_name": control_name,
        "to_name": "text",
        "type": "labels",
        "score": round(span.confidence or 0.0, 4),
        "value": {"start": span.start, "end": span.end, "text": text, "labels": [label]},
    }
