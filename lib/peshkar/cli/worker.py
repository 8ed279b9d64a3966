"""`peshkar worker`: run a pool of workers without a gateway."""

lazy import asyncio

import click

from peshkar.cli.options import make_option
from peshkar.cli.service_options import (
    drain_option,
    get_redis_address,
    log_level_option,
    make_redis_option,
    worker_options,
)
from peshkar.workers.settings import WorkerSettings
lazy from peshkar.processes.logs import configure_logging
lazy from peshkar.processes.signals import run_until_signalled
lazy from peshkar.queue.encryption import load_queue_key
lazy from peshkar.workers.pool import WorkerProcessConfig, run_process_pool


@click.command("worker")
@make_redis_option(required=True)
@worker_options
@drain_option
@make_option(
    "--insecure",
    is_flag=True,
    help="Allow a non-loopback Redis without a password or PESHKAR_QUEUE_KEY.",
)
@log_level_option
def run_workers(
    redis_url: str,
    worker_settings: WorkerSettings,
    drain_seconds: float,
    insecure: bool,
    log_level: str,
) -> None:
    """Run worker processes that take jobs from Redis, and restart any that exit."""

    async def serve_forever() -> None:
        address = get_redis_address(redis_url)
        queue_key = load_queue_key(address, insecure=insecure)
        config = WorkerProcessConfig(worker_settings, address, queue_key, drain_seconds, log_level)
        async with run_process_pool(config):
            await asyncio.Future()

    configure_logging(log_level)
    run_until_signalled(serve_forever())
