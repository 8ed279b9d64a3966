"""Annotate sentences and entities in this process."""

import os
from collections.abc import Generator, Iterator
from pathlib import Path
from threading import Lock
from typing import Self, Unpack
from weakref import WeakSet

from peshkar.annotations import Document, Record, Sentence
from peshkar.annotations.request import AnnotateOptions, Request, TextSource, iterate_fragments
from peshkar.annotations.stream import SentenceStream, StreamState
from peshkar.chunks.chunker import CORE_CHARACTERS, Chunk, Chunker
from peshkar.chunks.merger import ChunkMerger
from peshkar.errors import ModelVersionError, SetupError
from peshkar.models.bundle import open_bundle
from peshkar.models.devices import choose_runtime
from peshkar.models.ensemble import Ensemble


class SentenceAnnotator:
    """`pipeline.Annotator` without the record, whose code training cannot import on Python 3.12."""

    def __init__(
        self, model: str | Path = "fast", *, device: str = "auto", threads: int | None = None
    ) -> None:
        self._runtime, self._lock = choose_runtime(device, threads), Lock()
        default = Ensemble(open_bundle(model), self._runtime)
        directory = default.bundle.directory.resolve()
        self._directories = {"": directory, str(model): directory, default.bundle.name: directory}
        self._ensembles, self._process_id = {directory: default}, os.getpid()
        _ANNOTATORS.add(self)

    def annotate(self, text: TextSource, **options: Unpack[AnnotateOptions]) -> Document:
        """Return the complete result for `text`, which is a str or an iterable of str."""
        state = StreamState()
        return state.build_document(
            tuple(self._generate_sentences(text, Request(**options), state))
        )

    def annotate_stream(
        self, text: TextSource, **options: Unpack[AnnotateOptions]
    ) -> SentenceStream:
        """Return a stream that annotates `text` one chunk at a time, as it is iterated."""
        state = StreamState()
        return SentenceStream(self._generate_sentences(text, Request(**options), state), state)

    def get_model_version(self, model: str = "") -> str:
        return self._load_ensemble(model).bundle.version

    def get_tasks(self, model: str = "") -> frozenset[str]:
        return self._load_ensemble(model).bundle.tasks

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Do nothing. An Annotator is a context manager so that it can replace a Client."""

    def _load_ensemble(self, model: str) -> Ensemble:
        with self._lock:
            if model not in self._directories:
                self._directories[model] = open_bundle(model).directory.resolve()
            if (directory := self._directories[model]) not in self._ensembles:
                self._check_device_is_usable()
                self._ensembles[directory] = Ensemble(open_bundle(directory), self._runtime)
            return self._ensembles[directory]

    def _check_device_is_usable(self) -> None:
        if self._runtime.device != "cpu" and self._process_id != os.getpid():
            raise SetupError(
                f"CUDA cannot use device {self._runtime.device!r} after a fork: create the "
                "Annotator in the child, or use the start method 'spawn'"
            )

    def _reset_after_fork(self) -> None:
        """A child has its parent's thread pools and held locks, but none of their threads."""
        self._lock = Lock()
        _INHERITED_ENSEMBLES.extend(self._ensembles.values())
        self._ensembles = {}

    def _generate_sentences(
        self, text: TextSource, request: Request, state: StreamState
    ) -> Generator[Sentence]:
        ensemble = self._load_ensemble(request.model)
        state.model, state.model_version = ensemble.bundle.name, ensemble.bundle.version
        if request.model_version not in ("", state.model_version):
            raise ModelVersionError(
                f"model_version={request.model_version!r} was requested, but model "
                f"{state.model!r} has version {state.model_version!r}"
            )
        merger, sentences = ChunkMerger(), []
        for chunk in _generate_chunks(text, request, state):
            ensemble = self._load_ensemble(request.model)  # The process may have forked.
            new_sentences = merger.add_chunk(chunk, *ensemble.annotate([chunk.passage]))
            sentences += new_sentences
            yield from new_sentences
        state.record = self._build_record("".join(state.sent_fragments), sentences, request)

    def _build_record(
        self, text: str, sentences: list[Sentence], request: Request
    ) -> Record | None:
        return None


def _reset_annotators() -> None:
    for annotator in _ANNOTATORS:
        annotator._reset_after_fork()


_ANNOTATORS: WeakSet[SentenceAnnotator] = WeakSet()
# These references prevent destructors from waiting for threads that exist only in the parent.
_INHERITED_ENSEMBLES: list[Ensemble] = []
os.register_at_fork(after_in_child=_reset_annotators)


def _generate_chunks(text: TextSource, request: Request, state: StreamState) -> Iterator[Chunk]:
    chunker = Chunker(request)
    for fragment in iterate_fragments(text, CORE_CHARACTERS):
        state.sent_fragments.append(fragment)
        yield from chunker.feed_text(fragment)
    yield chunker.flush_last_chunk()
