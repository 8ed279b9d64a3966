"""Run the HTTP server as a supervised child of the gateway's process."""

import os
import socket
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass

import msgspec

from peshkar.errors import SetupError
from peshkar.processes.children import run_background_tasks, supervise_process
from peshkar.processes.sockets import create_socket_directory
from peshkar.server.gateway import Gateway
from peshkar.server.settings import GatewayLimits, GatewaySettings
from peshkar.web.metrics import collect_request_metrics
from peshkar.web.settings import MIB, HttpProcessConfig, HttpSettings

# By default glibc raises this threshold to 32 MiB, and then growing uploads fragment its heap.
MALLOC_SETTING = f"MALLOC_MMAP_THRESHOLD_={MIB}"


@dataclass(frozen=True)
class HttpServer:
    """This process owns `listener`, so connections wait in its backlog while the child restarts."""

    settings: HttpSettings
    gateway_settings: GatewaySettings
    listener: socket.socket
    gateway_address: str

    @property
    def url(self) -> str:
        host = self.gateway_settings.host.strip("[]")
        scheme = "https" if self.gateway_settings.tls_cert else "http"
        return (
            f"{scheme}://{f'[{host}]' if ':' in host else host}:{self.listener.getsockname()[1]}/"
        )

    @asynccontextmanager
    async def serve_requests(self, limits: GatewayLimits, log_level: str) -> AsyncIterator[None]:
        """Run the child during the block. Enter this after the gateway, so that it drains first."""
        metrics_reader, metrics_writer = socket.socketpair()
        with metrics_reader, metrics_writer:
            async with run_background_tasks(
                collect_request_metrics(metrics_reader),
                self._supervise_child(self._build_config(limits, log_level, metrics_writer)),
            ):
                try:
                    yield
                finally:
                    self.listener.close()

    async def _supervise_child(self, config: HttpProcessConfig) -> None:
        await supervise_process(
            "HTTP server",
            ["env", MALLOC_SETTING, sys.executable, "-P", "-m", "peshkar.web.main"],
            msgspec.json.encode(config),
            config.drain_seconds,
            pass_fds=(config.listener_descriptor, config.metrics_descriptor),
        )

    def _build_config(
        self, limits: GatewayLimits, log_level: str, metrics_writer: socket.socket
    ) -> HttpProcessConfig:
        settings = self.gateway_settings
        return HttpProcessConfig(
            settings=self.settings,
            host=settings.host,
            gateway_address=self.gateway_address,
            listener_descriptor=self.listener.fileno(),
            metrics_descriptor=metrics_writer.fileno(),
            tls_cert=str(settings.tls_cert) if settings.tls_cert else None,
            tls_key=str(settings.tls_key) if settings.tls_key else None,
            tls_client_ca=str(settings.tls_client_ca) if settings.tls_client_ca else None,
            max_calls=limits.max_calls,
            idle_seconds=limits.idle_seconds,
            drain_seconds=settings.drain_seconds,
            log_level=log_level,
        )


@contextmanager
def bind_http_server(
    settings: HttpSettings, gateway: Gateway, gateway_settings: GatewaySettings
) -> Iterator[HttpServer | None]:
    """Bind `settings.http_port`, or yield None without one. `gateway` must not have started.

    The HTTP server calls `gateway` on a private Unix socket, which needs no client certificate.
    """
    if settings.http_port is None:
        yield None
        return
    with (
        _bind_port(gateway_settings.host.strip("[]"), settings.http_port) as listener,
        create_socket_directory() as directory,
    ):
        address = gateway.bind_unix_socket(f"{directory}/grpc.sock")
        yield HttpServer(settings, gateway_settings, listener, address)


def _bind_port(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server(
            (host, port), family=family, backlog=socket.SOMAXCONN, dualstack_ipv6=host == "::"
        )
    except OSError as error:
        raise SetupError(
            f"cannot listen on --host={host} --http-port={port}: {os.strerror(error.errno or 0)}"
        ) from None
