"""The in-process annotator."""

from peshkar.annotations import Record, Sentence
from peshkar.annotations.request import Request
from peshkar.inference.annotator import SentenceAnnotator
from peshkar.record import build_requested_record


class Annotator(SentenceAnnotator):
    """A thread-safe `AnnotatorProtocol` that returns the results of a `Client` without a service.

    `model` is "fast", "accurate" or a bundle directory. `threads` defaults to all cores. In the
    child of a fork, it loads its models again on first use.
    """

    def _build_record(
        self, text: str, sentences: list[Sentence], request: Request
    ) -> Record | None:
        return build_requested_record(text, sentences, request)
