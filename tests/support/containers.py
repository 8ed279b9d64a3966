"""Run containers' commands without a container engine, in a network and a mount namespace."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.services import start_process

UNSHARE = ["unshare", "--map-root-user", "--net", "--mount"]
# Holds the namespaces open. $1 is a hosts file, and $2 the volume, mounted at $3.
NAMESPACE_SCRIPT = """
ip link set lo up
mount --bind "$1" /etc/hosts
mount -t tmpfs none /run
mkdir "$3"
mount --bind "$2" "$3"
echo holding
exec sleep infinity
"""


def skip_or_fail(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


class ContainerHost:
    """Runs commands inside the namespaces, as a service's container would."""

    def __init__(self, pid, volume):
        self.pid, self.volume = pid, volume

    def build_command(self, service, arguments):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        variables = {"PATH": path} | service.get("environment", {})
        inherited_names = ("HOME", "XDG_CACHE_HOME", "PESHKAR_CACHE")
        variables |= {name: os.environ[name] for name in inherited_names if name in os.environ}
        directory = self.volume if "working_dir" in service else "/"
        nsenter_command = ["nsenter", f"--target={self.pid}", "--user", "--preserve-credentials"]
        assignments = [f"{name}={value}" for name, value in variables.items()]
        return [
            *nsenter_command,
            "--net",
            "--mount",
            "env",
            "-i",
            "-C",
            str(directory),
            *assignments,
            *arguments,
        ]

    def start_service(self, service):
        return start_process(
            self.build_command(service, service["entrypoint"] + service["command"]), ""
        )

    def run_command(self, service, *arguments):
        return subprocess.run(
            self.build_command(service, arguments), capture_output=True, text=True
        )

    def is_healthy(self, service):
        return self.run_command(service, *service["healthcheck"]["test"][1:]).returncode == 0


@contextmanager
def start_container_host(directory, host_names, mount_path):
    """Resolve `host_names` to loopback, and mount an empty volume at `mount_path`, under /run."""
    if subprocess.run([*UNSHARE, "ip", "link"], capture_output=True).returncode:
        skip_or_fail("this needs iproute2, and permission to create user namespaces")
    (hosts := directory / "hosts").write_text(f"127.0.0.1 localhost {' '.join(host_names)}\n")
    (volume := directory / "volume").mkdir()
    command = [*UNSHARE, "sh", "-ec", NAMESPACE_SCRIPT, "sh", hosts, volume, mount_path]
    with start_process(command, "holding") as namespace_process:
        yield ContainerHost(namespace_process.process.pid, volume)
