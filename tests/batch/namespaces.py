"""Network namespaces for Dask and the AWS SDK, which would otherwise look for outside hosts."""

import subprocess
from contextlib import contextmanager

import pytest

from tests.support.services import start_process

HUB_ADDRESS = "10.202.0.1"
ISOLATED_ENVIRONMENT = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": "/dev/null",
    "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
    "AWS_ACCESS_KEY_ID": "",
    "AWS_SECRET_ACCESS_KEY": "",
    "NO_PROXY": "*",
    "no_proxy": "*",
}
UNSHARE = ("unshare", "--map-root-user", "--net")
HOLD_NAMESPACE = ("sh", "-c", "ip link set lo up && echo ready && exec sleep 3600")


class Namespace:
    """`prefix` runs a command in the network namespace of the process `pid`."""

    def __init__(self, pid):
        self.pid = pid
        variables = (f"{name}={value}" for name, value in ISOLATED_ENVIRONMENT.items())
        self.prefix = (
            *("nsenter", f"--target={pid}", "--user", "--net", "--preserve-credentials"),
            *("env", *variables),
        )

    def run_ip_command(self, arguments):
        subprocess.run([*self.prefix, "ip", *arguments.split()], check=True)


@contextmanager
def create_namespace():
    """Yield a namespace that has only loopback, or skip the test if none can be created."""
    if subprocess.call(" ".join([*UNSHARE, "ip link"]), shell=True, stdout=subprocess.DEVNULL):
        pytest.skip("cannot create a network namespace with `unshare`")
    with start_process([*UNSHARE, *HOLD_NAMESPACE], "ready") as holder:
        yield Namespace(holder.process.pid)


def add_bridge(hub):
    hub.run_ip_command("link add hub up type bridge")
    hub.run_ip_command(f"address add {HUB_ADDRESS}/24 dev hub")


@contextmanager
def create_host(hub, number):
    """Yield a namespace whose `address` is connected only to the bridge of `hub`."""
    with start_process([*hub.prefix, "unshare", "--net", *HOLD_NAMESPACE], "ready") as holder:
        host = Namespace(holder.process.pid)
        host.address = f"10.202.0.{number + 2}"
        hub.run_ip_command(
            f"link add host{number} up master hub type veth peer eth0 netns {host.pid}"
        )
        host.run_ip_command(f"address add {host.address}/24 dev eth0")
        host.run_ip_command("link set eth0 up")
        yield host
