"""The configuration of the HTTP server."""

from dataclasses import dataclass

MIB = 1 << 20


@dataclass(frozen=True)
class HttpSettings:
    """Each field corresponds to a command-line flag. No server runs if `http_port` is None."""

    http_port: int | None = None
    allowed_hosts: tuple[str, ...] = ()
    max_upload_bytes: int = 256 * MIB
    max_buffered_bytes: int = 512 * MIB


@dataclass(frozen=True)
class HttpProcessConfig:
    """What the gateway's process sends to the HTTP process, as JSON on standard input."""

    settings: HttpSettings
    host: str
    gateway_address: str
    listener_descriptor: int
    metrics_descriptor: int
    tls_cert: str | None
    tls_key: str | None
    tls_client_ca: str | None
    max_calls: int
    idle_seconds: float
    drain_seconds: float
    log_level: str

    @property
    def upload_timeout_seconds(self) -> float:
        """How long a client may pause while it sends a request."""
        return min(self.idle_seconds, 20.0)
