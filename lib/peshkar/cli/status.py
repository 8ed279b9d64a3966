"""`peshkar status`: report the state of the service, from a gateway or from Redis."""

import json
import os
import socket
from contextlib import aclosing
from dataclasses import asdict, replace
from typing import Any
lazy import asyncio
lazy from collections import Counter

import click

from peshkar.cli.options import AnnotatorOptions, client_tls_options, group_options, make_option
from peshkar.cli.service_options import get_redis_address
lazy from peshkar.queue.connection import AsyncRedisConnection
lazy from peshkar.queue.redis import read_status

DEFAULT_SERVER = "localhost:50051"


@click.command("status")
@group_options(
    "annotator_options",
    AnnotatorOptions,
    make_option(
        "--server",
        "servers",
        multiple=True,
        metavar="HOST:PORT",
        help=f"The gateway to query.  [default: {DEFAULT_SERVER}]",
    ),
    client_tls_options,
)
@click.option("--redis-url", metavar="URL", help="Query this Redis instead of a gateway.")
@click.option(
    "--local", "local_only", is_flag=True, help="Query Redis, and count only this host's workers."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.pass_context
def show_status(
    context: click.Context,
    /,
    annotator_options: AnnotatorOptions,
    redis_url: str | None,
    local_only: bool,
    as_json: bool,
) -> None:
    """Show the workers, models and load. The exit status is 0 only if calls can be served."""
    if local_only and not (redis_url := redis_url or os.environ.get("PESHKAR_REDIS_URL")):
        raise click.UsageError("--local needs --redis-url or PESHKAR_REDIS_URL, but neither is set")
    report = (
        asyncio.run(_query_redis(redis_url, local_only))
        if redis_url
        else _query_gateway(annotator_options)
    )
    click.echo(json.dumps(report, default=sorted) if as_json else _format_report(report))
    context.exit(report["status"] != "SERVING")


def _query_gateway(options: AnnotatorOptions) -> dict[str, Any]:
    with replace(options, servers=options.servers or (DEFAULT_SERVER,)).create_client() as client:
        info = client.get_info()
    return {"status": "SERVING" if info.is_serving else "NOT_SERVING"} | asdict(info)


async def _query_redis(url: str, local_only: bool) -> dict[str, Any]:
    async with aclosing(AsyncRedisConnection(get_redis_address(url))) as connection:
        status = await read_status(connection)
    worker_counts = Counter(
        model
        for worker in status.workers
        if not local_only or worker.host == socket.gethostname()
        for model in worker.models
    )
    return {
        "status": "SERVING" if worker_counts else "NOT_SERVING",
        "models": [
            {"name": model.name, "version": model.version, "workers": worker_count}
            for model, worker_count in worker_counts.items()
        ],
        "load": {
            "queue_depth": status.queue_depth,
            "queue_age_seconds": status.oldest_job_age_seconds,
        },
    }


def _format_report(report: dict[str, Any]) -> str:
    lines = [report["status"]]
    lines += [
        "model   {name} {version}, workers: {workers}".format(**model) for model in report["models"]
    ]
    lines += [f"model   {name}, workers: 0" for name in report.get("unavailable_models", ())]
    lines += [f"default {name}"] if (name := report.get("default_model")) else []
    for section, title in (("load", "load"), ("limits", "limit")):
        for name, value in report.get(section, {}).items():
            lines.append(f"{title:7} {name.replace('_', ' ')}: {value:,}")
    return "\n".join(lines)
