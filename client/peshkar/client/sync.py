"""The blocking client."""

import time
from collections.abc import Generator, Iterator
from concurrent.futures import Future
from threading import Lock
from typing import Any, Self, Unpack

import grpc

from peshkar.annotations import Document, Sentence
from peshkar.annotations.request import AnnotateOptions, Request, TextSource, iterate_fragments
from peshkar.annotations.stream import SentenceStream
from peshkar.client.call_state import FRAGMENT_CHARACTERS, MAX_UNARY_CHARACTERS, CallState
from peshkar.client.connection import Connection
from peshkar.client.info import Info
from peshkar.client.retry import RetryState
from peshkar.v1 import annotator_pb2 as pb


class Client(Connection):
    """A thread-safe `AnnotatorProtocol` that calls a gateway.

    The `timeout` of a call is in seconds and includes its retries. A failed call raises an
    exception from `peshkar.errors`.
    """

    _grpc = grpc

    def annotate(
        self, text: TextSource, *, timeout: float | None = None, **options: Unpack[AnnotateOptions]
    ) -> Document:
        """Return the complete result for `text`, which is a str or an iterable of str."""
        state = CallState(self, Request(**options), timeout, is_buffered=True)
        if isinstance(text, str) and len(text) <= MAX_UNARY_CHARACTERS:
            sentences = state.process_response(
                _call_unary(state.retry, "Annotate", state.build_unary_request(text))
            )
            state.check_complete()
        else:
            sentences = list(_stream_sentences(state, text))
        return state.stream.build_document(tuple(sentences))

    def annotate_stream(
        self, text: TextSource, *, timeout: float | None = None, **options: Unpack[AnnotateOptions]
    ) -> SentenceStream:
        """Return a stream that yields final sentences while `text` is still being sent."""
        state = CallState(self, Request(**options), timeout)
        return SentenceStream(_stream_sentences(state, text), state.stream)

    def get_info(self, timeout: float = 30.0) -> Info:
        """Return a gateway's version, models, limits and load."""
        return Info.from_proto(
            _call_unary(RetryState(self, timeout), "GetInfo", pb.GetInfoRequest())
        )

    def get_model_version(self, model: str = "") -> str:
        return self._wait_for_model(model).model_version

    def get_tasks(self, model: str = "") -> frozenset[str]:
        name = self._wait_for_model(model).model
        return self.get_info().get_model(name).tasks

    def close(self) -> None:
        self.is_closed = True
        for channel in self._channels:
            channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _wait_for_model(self, name: str) -> Document:
        # Annotating an empty text resolves the default model and retries until a worker is ready.
        return self.annotate("", model=name, record=False)


class _TextUpload:
    """Reads the caller's text once, and buffers it so that each attempt can send all of it."""

    def __init__(self, state: CallState, text: TextSource) -> None:
        self.source_error: BaseException | None = None
        self._state, self._lock = state, Lock()
        self._source = iterate_fragments(text, FRAGMENT_CHARACTERS)

    def generate_requests(self, call: Future[Any]) -> Iterator[pb.AnnotateStreamRequest]:
        """Yield the requests of one attempt. gRPC runs this generator in its own thread."""
        yield self._state.build_config_request()
        fragments, index = self._state.stream.sent_fragments, 0
        while index < len(fragments) or self._read_fragment(index):
            yield pb.AnnotateStreamRequest(text=fragments[index])
            index += 1
        if self.source_error:
            # After a normal end of stream, the gateway would treat the partial text as complete.
            call.result().cancel()

    def _read_fragment(self, index: int) -> bool:
        """Buffer the fragment at `index`. Return False if the source has ended or raised."""
        fragments = self._state.stream.sent_fragments
        with self._lock:  # The thread of a failed attempt may still be blocked on the source.
            try:
                if index == len(fragments) and (fragment := next(self._source, None)):
                    fragments.append(fragment)
            except BaseException as error:
                self.source_error = error
        return index < len(fragments)


def _stream_sentences(state: CallState, text: TextSource) -> Generator[Sentence]:
    upload, retry = _TextUpload(state, text), state.retry
    while True:
        call_future: Future[Any] = Future()
        call = retry.stub.AnnotateStream(
            upload.generate_requests(call_future), **retry.get_call_options()
        )
        call_future.set_result(call)
        try:
            for response in call:
                yield from state.process_response(response)
            return state.check_complete()
        except grpc.RpcError as error:
            if upload.source_error:
                raise upload.source_error from None
            time.sleep(state.get_retry_delay(error))
        finally:
            call.cancel()


def _call_unary(retry: RetryState, method: str, request: Any) -> Any:
    while True:
        try:
            return getattr(retry.stub, method)(request, **retry.get_call_options())
        except grpc.RpcError as error:
            time.sleep(retry.get_retry_delay(error))
