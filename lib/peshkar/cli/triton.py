"""`peshkar triton`: run bundles in a local Triton server."""

from pathlib import Path
from threading import Event

import click

from peshkar.cli.options import (
    DIRECTORY,
    PORT_NUMBER,
    POSITIVE_INTEGER,
    device_option,
    group_options,
    make_option,
)
from peshkar.cli.service_options import log_level_option
from peshkar.triton.settings import InstanceConfig, ListenerConfig
from peshkar.workers.settings import WorkerSettings
lazy from peshkar.models.bundle import open_bundle
lazy from peshkar.processes.logs import configure_logging
lazy from peshkar.processes.signals import handle_stop_signals
lazy from peshkar.triton.installation import find_triton, install_triton
lazy from peshkar.triton.repository import plan_repository, resolve_device, write_repository
lazy from peshkar.triton.supervisor import TritonSupervisor, check_inference, resolve_listen_port

listener_options = group_options(
    "listener",
    ListenerConfig,
    make_option(
        "--host",
        default=ListenerConfig.host,
        help="The address to listen on. Beyond loopback it needs --insecure.",
    ),
    make_option(
        "--port",
        type=PORT_NUMBER,
        default=ListenerConfig.port,
        help="The gRPC port; 0 selects a free one.",
    ),
    make_option(
        "--metrics-port", type=click.IntRange(1, 65535), help="The port for Triton's metrics."
    ),
    make_option(
        "--insecure", is_flag=True, help="Listen beyond loopback. Triton has no authentication."
    ),
)
instance_options = group_options(
    "instance_config",
    InstanceConfig,
    device_option,
    make_option(
        "--instances",
        type=POSITIVE_INTEGER,
        help="Processes for each member.  [default: one per core; on a GPU half as many, up to 8]",
    ),
    make_option(
        "--batch-timeout",
        type=click.FloatRange(0, min_open=True),
        default=InstanceConfig.batch_timeout,
        help="Seconds after which a busy model process counts as hung.",
    ),
)


@click.command("triton")
@make_option(
    "--model",
    "models",
    multiple=True,
    default=WorkerSettings.models,
    help="fast, accurate or a bundle's directory (repeatable).",
)
@listener_options
@instance_options
@make_option(
    "--cache", type=DIRECTORY, help="Where --install puts Triton.  [default: ~/.cache/peshkar]"
)
@log_level_option
@click.option(
    "--install", is_flag=True, help="Install NVIDIA's server and its Python environment, and exit."
)
@click.option(
    "--python",
    metavar="PROGRAM",
    help="With --install, the Python 3.12 or 3.13 that Triton embeds.",
)
@click.option(
    "--fill", type=DIRECTORY, help="Write the model repository to this directory, and exit."
)
@click.option("--check", is_flag=True, help="Exit with 0 only if the running server annotates.")
def run_triton(
    models: tuple[str, ...],
    listener: ListenerConfig,
    instance_config: InstanceConfig,
    cache: Path | None,
    log_level: str,
    install: bool,
    python: str | None,
    fill: Path | None,
    check: bool,
) -> None:
    """Serve models with NVIDIA Triton, for `peshkar worker --triton HOST:PORT`."""
    if install + check + bool(fill) > 1:
        raise click.UsageError("give only one of --install, --fill and --check")
    if python and not install:
        raise click.UsageError(f"--python {python} applies only to --install")
    bundles = [open_bundle(model) for model in dict.fromkeys(models)]
    if check:
        check_inference(listener.address, bundles)
        return
    plan = plan_repository(bundles, resolve_device(instance_config, is_local=not (install or fill)))
    if install:
        click.echo(f"Triton is in {install_triton(plan.requirements, cache, python).root}")
    elif fill:
        write_repository(fill, plan)
    else:
        configure_logging(log_level)
        listener = resolve_listen_port(listener)
        installation = find_triton(cache, plan.requirements)
        supervisor = TritonSupervisor(installation, plan, listener, Event())
        names = ", ".join(bundle.name for bundle in bundles)
        banner = f"Triton is serving on {listener.address}: {names}"
        with handle_stop_signals(supervisor.stop_event.set):
            supervisor.run_server(lambda: click.echo(banner))
