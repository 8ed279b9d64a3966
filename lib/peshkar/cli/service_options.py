"""Options of the commands that run the service or one of its components."""

import os

import click

from peshkar.cli.options import (
    EXISTING_FILE,
    PORT_NUMBER,
    POSITIVE_INTEGER,
    Decorator,
    combine_options,
    device_option,
    group_options,
    make_option,
)
from peshkar.server.settings import GatewayLimits, GatewaySettings
from peshkar.workers.settings import WorkerSettings
lazy from peshkar.queue.address import RedisAddress


def make_redis_option(*, required: bool) -> Decorator:
    return make_option(
        "--redis-url",
        required=required,
        metavar="URL",
        help="redis://, rediss://, redis+sentinel://, redis+cluster:// or unix://. "
        "Set the password in PESHKAR_REDIS_PASSWORD.",
    )


def get_redis_address(url: str) -> RedisAddress:
    return RedisAddress.from_url(
        url,
        os.environ.get("PESHKAR_REDIS_PASSWORD") or None,
        os.environ.get("PESHKAR_SENTINEL_PASSWORD") or None,
    )


drain_option = make_option(
    "--drain-seconds",
    type=click.FloatRange(min=0),
    default=GatewaySettings.drain_seconds,
    help="How long open calls may continue after SIGTERM or Ctrl-C.",
)
log_level_option = make_option(
    "--log-level",
    type=click.Choice(["info", "warning", "error"], case_sensitive=False),
    default="info",
    help="Logs are JSON lines on standard error.",
)
gateway_options = combine_options(
    group_options(
        "gateway_settings",
        GatewaySettings,
        make_option(
            "--host",
            default=GatewaySettings.host,
            help="The listen address. A non-loopback address requires tokens and TLS.",
        ),
        make_option(
            "--port", type=PORT_NUMBER, default=GatewaySettings.port, help="0 selects a free port."
        ),
        make_option(
            "--tls-cert", type=EXISTING_FILE, help="Serve TLS with this certificate chain (PEM)."
        ),
        make_option("--tls-key", type=EXISTING_FILE, help="The private key of --tls-cert."),
        make_option(
            "--tls-client-ca",
            type=EXISTING_FILE,
            help="Require client certificates that this CA has signed.",
        ),
        make_option(
            "--tokens-file",
            type=EXISTING_FILE,
            help="API tokens, one per line. Alternatively, set PESHKAR_TOKENS.",
        ),
        make_option(
            "--insecure",
            is_flag=True,
            help="Allow a non-loopback --host without tokens or TLS, and a non-loopback Redis "
            "without a password or PESHKAR_QUEUE_KEY.",
        ),
        make_option(
            "--metrics-port", type=PORT_NUMBER, help="Serve Prometheus metrics on this port."
        ),
        make_option("--metrics-host", default=GatewaySettings.metrics_host),
        make_option(
            "--health-port",
            type=PORT_NUMBER,
            help="Also serve the gRPC health service on this port, without TLS.",
        ),
        drain_option,
        make_option(
            "--default-model",
            default="",
            show_default="fast; for serve without it, the first --model",
            help="The name of the model for calls that name none.",
        ),
    ),
    group_options(
        "limits",
        GatewayLimits,
        make_option(
            "--max-characters",
            type=click.IntRange(1, GatewayLimits.max_characters),
            default=GatewayLimits.max_characters,
            help="The maximum length of one document.",
        ),
        make_option(
            "--max-calls",
            type=POSITIVE_INTEGER,
            default=GatewayLimits.max_calls,
            help="The maximum number of concurrent calls.",
        ),
        make_option(
            "--max-held-characters",
            "max_buffered_characters",
            type=POSITIVE_INTEGER,
            default=GatewayLimits.max_buffered_characters,
            help="The maximum number of characters buffered across all open calls.",
        ),
        make_option(
            "--max-queue-depth",
            type=POSITIVE_INTEGER,
            default=GatewayLimits.max_queue_depth,
            help="Reject new calls when this many jobs are unfinished.",
        ),
        make_option(
            "--idle-seconds",
            type=click.FloatRange(min=0, min_open=True),
            default=GatewayLimits.idle_seconds,
            help="How long a stream may be idle.",
        ),
    ),
)
worker_options = group_options(
    "worker_settings",
    WorkerSettings,
    make_option(
        "--workers",
        type=POSITIVE_INTEGER,
        help="Worker processes.  [default: one per core; one with --triton]",
    ),
    make_option(
        "--model",
        "models",
        multiple=True,
        default=WorkerSettings.models,
        help="fast, accurate or a bundle directory (repeatable). Calls select a bundle by the "
        "name in its manifest.",
    ),
    device_option,
    make_option("--triton", metavar="HOST:PORT", help="Run the models on this Triton server."),
    make_option(
        "--slots",
        type=POSITIVE_INTEGER,
        help="Concurrent batches per worker.  [default: 1; two per core with --triton]",
    ),
)
