"""Start the gRPC server, report its health, and drain it on shutdown."""

import asyncio
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import quote

import grpc
from grpc_health.v1 import health
from grpc_reflection.v1alpha import reflection
from prometheus_client import start_http_server

from peshkar.errors import SetupError
from peshkar.processes.children import run_background_tasks
from peshkar.processes.logs import log_event
from peshkar.queue.broker import JobProducer
from peshkar.server.admission import AdmissionController
from peshkar.server.dispatch import Dispatcher
from peshkar.server.health import HealthReporter
from peshkar.server.security import (
    TokenInterceptor,
    TokenStore,
    check_security_settings,
    load_server_credentials,
    read_tokens,
)
from peshkar.server.service import SERVICE_NAME, AnnotatorService
from peshkar.server.settings import DEFAULT_MODEL, GatewayLimits, GatewaySettings
from peshkar.server.worker_registry import WorkerRegistry
from peshkar.wire.transport import MAX_MESSAGE_BYTES, PING_INTERVAL_MS

# After the drain, health watches and reflection streams have this long before they are cancelled.
STOP_GRACE_SECONDS = 0.5
SERVER_OPTIONS = (
    # With SO_REUSEPORT, a second gateway on the same port would silently receive half of the calls.
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    # BDP probing grows each flow-control window to megabytes, which a stalled stream would fill.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", PING_INTERVAL_MS // 2),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.keepalive_time_ms", 3 * PING_INTERVAL_MS),
)


class Gateway:
    """The constructor binds the port, so that invalid settings fail before any worker starts."""

    def __init__(self, settings: GatewaySettings, limits: GatewayLimits) -> None:
        tokens = read_tokens(settings)
        check_security_settings(settings, tokens)
        self._settings, self._limits = settings, limits
        self.token_store = TokenStore(settings, tokens)
        if settings.tokens_file:
            asyncio.get_running_loop().add_signal_handler(
                signal.SIGHUP, self.token_store.reload_tokens
            )
        interceptors = [TokenInterceptor(self.token_store)] if tokens else None
        self._server = grpc.aio.server(interceptors=interceptors, options=SERVER_OPTIONS)
        self._servers, self._health = [self._server], HealthReporter()
        self.address = self._bind_ports()
        self.ready = self._health.ready

    @asynccontextmanager
    async def serve_requests(self, producer: JobProducer) -> AsyncIterator[None]:
        """Serve during the block. On exit, reject new calls and wait for the open ones."""
        server, registry = (
            self._server,
            WorkerRegistry(producer, self._settings.default_model or DEFAULT_MODEL),
        )
        dispatcher = Dispatcher(producer, registry)
        service = AnnotatorService(registry, dispatcher, self._limits)
        server.add_generic_rpc_handlers([service.create_handler()])
        reflection.enable_server_reflection(
            (SERVICE_NAME, health.SERVICE_NAME, reflection.SERVICE_NAME), server
        )
        try:
            async with run_background_tasks(
                registry.poll_status(),
                dispatcher.collect_results(),
                dispatcher.renew_jobs(),
                self._health.monitor_registry(registry),
            ):
                await self._start_servers()
                try:
                    yield
                finally:
                    await self._drain_calls(service.admission)
                    await dispatcher.cancel_all_jobs()
        finally:
            await registry.release_versions()

    def bind_unix_socket(self, path: str) -> str:
        """Also listen on `path`, with API tokens but without TLS. Return the gRPC address."""
        self._server.add_insecure_port(address := f"unix:{quote(path)}")
        return address

    def _bind_ports(self) -> str:
        """Bind the gRPC port and the metrics port, and return the gRPC address."""
        settings, credentials = self._settings, load_server_credentials(self._settings)
        host = f"[{settings.host.strip('[]')}]" if ":" in settings.host else settings.host
        address = f"{host}:{settings.port}"
        try:
            if credentials:
                port = self._server.add_secure_port(address, credentials)
            else:
                port = self._server.add_insecure_port(address)
        except RuntimeError:
            tls_hint = (
                f", or --tls-cert={settings.tls_cert} and --tls-key={settings.tls_key} "
                "are not a matching PEM pair"
            )
            raise SetupError(
                f"cannot listen on {address}: the port is in use (pass another --port)"
                + (tls_hint if credentials else "")
            ) from None
        if settings.health_port is not None:
            self._bind_health_port(f"{host}:{settings.health_port}")
        if settings.metrics_port is not None:
            try:
                start_http_server(settings.metrics_port, settings.metrics_host)
            except OSError as error:
                raise SetupError(
                    f"cannot serve metrics on --metrics-host={settings.metrics_host} "
                    f"--metrics-port={settings.metrics_port}: {error.strerror}"
                ) from None
        return f"{host}:{port}"

    def _bind_health_port(self, address: str) -> None:
        """Serve only the health service there, without TLS, for probes that do not support it."""
        self._servers.append(health_server := grpc.aio.server(options=SERVER_OPTIONS))
        try:
            health_server.add_insecure_port(address)
        except RuntimeError:
            raise SetupError(
                f"cannot listen on {address}: the port is in use (pass another --health-port)"
            ) from None

    async def _start_servers(self) -> None:
        for server in self._servers:
            await self._health.add_to_server(server)
        for server in self._servers:
            await server.start()
        log_event("gateway listening", address=self.address)

    async def _drain_calls(self, admission: AdmissionController) -> None:
        """Keep listening until the open calls have ended, so that health checks get an answer."""
        try:
            await self._health.report_draining()
            log_event("gateway draining")
            await admission.drain_calls(self._settings.drain_seconds)
            await asyncio.gather(*(server.stop(STOP_GRACE_SECONDS) for server in self._servers))
        finally:
            for server in self._servers:
                await server.stop(None)
