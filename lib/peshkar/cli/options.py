"""Options and parameter types that several commands share."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import click

from peshkar.errors import SetupError
lazy from peshkar.client import Client, Tls
lazy from peshkar.pipeline import Annotator

type Command = Callable[..., Any]
type Decorator = Callable[[Command], Command]

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
EXISTING_DIRECTORY = click.Path(exists=True, file_okay=False, path_type=Path)
DIRECTORY = click.Path(file_okay=False, path_type=Path)
PORT_NUMBER, POSITIVE_INTEGER = click.IntRange(0, 65535), click.IntRange(min=1)


class ValidatedOption(click.Option):
    """Ignores Kubernetes's service variables, and rejects NaN, which passes every range check."""

    def resolve_envvar_value(self, ctx: click.Context) -> str | None:
        # For a Service named peshkar or peshkar-metrics, Kubernetes sets PESHKAR_PORT or
        # PESHKAR_METRICS_PORT to tcp://HOST:PORT in every pod of the namespace.
        value = super().resolve_envvar_value(ctx)
        is_service_link = value and value.startswith(("tcp://", "udp://", "sctp://"))
        return None if is_service_link and str(self.envvar).endswith("_PORT") else value

    def type_cast_value(self, ctx: click.Context, value: Any) -> Any:
        value = super().type_cast_value(ctx, value)
        items = value if isinstance(value, tuple) else (value,)
        if any(isinstance(item, float) and math.isnan(item) for item in items):
            raise click.BadParameter("nan is not a number.", ctx, self)
        return value


def make_option(flag: str, *names: str, **settings: Any) -> Decorator:
    """Return a click option that the environment variable PESHKAR_<FLAG> can also set."""
    variable = "PESHKAR_" + flag.split("/")[0].removeprefix("--").replace("-", "_").upper()
    return click.option(
        flag, *names, cls=ValidatedOption, envvar=variable, show_envvar=True, **settings
    )


def combine_options(*decorators: Decorator) -> Decorator:
    def decorate_command(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate_command


def group_options(parameter_name: str, dataclass_type: Any, *decorators: Decorator) -> Decorator:
    """Pass the options of `decorators` to a command as one instance of `dataclass_type`."""

    def decorate_command(command: Command) -> Command:
        @wraps(command)
        def call_command(**values: Any) -> Any:
            field_names = dataclass_type.__dataclass_fields__
            field_values = {name: values.pop(name) for name in field_names if name in values}
            return command(**values, **{parameter_name: dataclass_type(**field_values)})

        return combine_options(*decorators)(call_command)

    return decorate_command


@dataclass(frozen=True)
class AnnotatorOptions:
    """Selects a client of the gateways in `servers`, or without any an in-process annotator."""

    servers: tuple[str, ...] = ()
    model: str = ""
    device: str = "auto"
    tls: bool = False
    tls_ca: Path | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None

    def open_annotator(self, *, wait_for_ready: bool = False) -> Annotator | Client:
        """With `wait_for_ready`, a client also retries a service that has not answered yet."""
        if self.servers:
            return self.create_client(wait_for_ready=wait_for_ready)
        return Annotator(self.model or "fast", device=self.device)

    def create_client(self, *, wait_for_ready: bool = False) -> Client:
        uses_tls = self.tls or self.tls_ca or self.tls_cert
        if bool(self.tls_cert) != bool(self.tls_key):
            raise SetupError(
                "--tls-cert and --tls-key must be passed together, "
                f"but got --tls-cert={self.tls_cert} and --tls-key={self.tls_key}"
            )
        tls = Tls(self.tls_ca, self.tls_cert, self.tls_key) if uses_tls else None
        return Client(self.servers, model=self.model, tls=tls, wait=wait_for_ready)


device_option = make_option("--device", default="auto", help="auto, cpu, cuda or cuda:N.")
client_tls_options = combine_options(
    make_option("--tls", is_flag=True, help="Use TLS, with the system's root certificates."),
    make_option("--tls-ca", type=EXISTING_FILE, help="Use TLS, with this CA certificate (PEM)."),
    make_option("--tls-cert", type=EXISTING_FILE, help="The client certificate for mutual TLS."),
    make_option("--tls-key", type=EXISTING_FILE, help="The private key of --tls-cert."),
)
add_annotator_options = group_options(
    "annotator_options",
    AnnotatorOptions,
    make_option(
        "--server",
        "servers",
        multiple=True,
        metavar="HOST:PORT",
        help="Use this gateway (repeatable). Set PESHKAR_TOKEN if it requires an API token.",
    ),
    make_option(
        "--model",
        default="",
        show_default="fast, or the gateway's default",
        help="fast, accurate or a bundle directory.",
    ),
    device_option,
    client_tls_options,
)
