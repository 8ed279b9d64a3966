"""Transport settings and address checks that gRPC clients and servers share."""

from ipaddress import ip_address

from peshkar.errors import SetupError

# The trailer that distinguishes a load limit, which is retryable, from a size limit.
PUSHBACK_METADATA_KEY = "grpc-retry-pushback-ms"
REQUEST_ID_METADATA_KEY = "x-request-id"
# The trailer that marks an INVALID_ARGUMENT status as a ModelVersionError.
MODEL_REPLACED_METADATA_KEY = "peshkar-model-replaced"
MAX_MESSAGE_BYTES = 4 << 20
# Keepalive pings detect a dropped connection. A server ends the calls of a client that pings more
# often than the server allows, so both derive their settings from this value.
PING_INTERVAL_MS = 10_000


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def check_loopback_or_insecure(host: str, *, insecure: bool, remedy: str) -> None:
    """Raise SetupError, ending in `remedy`, if an unprotected server may not listen on `host`."""
    if not (insecure or is_loopback(host)):
        raise SetupError(f"--host={host!r} is not a loopback address: {remedy}")
