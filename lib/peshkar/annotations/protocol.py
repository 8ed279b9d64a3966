"""The interface that `Client` and `Annotator` have in common."""

from typing import Protocol, Unpack

from peshkar.annotations.document import Document
from peshkar.annotations.request import AnnotateOptions, TextSource


class AnnotatorProtocol(Protocol):
    """Annotates text, remotely or in this process. An empty `model` selects the default model."""

    def annotate(self, text: TextSource, **options: Unpack[AnnotateOptions]) -> Document:
        """Return the sentences, entities and record of `text`."""

    def get_model_version(self, model: str = "") -> str:
        """Return the hash that identifies the weights of `model`."""

    def get_tasks(self, model: str = "") -> frozenset[str]:
        """Return the names of the tasks that `model` supports, such as "roles"."""
