"""The retry policy: gateway rotation, backoff, and the conversion of gRPC errors."""

import math
import random
import time
from typing import Any

import grpc

from peshkar import errors
from peshkar.client.connection import Connection
from peshkar.wire.transport import (
    MODEL_REPLACED_METADATA_KEY,
    PUSHBACK_METADATA_KEY,
    REQUEST_ID_METADATA_KEY,
)

# The retry timeout until the service has responded to the call, unless `wait` is set.
CONNECT_TIMEOUT_SECONDS = 3.0
MAX_BACKOFF_SECONDS = 2.0
ERROR_TYPES = {
    grpc.StatusCode.INVALID_ARGUMENT: errors.InvalidInputError,
    grpc.StatusCode.RESOURCE_EXHAUSTED: errors.TooLargeError,
    grpc.StatusCode.DEADLINE_EXCEEDED: errors.DeadlineError,
    grpc.StatusCode.UNAUTHENTICATED: errors.UnauthenticatedError,
    grpc.StatusCode.UNAVAILABLE: errors.UnavailableError,
    # A gateway that shuts down cancels its unfinished calls.
    grpc.StatusCode.CANCELLED: errors.UnavailableError,
}


class RetryState:
    """The retry state of one call. `timeout` limits all its attempts together, in seconds.

    The backoff grows with each round of failures over all gateways, and resets when an attempt
    makes progress. tenacity's strategies count attempts and never reset, so they do not apply.
    """

    def __init__(self, connection: Connection, timeout: float | None = None) -> None:
        self._connection, self._gateway_index = connection, next(connection.round_robin_counter)
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self._has_progressed, self._failure_count, self._first_failure_at = False, 0, 0.0

    @property
    def gateway(self) -> str:
        """The address for the current attempt."""
        return self._connection.gateways[self._gateway_index % len(self._connection.gateways)]

    @property
    def stub(self) -> Any:
        return self._connection.stubs[self._gateway_index % len(self._connection.stubs)]

    def get_call_options(self) -> dict[str, Any]:
        """Return the gRPC keyword arguments for the next attempt."""
        timeout = None if self._deadline is None else self._deadline - time.monotonic()
        return {"timeout": timeout, "metadata": self._connection.metadata}

    def reset_backoff(self) -> None:
        self._has_progressed, self._failure_count = True, 0
        self._connection.has_been_served = True

    def get_retry_delay(self, rpc_error: Any) -> float:
        """Record a failed attempt, select the next gateway, and return the delay in seconds.

        Raise the corresponding PeshkarError if `rpc_error` is not retryable or time has run out.
        """
        connection, now = self._connection, time.monotonic()
        error = self._convert_error(rpc_error)
        if connection.is_closed:
            raise errors.PeshkarError(
                f"the client was closed during a call to {self.gateway}"
            ) from None
        if not isinstance(error, errors.UnavailableError | errors.BusyError):
            raise error from None
        if not self._failure_count:
            self._first_failure_at = now
        self._gateway_index, self._failure_count = self._gateway_index + 1, self._failure_count + 1
        round_count, is_mid_round = divmod(self._failure_count, len(connection.gateways))
        backoff = min(0.05 * 2 ** min(round_count, 8), MAX_BACKOFF_SECONDS) * random.uniform(0.5, 1)
        pushback_ms = int(_get_trailers(rpc_error).get(PUSHBACK_METADATA_KEY, 0))
        delay = 0.0 if is_mid_round else backoff + pushback_ms / 1000
        retry_timeout = (
            connection.retry_timeout
            if connection.wait_for_ready
            or self._has_progressed
            or isinstance(error, errors.BusyError)
            # A gateway of a service that has worked reports a failover or a restart of its workers.
            or (connection.has_been_served and error.request_id)
            else min(connection.retry_timeout, CONNECT_TIMEOUT_SECONDS)
        )
        deadline = min(self._first_failure_at + retry_timeout, self._deadline or math.inf)
        if round_count and now + delay > deadline:
            raise error from None
        return delay

    def _convert_error(self, rpc_error: Any) -> errors.PeshkarError:
        trailers, message = _get_trailers(rpc_error), rpc_error.details()
        error_type: type[errors.PeshkarError]
        if PUSHBACK_METADATA_KEY in trailers:
            error_type = errors.BusyError
        elif MODEL_REPLACED_METADATA_KEY in trailers:
            error_type = errors.ModelVersionError
        else:
            error_type = ERROR_TYPES.get(rpc_error.code(), errors.PeshkarError)
        if error_type is errors.UnavailableError:
            message = f"{self.gateway} is unavailable: {message}"
        request_id = trailers.get(REQUEST_ID_METADATA_KEY)
        error = error_type(f"{message} (request {request_id})" if request_id else message)
        error.request_id = request_id
        return error


def _get_trailers(rpc_error: Any) -> dict[str, Any]:
    return dict(iter(rpc_error.trailing_metadata() or ()))
