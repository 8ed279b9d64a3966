"""The configuration of a gateway. Each field corresponds to a command-line flag."""

from dataclasses import dataclass
from pathlib import Path

from peshkar.annotations.limits import MAX_DOCUMENT_CHARACTERS

DEFAULT_MODEL = "fast"


@dataclass(frozen=True)
class GatewayLimits:
    """GetInfo publishes these limits, and the proto's `Limits` message documents them."""

    max_characters: int = MAX_DOCUMENT_CHARACTERS
    max_calls: int = 1024
    max_buffered_characters: int = 200_000_000
    max_queue_depth: int = 2048
    idle_seconds: float = 300.0

    @property
    def max_document_characters(self) -> int:
        """A text that exceeds the buffer limit by itself is too large, however idle the gateway."""
        return min(self.max_characters, self.max_buffered_characters)


@dataclass(frozen=True)
class GatewaySettings:
    host: str = "127.0.0.1"
    port: int = 50051
    tls_cert: Path | None = None
    tls_key: Path | None = None
    tls_client_ca: Path | None = None
    tokens_file: Path | None = None
    insecure: bool = False
    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = None
    health_port: int | None = None
    drain_seconds: float = 30.0
    default_model: str = ""
