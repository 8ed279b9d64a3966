"""The stream of sentences that `annotate_stream` returns."""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Self

from peshkar.annotations.document import Document
from peshkar.annotations.record import Record
from peshkar.annotations.spans import Sentence


@dataclass
class StreamState:
    """The text that a call has sent so far, and the document-level results that it has received."""

    model: str = ""
    model_version: str = ""
    record: Record | None = None
    sent_fragments: list[str] = field(default_factory=list)

    def build_document(self, sentences: tuple[Sentence, ...]) -> Document:
        text = "".join(self.sent_fragments)
        return Document(text, sentences, self.model, self.model_version, self.record)


class BaseSentenceStream:
    """The base of the sync and async streams. `record` is None until the stream has ended."""

    def __init__(self, state: StreamState) -> None:
        self._state = state

    @property
    def record(self) -> Record | None:
        return self._state.record

    @property
    def model(self) -> str:
        return self._state.model

    @property
    def model_version(self) -> str:
        return self._state.model_version


class SentenceStream(BaseSentenceStream):
    """Yields final sentences in document order. `close`, or leaving `with`, cancels the call."""

    def __init__(self, sentences: Generator[Sentence], state: StreamState) -> None:
        super().__init__(state)
        self._sentences = sentences

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Sentence:
        return next(self._sentences)

    def close(self) -> None:
        self._sentences.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
