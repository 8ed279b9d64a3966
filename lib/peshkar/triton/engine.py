"""Annotate passages with a bundle that a Triton server has loaded."""

import asyncio
from collections.abc import Coroutine, Sequence
from threading import Lock, Thread
from typing import Any

from peshkar.annotations.predictions import Passage, Predictions
from peshkar.errors import PeshkarError, SetupError, UnavailableError
from peshkar.models.bundle import Bundle
from peshkar.triton.backend.tensors import (
    MARKS,
    PASSAGE,
    PASSAGE_ERROR_PREFIX,
    InferenceResult,
    get_model_name,
    pack_message,
    unpack_result,
)
from peshkar.triton.library import InferenceServerException, aio
from peshkar.wire.transport import PING_INTERVAL_MS

# Triton's queue is unbounded, and a request's deadline includes its time in that queue.
MAX_IN_FLIGHT_REQUESTS = 32
# These replace all of tritonclient's defaults.
CHANNEL_OPTIONS = [
    ("grpc.max_send_message_length", -1),
    ("grpc.max_receive_message_length", -1),
    ("grpc.enable_http_proxy", 0),
    # A frozen server or a network partition is detected long before a request's deadline.
    ("grpc.keepalive_time_ms", PING_INTERVAL_MS),
    ("grpc.keepalive_timeout_ms", PING_INTERVAL_MS),
    ("grpc.http2.ping_timeout_ms", PING_INTERVAL_MS),
    ("grpc.http2.max_pings_without_data", 0),
    # Reconnect within a second to a restarted server, even at another address.
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    # Balance requests over all addresses of a host name.
    ("grpc.lb_policy_name", "round_robin"),
]


class _SharedEventLoop:
    """One event loop for all engines of a process: grpc.aio's loops race for a single poller."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._loop: asyncio.AbstractEventLoop | None = None

    def run_coroutine[T](self, coroutine: Coroutine[Any, Any, T]) -> T:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                Thread(target=self._loop.run_forever, name="triton", daemon=True).start()
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()


_EVENT_LOOP = _SharedEventLoop()


class TritonEngine:
    """Returns the same predictions as `Ensemble`. Thread-safe.

    `timeout` bounds each request, in seconds. Nothing connects before the first call.
    """

    def __init__(self, address: str, bundle: Bundle, *, timeout: float = 300) -> None:
        self.bundle, self._address, self._timeout = bundle, address, timeout
        self._version, self._model_name = bundle.version, get_model_name(bundle)
        self._request_semaphore = asyncio.Semaphore(MAX_IN_FLIGHT_REQUESTS)
        self._has_verified_version = self._is_closed = False
        self._client = _EVENT_LOOP.run_coroutine(self._create_client())

    def annotate(self, passages: Sequence[Passage]) -> list[Predictions]:
        """Return each passage's predictions, computed with the weights of `bundle`.

        Raises UnavailableError for any fault of the server, and PeshkarError itself for a passage
        that the model fails on. A version mismatch raises SetupError until one result has had
        the expected version, and UnavailableError after that.
        """
        return _EVENT_LOOP.run_coroutine(self._annotate_passages(passages))

    def close(self) -> None:
        """Calls in progress, and later ones, raise UnavailableError."""
        _EVENT_LOOP.run_coroutine(self._close_client())

    async def _create_client(self) -> Any:
        return aio.InferenceServerClient(self._address, channel_args=CHANNEL_OPTIONS)

    async def _close_client(self) -> None:
        self._is_closed = True
        await self._client.close()

    async def _annotate_passages(self, passages: Sequence[Passage]) -> list[Predictions]:
        errors: list[Exception] = []

        async def annotate_passage(passage: Passage) -> Predictions:
            # After a failure, send no more requests, but let those in flight finish.
            async with self._request_semaphore:
                try:
                    return (
                        []
                        if errors
                        else self._verify_version(await self._request_inference(passage))
                    )
                except Exception as error:
                    errors.append(error)
                    return []

        predictions = await asyncio.gather(*map(annotate_passage, passages))
        if errors:
            raise errors[0]
        return predictions

    async def _request_inference(self, passage: Passage) -> InferenceResult:
        if self._is_closed:
            raise self._make_unavailable_error("the connection is closed")
        payload = pack_message(passage)
        tensor = aio.InferInput(PASSAGE, payload.shape, "UINT8").set_data_from_numpy(payload)
        try:
            result = await self._client.infer(
                self._model_name, [tensor], client_timeout=self._timeout
            )
        except InferenceServerException as error:
            reason = error.message() or error.status()
            if PASSAGE_ERROR_PREFIX in reason:
                raise PeshkarError(reason[reason.index(PASSAGE_ERROR_PREFIX) :]) from None
            raise self._make_unavailable_error(reason) from None
        except asyncio.CancelledError:
            # grpc.aio cancels a call when its channel closes. Nothing else cancels these tasks.
            raise self._make_unavailable_error("the connection is closed") from None
        try:
            return unpack_result(result.as_numpy(MARKS))
        except TypeError, ValueError, IndexError:
            return InferenceResult("unknown", [])

    def _verify_version(self, result: InferenceResult) -> Predictions:
        if result.version != self._version:
            raise (UnavailableError if self._has_verified_version else SetupError)(
                f"Triton at {self._address} has version {result.version} of {self.bundle.name}, "
                f"not {self._version}: give it and its workers the same bundle"
            )
        self._has_verified_version = True
        return result.predictions

    def _make_unavailable_error(self, reason: str) -> UnavailableError:
        return UnavailableError(
            f"Triton at {self._address} cannot run {self._model_name}: {reason}"
        )
