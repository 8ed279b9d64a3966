"""The asyncio client."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator
from contextlib import suppress
from typing import Any, Self, Unpack

import grpc

from peshkar.annotations import Document, Sentence
from peshkar.annotations.request import (
    AnnotateOptions,
    Request,
    TextSource,
    iterate_fragments,
    split_fragment,
)
from peshkar.annotations.stream import BaseSentenceStream, StreamState
from peshkar.client.call_state import FRAGMENT_CHARACTERS, MAX_UNARY_CHARACTERS, CallState
from peshkar.client.connection import Connection
from peshkar.client.info import Info
from peshkar.client.retry import RetryState
from peshkar.v1 import annotator_pb2 as pb

type AsyncTextSource = TextSource | AsyncIterable[str]


class AsyncSentenceStream(BaseSentenceStream):
    """Yields final sentences in document order. `aclose`, or leaving `with`, cancels the call."""

    def __init__(self, sentences: AsyncGenerator[Sentence], state: StreamState) -> None:
        super().__init__(state)
        self._sentences = sentences

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Sentence:
        return await anext(self._sentences)

    async def aclose(self) -> None:
        await self._sentences.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


class AsyncClient(Connection):
    """`Client` for asyncio. Create it in the running loop. `text` may be an async iterable."""

    _grpc = grpc.aio

    async def annotate(
        self,
        text: AsyncTextSource,
        *,
        timeout: float | None = None,
        **options: Unpack[AnnotateOptions],
    ) -> Document:
        state = CallState(self, Request(**options), timeout, is_buffered=True)
        if isinstance(text, str) and len(text) <= MAX_UNARY_CHARACTERS:
            response = await _call_unary(state.retry, "Annotate", state.build_unary_request(text))
            sentences = state.process_response(response)
            state.check_complete()
        else:
            sentences = [sentence async for sentence in _stream_sentences(state, text)]
        return state.stream.build_document(tuple(sentences))

    def annotate_stream(
        self,
        text: AsyncTextSource,
        *,
        timeout: float | None = None,
        **options: Unpack[AnnotateOptions],
    ) -> AsyncSentenceStream:
        state = CallState(self, Request(**options), timeout)
        return AsyncSentenceStream(_stream_sentences(state, text), state.stream)

    async def get_info(self, timeout: float = 30.0) -> Info:
        return Info.from_proto(
            await _call_unary(RetryState(self, timeout), "GetInfo", pb.GetInfoRequest())
        )

    async def close(self) -> None:
        self.is_closed = True
        for channel in self._channels:
            await channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class _AsyncTextUpload:
    """Reads the caller's text once, and buffers it so that each attempt can send all of it."""

    def __init__(self, state: CallState, text: AsyncTextSource) -> None:
        self.source_error: Exception | None = None
        self._state, self._source = state, _iterate_async_fragments(text)
        self._read_task: asyncio.Task[bool] | None = None

    async def write_requests(self, call: Any) -> None:
        fragments, index = self._state.stream.sent_fragments, 0
        # A write fails if the call has ended. The reader of the responses then gets the status.
        with suppress(grpc.RpcError, asyncio.InvalidStateError):
            await call.write(self._state.build_config_request())
            while index < len(fragments) or await self._wait_for_fragment():
                await call.write(pb.AnnotateStreamRequest(text=fragments[index]))
                index += 1
            if self.source_error:
                call.cancel()
            else:
                await call.done_writing()

    def close(self) -> None:
        if self._read_task:
            self._read_task.cancel()

    async def _wait_for_fragment(self) -> bool:
        # Read in a shielded task, so that cancelling a failed attempt does not cancel the source.
        if not self._read_task or self._read_task.done():
            self._read_task = asyncio.create_task(self._read_fragment())
        return await asyncio.shield(self._read_task)

    async def _read_fragment(self) -> bool:
        """Buffer the next fragment. Return False if the source has ended or raised."""
        try:
            self._state.stream.sent_fragments.append(await anext(self._source))
        except StopAsyncIteration:
            return False
        except Exception as error:
            self.source_error = error
            return False
        return True


async def _iterate_async_fragments(text: AsyncTextSource) -> AsyncIterator[str]:
    if not isinstance(text, AsyncIterable):
        for fragment in iterate_fragments(text, FRAGMENT_CHARACTERS):
            yield fragment
        return
    offset = 0
    async for source_fragment in text:
        for fragment in split_fragment(source_fragment, FRAGMENT_CHARACTERS, offset):
            yield fragment
        offset += len(source_fragment)


async def _stream_sentences(state: CallState, text: AsyncTextSource) -> AsyncGenerator[Sentence]:
    upload, retry = _AsyncTextUpload(state, text), state.retry
    try:
        while True:
            call = retry.stub.AnnotateStream(**retry.get_call_options())
            write_task = asyncio.create_task(upload.write_requests(call))
            try:
                async for response in call:
                    for sentence in state.process_response(response):
                        yield sentence
                state.check_complete()
                return
            except (grpc.RpcError, asyncio.CancelledError) as error:
                if upload.source_error:
                    raise upload.source_error from None
                if not isinstance(error, grpc.RpcError):
                    raise
                backoff_seconds = state.get_retry_delay(error)
            finally:
                write_task.cancel()
                call.cancel()
            await asyncio.sleep(backoff_seconds)
    finally:
        upload.close()


async def _call_unary(retry: RetryState, method: str, request: Any) -> Any:
    while True:
        try:
            return await getattr(retry.stub, method)(request, **retry.get_call_options())
        except grpc.RpcError as error:
            await asyncio.sleep(retry.get_retry_delay(error))
