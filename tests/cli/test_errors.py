"""Invalid settings and failed writes end in a message, never in a traceback."""

import subprocess

import click
import pytest

from peshkar.cli.main import main
from tests.support.corpora import EXAMPLE
from tests.support.services import PESHKAR
from tests.support.tiny_model import get_tiny_arguments


def walk_options(command):
    context = click.Context(command)
    yield from ((context, parameter) for parameter in command.params)
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from walk_options(command.get_command(context, name))


def test_every_float_option_rejects_nan():
    accepted_flags, rejected_flags = set(), set()
    for context, option in walk_options(main):
        if isinstance(option.type, click.types.FloatParamType):
            try:
                option.type_cast_value(context, ["nan"] if option.multiple else "nan")
                accepted_flags.add(option.opts[0])
            except click.BadParameter:
                rejected_flags.add(option.opts[0])
    assert not accepted_flags
    assert {"--read-timeout", "--drain-seconds"} <= rejected_flags


def test_every_port_option_ignores_kubernetes_service_variable(monkeypatch):
    options = [pair for pair in walk_options(main) if str(pair[1].envvar).endswith("_PORT")]
    assert {"PESHKAR_PORT", "PESHKAR_METRICS_PORT"} <= {option.envvar for _, option in options}
    for context, option in options:
        for value, expected in (("tcp://127.0.0.1:50051", None), ("9", "9")):
            monkeypatch.setenv(option.envvar, value)
            assert option.value_from_envvar(context) == expected


@pytest.mark.parametrize(
    "arguments", [("--help",), ("annotate", EXAMPLE, "--format", "json", *get_tiny_arguments())]
)
def test_command_reports_full_disk_behind_standard_output(arguments):
    with open("/dev/full", "w") as output:  # noqa: PTH123
        result = subprocess.run([PESHKAR, *arguments], stdout=output, stderr=subprocess.PIPE)
    assert result.returncode == 1
    assert result.stderr == b"Error: cannot write the output: No space left on device\n"


def test_wrong_option_in_redis_url_is_named(tmp_path):
    command = [PESHKAR, "worker", "--redis-url", f"unix://{tmp_path}/redis.sock?pasword=x"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: --redis-url has the unsupported option 'pasword'")
