"""Settings of a Triton server."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ListenerConfig:
    """Triton's gRPC address, and the port of its Prometheus metrics, if they are enabled."""

    host: str = "127.0.0.1"
    port: int = 8001
    metrics_port: int | None = None
    insecure: bool = False

    @property
    def bind_host(self) -> str:
        return f"[{self.host}]" if ":" in self.host else self.host

    @property
    def address(self) -> str:
        """The address for clients on this machine."""
        local_host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(self.host, self.bind_host)
        return f"{local_host}:{self.port}"


@dataclass(frozen=True)
class InstanceConfig:
    """`instances` are single-threaded processes per member; `batch_timeout` is in seconds."""

    device: str = "cpu"
    instances: int | None = None
    batch_timeout: float = 120.0
