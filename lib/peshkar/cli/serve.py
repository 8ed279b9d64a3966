"""`peshkar serve`: run the gateway, a broker and the workers on one machine."""

from contextlib import AsyncExitStack, aclosing
from dataclasses import replace
lazy import asyncio
lazy import secrets

import click

from peshkar.cli.http_options import http_options
from peshkar.cli.service_options import (
    gateway_options,
    get_redis_address,
    log_level_option,
    make_redis_option,
    worker_options,
)
from peshkar.server.settings import DEFAULT_MODEL, GatewayLimits, GatewaySettings
from peshkar.web.settings import HttpSettings
from peshkar.workers.settings import WorkerSettings
lazy from peshkar.processes.logs import configure_logging
lazy from peshkar.processes.signals import run_until_signalled
lazy from peshkar.queue.broker import JobProducer
lazy from peshkar.queue.encryption import KEY_BYTES, load_queue_key
lazy from peshkar.queue.local_redis import find_redis_executable, run_local_redis
lazy from peshkar.queue.memory import InMemoryBroker
lazy from peshkar.queue.redis import RedisJobProducer
lazy from peshkar.server.gateway import Gateway
lazy from peshkar.web.launcher import bind_http_server
lazy from peshkar.workers.engines import open_bundles
lazy from peshkar.workers.pool import (
    WorkerProcessConfig,
    get_pool_size,
    run_process_pool,
    run_thread_pool,
)


@click.command("serve")
@make_redis_option(required=False)
@worker_options
@gateway_options
@http_options
@log_level_option
def run_service(
    redis_url: str | None,
    worker_settings: WorkerSettings,
    gateway_settings: GatewaySettings,
    limits: GatewayLimits,
    http_settings: HttpSettings,
    log_level: str,
) -> None:
    """Run the gateway and the workers on this machine.

    Without --redis-url, the command starts a private redis-server or valkey-server from PATH. If
    neither is installed, the workers run as threads of this process.
    """

    async def serve_forever() -> None:
        default_model = _choose_default_model(gateway_settings.default_model, worker_settings)
        gateway = Gateway(replace(gateway_settings, default_model=default_model), limits)
        # The stack unwinds in reverse order, so the gateway drains before the workers stop.
        async with AsyncExitStack() as stack:
            http_server = stack.enter_context(
                bind_http_server(http_settings, gateway, gateway_settings)
            )
            producer, description = await _start_workers(
                stack, redis_url, worker_settings, gateway_settings, log_level
            )
            await stack.enter_async_context(gateway.serve_requests(producer))
            if http_server:
                await stack.enter_async_context(http_server.serve_requests(limits, log_level))
            await gateway.ready.wait()
            if http_server:
                click.echo(f"upload page and HTTP API: {http_server.url}")
            worker_count = get_pool_size(worker_settings)
            click.echo(f"serving on {gateway.address}: {worker_count} workers, {description}")
            await asyncio.Future()

    configure_logging(log_level)
    run_until_signalled(serve_forever())


def _choose_default_model(requested_name: str, settings: WorkerSettings) -> str:
    names = [bundle.name for bundle in open_bundles(settings)]
    if requested_name not in ("", *names):
        raise click.UsageError(
            f"--default-model={requested_name!r} is not the name of a --model: "
            f"expected one of {', '.join(names)}"
        )
    return requested_name or (DEFAULT_MODEL if DEFAULT_MODEL in names else names[0])


async def _start_workers(
    stack: AsyncExitStack,
    redis_url: str | None,
    settings: WorkerSettings,
    gateway_settings: GatewaySettings,
    log_level: str,
) -> tuple[JobProducer, str]:
    """Start a broker if needed, and the workers. Return a producer and the broker's description."""
    if redis_url:
        address, description = get_redis_address(redis_url), "the Redis of --redis-url"
        queue_key = load_queue_key(address, insecure=gateway_settings.insecure)
    elif executable := find_redis_executable():
        address = await stack.enter_async_context(run_local_redis(executable))
        queue_key, description = secrets.token_bytes(KEY_BYTES), f"a private Redis ({executable})"
    else:
        broker = InMemoryBroker()
        await stack.enter_async_context(run_thread_pool(settings, broker))
        return broker, "the in-memory broker (no redis-server or valkey-server is on PATH)"
    producer = await stack.enter_async_context(aclosing(RedisJobProducer(address, queue_key)))
    await producer.get_status()  # Fails early if Redis is unreachable.
    config = WorkerProcessConfig(
        settings, address, queue_key, gateway_settings.drain_seconds, log_level
    )
    await stack.enter_async_context(run_process_pool(config))
    return producer, description
