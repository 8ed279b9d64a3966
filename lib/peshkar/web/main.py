"""The entry point of the HTTP process, which reads its configuration from standard input."""

import asyncio
import math
import socket
import ssl
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import msgspec
import uvicorn

from peshkar.client import AsyncClient
from peshkar.processes.logs import configure_logging
from peshkar.processes.signals import handle_stop_signals
from peshkar.web.application import create_application
from peshkar.web.connections import create_protocol_class
from peshkar.web.parsers import AsyncParserPool
from peshkar.web.settings import HttpProcessConfig

# A busy or unavailable service is reported after this long, so that the caller can decide.
RETRY_TIMEOUT_SECONDS = 2.0


async def serve_requests(config: HttpProcessConfig) -> None:
    """Serve until SIGTERM, then give open requests `config.drain_seconds` to finish."""
    # Each request occupies at most one thread, and threads are created on demand.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(config.max_calls))
    async with AsyncClient(
        config.gateway_address, token="", patience=RETRY_TIMEOUT_SECONDS
    ) as client:
        with closing(AsyncParserPool()) as parsers:
            server_config = uvicorn.Config(
                create_application(config, client, parsers),
                http=create_protocol_class(config.upload_timeout_seconds),
                ws="none",
                lifespan="off",
                log_config=None,
                access_log=False,
                proxy_headers=False,
                server_header=False,
                timeout_graceful_shutdown=math.ceil(config.drain_seconds),
                ssl_certfile=config.tls_cert,
                ssl_keyfile=config.tls_key,
                ssl_ca_certs=config.tls_client_ca,
                ssl_cert_reqs=ssl.CERT_REQUIRED if config.tls_client_ca else ssl.CERT_NONE,
            )
            listener = socket.socket(fileno=config.listener_descriptor)
            server = uvicorn.Server(server_config)
            # uvicorn raises SIGTERM again after it has drained. With the default handler, that
            # would end this process before it has stopped the parsers.
            with handle_stop_signals(lambda: setattr(server, "should_exit", True)):
                await server.serve([listener])


def main() -> None:
    config = msgspec.json.decode(sys.stdin.buffer.read(), type=HttpProcessConfig)
    configure_logging(config.log_level)
    asyncio.run(serve_requests(config))


if __name__ == "__main__":
    main()
