"""Convert exceptions to problem details (RFC 9457)."""

from http import HTTPStatus
from typing import Literal, TypedDict

from starlette.exceptions import HTTPException
from starlette.responses import Response

from peshkar import errors
from peshkar.documents import ErrorCode, UnreadableError
from peshkar.export.encoding import encode_json
from peshkar.processes.logs import log_crash

PROBLEM_MEDIA_TYPE = "application/problem+json"
MAX_DETAIL_CHARACTERS = 1000


class Problem(TypedDict):
    """A failure. `cause` is a stable code, and `detail` is a message for people."""

    type: Literal["about:blank"]
    title: str
    status: int
    cause: str
    detail: str
    request_id: str


class ForbiddenOriginError(errors.PeshkarError):
    """A page of another origin sent the request."""


class UnknownHostError(errors.PeshkarError):
    """The Host header is not a name of this server."""


class SlowClientError(errors.PeshkarError):
    """The client sends its request, or reads its response, too slowly."""


class MediaTypeError(errors.PeshkarError):
    """The request's Content-Type is not supported."""


STATUSES_AND_CAUSES: dict[type, tuple[int, str]] = {
    errors.InvalidInputError: (400, "invalid_input"),
    UnknownHostError: (400, "unknown_host"),
    errors.UnauthenticatedError: (401, "unauthenticated"),
    ForbiddenOriginError: (403, "forbidden_origin"),
    SlowClientError: (408, "slow_client"),
    errors.TooLargeError: (413, "too_large"),
    MediaTypeError: (415, "unsupported_media_type"),
    errors.BusyError: (503, "busy"),
    errors.UnavailableError: (503, "unavailable"),
    errors.DeadlineError: (504, "deadline_exceeded"),
    errors.PeshkarError: (500, "internal"),
}
_FILE_ERROR_STATUSES = {ErrorCode.TOO_LARGE: 413, ErrorCode.UNKNOWN_FORMAT: 415}
_HEADERS_BY_STATUS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}


def build_problem(error: Exception, request_id: str) -> Problem:
    """Describe `error`. An unexpected one is logged, and its message is not disclosed."""
    detail = str(error)
    if isinstance(error, UnreadableError):
        status, cause = _FILE_ERROR_STATUSES.get(error.cause, 422), str(error.cause)
    elif isinstance(error, HTTPException):
        status, cause = error.status_code, HTTPStatus(error.status_code).name.lower()
        detail = "unknown path or method: send POST /v1/annotate, or see /openapi.json"
    elif isinstance(error, errors.PeshkarError):
        error_type = next(base for base in type(error).__mro__ if base in STATUSES_AND_CAUSES)
        status, cause = STATUSES_AND_CAUSES[error_type]
    else:
        log_crash("http request crashed", error, request=request_id)
        status, cause, detail = 500, "internal", f"the server failed on request {request_id}"
    return {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "cause": cause,
        "detail": detail[:MAX_DETAIL_CHARACTERS],
        "request_id": request_id,
    }


def build_problem_response(problem: Problem, error: Exception) -> Response:
    status = problem["status"]
    headers = error.headers if isinstance(error, HTTPException) else _HEADERS_BY_STATUS.get(status)
    return Response(encode_json(problem) + "\n", status, headers, PROBLEM_MEDIA_TYPE)
