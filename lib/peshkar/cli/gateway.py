"""`peshkar gateway`: run a gateway without workers."""

from contextlib import AsyncExitStack, aclosing
lazy import asyncio

import click

from peshkar.cli.http_options import http_options
from peshkar.cli.service_options import (
    gateway_options,
    get_redis_address,
    log_level_option,
    make_redis_option,
)
from peshkar.server.settings import GatewayLimits, GatewaySettings
from peshkar.web.settings import HttpSettings
lazy from peshkar.processes.logs import configure_logging
lazy from peshkar.processes.signals import run_until_signalled
lazy from peshkar.queue.encryption import load_queue_key
lazy from peshkar.queue.redis import RedisJobProducer
lazy from peshkar.server.gateway import Gateway
lazy from peshkar.web.launcher import bind_http_server


@click.command("gateway")
@make_redis_option(required=True)
@gateway_options
@http_options
@log_level_option
def run_gateway(
    redis_url: str,
    gateway_settings: GatewaySettings,
    limits: GatewayLimits,
    http_settings: HttpSettings,
    log_level: str,
) -> None:
    """Run a gateway that sends jobs to workers through Redis. Gateways can share one Redis."""

    async def serve_forever() -> None:
        gateway = Gateway(gateway_settings, limits)
        address = get_redis_address(redis_url)
        queue_key = load_queue_key(address, insecure=gateway_settings.insecure)
        producer = RedisJobProducer(address, queue_key)
        async with aclosing(producer), AsyncExitStack() as stack:
            http_server = stack.enter_context(
                bind_http_server(http_settings, gateway, gateway_settings)
            )
            await stack.enter_async_context(gateway.serve_requests(producer))
            if http_server:
                await stack.enter_async_context(http_server.serve_requests(limits, log_level))
                click.echo(f"upload page and HTTP API: {http_server.url}")
            click.echo(f"listening on {gateway.address}")
            await asyncio.Future()

    configure_logging(log_level)
    run_until_signalled(serve_forever())
