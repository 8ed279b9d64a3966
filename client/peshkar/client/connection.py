"""The settings and gateway channels that the sync and async clients share."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import grpc

from peshkar.errors import InvalidInputError, SetupError
from peshkar.v1.annotator_pb2_grpc import AnnotatorStub
from peshkar.wire.transport import PING_INTERVAL_MS, is_loopback

CHANNEL_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    ("grpc.keepalive_time_ms", PING_INTERVAL_MS),
    ("grpc.keepalive_timeout_ms", PING_INTERVAL_MS),
    ("grpc.http2.ping_timeout_ms", PING_INTERVAL_MS),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    # gRPC also uses this value as the timeout of one connection attempt.
    ("grpc.min_reconnect_backoff_ms", 5000),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.service_config_disable_resolution", 1),
    ("grpc.enable_retries", 0),
)


@dataclass(frozen=True)
class Tls:
    """PEM file paths. `ca` defaults to gRPC's root certificates. `cert` and `key` enable mTLS."""

    ca: str | Path | None = None
    cert: str | Path | None = None
    key: str | Path | None = None

    def load_credentials(self) -> grpc.ChannelCredentials:
        if bool(self.cert) != bool(self.key):
            # Name only the missing field: a caller may have put the key itself in `key`.
            raise SetupError(
                f"Tls.{'key' if self.cert else 'cert'} is None: set cert and key together"
            )
        contents = (
            Path(path).read_bytes() if path else None for path in (self.ca, self.key, self.cert)
        )
        return grpc.ssl_channel_credentials(*contents)


class Connection:
    """Distributes calls over `gateways` round-robin, and retries a failed call on the next one.

    `model` is the default for calls, and `token` defaults to PESHKAR_TOKEN. A call is retried until
    it has made no progress for `patience` seconds. If the service has not responded to the call at
    all, the retry timeout is at most 3 seconds, unless `wait` is true.
    """

    _grpc: Any

    def __init__(
        self,
        gateways: str | Sequence[str] = "localhost:50051",
        *,
        model: str = "",
        token: str | None = None,
        tls: Tls | None = None,
        patience: float = 60.0,
        wait: bool = False,
    ) -> None:
        self.gateways = (gateways,) if isinstance(gateways, str) else tuple(gateways)
        if not self.gateways:
            raise InvalidInputError(f"gateways={gateways!r}: expected at least one HOST:PORT")
        if not patience >= 0:
            raise InvalidInputError(f"patience must be at least 0 seconds, got {patience}")
        self.model, self.retry_timeout, self.wait_for_ready = model, patience, wait
        self.round_robin_counter, self.is_closed, self.has_been_served = count(), False, False
        token = (os.environ.get("PESHKAR_TOKEN", "") if token is None else token).strip()
        if not (token.isascii() and token.isprintable()):
            raise SetupError("token (or PESHKAR_TOKEN) has a character that is not printable ASCII")
        self.metadata = (("authorization", f"Bearer {token}"),) if token else ()
        self._channels = [self._open_channel(gateway, tls) for gateway in self.gateways]
        self.stubs: list[Any] = [AnnotatorStub(channel) for channel in self._channels]

    def _open_channel(self, gateway: str, tls: Tls | None) -> Any:
        is_local = is_loopback(gateway.rpartition(":")[0] or gateway)
        # Never send loopback traffic through a proxy that the environment configures.
        options = (*CHANNEL_OPTIONS, ("grpc.enable_http_proxy", int(not is_local)))
        if tls:
            return self._grpc.secure_channel(gateway, tls.load_credentials(), options)
        if self.metadata and not is_local:
            raise SetupError(
                f"tls=None would send the API token to gateway {gateway!r} unencrypted: use TLS"
            )
        return self._grpc.insecure_channel(gateway, options)
