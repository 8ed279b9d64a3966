"""Report the outcome of a call as a gRPC status, a log event and metrics."""

import logging
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import grpc

from peshkar.errors import BusyError, ModelVersionError, PeshkarError
from peshkar.processes.logs import log_crash, log_event
from peshkar.server import metrics
from peshkar.server.call import AnnotationCall
from peshkar.wire.transport import (
    MODEL_REPLACED_METADATA_KEY,
    PUSHBACK_METADATA_KEY,
    REQUEST_ID_METADATA_KEY,
)

PUSHBACK_MS = 250

type RpcContext = grpc.aio.ServicerContext[Any, Any]


@asynccontextmanager
async def record_call_outcome(
    context: RpcContext, **log_fields: str
) -> AsyncIterator[list[AnnotationCall]]:
    """Log and count the outcome of the block, and convert its exception to a gRPC status.

    Append the AnnotationCall to the yielded list, so that its model and length are reported.
    """
    request_id, started_at, status = secrets.token_hex(8), time.perf_counter(), "CANCELLED"
    calls: list[AnnotationCall] = []
    trailers, failure = [(REQUEST_ID_METADATA_KEY, request_id)], None
    context.set_trailing_metadata(tuple(trailers))
    try:
        yield calls
        status = "OK"
    except PeshkarError as error:
        status, failure = error.status, error
    except Exception as error:
        if not context.done():  # Otherwise a read or write failed because the client disconnected.
            log_crash("call crashed", error, request=request_id)
            status, failure = (
                "INTERNAL",
                PeshkarError("the gateway failed: see its log"),
            )
    finally:
        _log_call(
            {"request": request_id, **log_fields},
            calls,
            status,
            str(failure or ""),
            time.perf_counter() - started_at,
        )
    if failure:
        trailers += [(PUSHBACK_METADATA_KEY, str(PUSHBACK_MS))] * isinstance(failure, BusyError)
        trailers += [(MODEL_REPLACED_METADATA_KEY, "1")] * isinstance(failure, ModelVersionError)
        await context.abort(grpc.StatusCode[status], str(failure), tuple(trailers))


def _log_call(
    log_fields: dict[str, str],
    calls: list[AnnotationCall],
    status: str,
    detail: str,
    seconds: float,
) -> None:
    fields: dict[str, Any] = {**log_fields, "status": status, "seconds": round(seconds, 4)}
    for call in calls:
        fields |= {"model": call.model.name, "characters": call.character_count}
    if status != "OK":
        metrics.FAILURES.labels(status.lower()).inc()
        log_event("call", logging.WARNING, **fields, detail=detail)
        return
    metrics.DOCUMENTS.labels(fields["model"]).inc()
    metrics.CHARACTERS.labels(fields["model"]).inc(fields["characters"])
    metrics.CALL_SECONDS.observe(seconds)
    log_event("call", **fields)
