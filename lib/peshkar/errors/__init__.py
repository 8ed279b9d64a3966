"""The exceptions that peshkar raises. Messages name the cause and never quote a judgment."""


class PeshkarError(Exception):
    """The base class. `status` is the name of the corresponding gRPC status code.

    On an error that a gateway returned, `request_id` identifies the call in that gateway's log.
    """

    status = "INTERNAL"
    request_id: str | None = None


class InvalidInputError(PeshkarError, ValueError):
    """The request or file is invalid. Retrying it unchanged fails again."""

    status = "INVALID_ARGUMENT"


class ModelVersionError(InvalidInputError):
    """The call needs a model version that another version has replaced."""


class TooLargeError(PeshkarError):
    """The input exceeds a size limit."""

    status = "RESOURCE_EXHAUSTED"


class BusyError(PeshkarError):
    """The service reached a load limit, or a stream exceeded the idle timeout. Retry later."""

    status = "RESOURCE_EXHAUSTED"


class UnavailableError(PeshkarError):
    """A gateway, Redis, the workers or Triton is unreachable. The document is not the cause."""

    status = "UNAVAILABLE"


class DeadlineError(PeshkarError):
    """The `timeout` of the call expired."""

    status = "DEADLINE_EXCEEDED"


class UnauthenticatedError(PeshkarError):
    """The call has no valid API token."""

    status = "UNAUTHENTICATED"


class SetupError(PeshkarError):
    """A bundle, a setting or the installation is invalid."""

    status = "FAILED_PRECONDITION"
