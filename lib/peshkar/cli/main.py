"""The entry point. Subcommands import slow dependencies lazily, so that --help starts quickly."""

import errno
import os
import sys
from importlib import import_module
from typing import Any

import click

from peshkar.errors import PeshkarError

COMMAND_NAMES = (
    "annotate",
    "batch",
    "link",
    "report",
    "export",
    "serve",
    "gateway",
    "worker",
    "triton",
    "status",
    "evaluate",
    "train",
    "bundle",
)


class LazyCommandGroup(click.Group):
    """Loads the subcommand NAME from the module peshkar.cli.NAME when it is first needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMAND_NAMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMAND_NAMES:
            return None
        members = vars(import_module(f"peshkar.cli.{cmd_name}")).values()
        return next(
            member
            for member in members
            if isinstance(member, click.Command) and member.name == cmd_name
        )

    def main(self, *args: Any, **kwargs: Any) -> Any:
        """Report an OSError, such as a full disk behind standard output, without a traceback."""
        try:
            try:
                return super().main(*args, **kwargs)
            finally:
                if sys.stdout:
                    sys.stdout.flush()
        except OSError as error:
            if not isinstance(error, BrokenPipeError):
                click.echo(f"Error: {_describe_os_error(error)}", err=True)
            # Otherwise the interpreter flushes the same buffer on exit, and fails again.
            sys.stdout = open(os.devnull, "w")  # noqa: PTH123, SIM115
            raise SystemExit(1) from error

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PeshkarError as error:
            raise click.ClickException(str(error)) from error


def _describe_os_error(error: OSError) -> str:
    if error.filename:
        return f"{click.format_filename(str(error.filename))}: {error.strerror}"
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return f"cannot write the output: {error.strerror}" if is_full else str(error)


@click.group(
    cls=LazyCommandGroup,
    context_settings={"show_default": True, "help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="peshkar")
def main() -> None:
    """Read Indian court judgments: rhetorical roles, legal entities and a case record."""
