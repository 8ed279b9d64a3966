"""The processes of a chaos run, and the faults that it injects."""

import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil

from tests.support.cluster import suspend_processes
from tests.support.sentinel import start_sentinel_group
from tests.support.services import start_gateway, start_worker, wait_until
from tests.support.tiny_model import get_tiny_arguments

HOSTS = ("redis0", "redis1", "gate0", "gate1", "pool0", "pool1")
SUBNET = "10.201.0"
# Upgrades cycle through this many versions of the model.
REVISION_COUNT = 3
# Longer than a job's lease and than the Redis socket timeouts.
LONG_FAULT_SECONDS = 10


def run_ip_command(command):
    subprocess.run(["ip", *command.split()], check=True)


@contextmanager
def create_namespaces(name):
    """Create the namespace `name`, with a bridge that connects the namespaces `name`-HOST."""
    with ExitStack() as stack:
        for namespace in (name, *(f"{name}-{host}" for host in HOSTS)):
            run_ip_command(f"netns add {namespace}")
            stack.callback(run_ip_command, f"netns delete {namespace}")
            run_ip_command(f"-n {namespace} link set lo up")
        run_ip_command(f"-n {name} link add hub up type bridge")
        run_ip_command(f"-n {name} address add {SUBNET}.1/24 dev hub")
        for number, host in enumerate(HOSTS, 2):
            run_ip_command(
                f"-n {name} link add {host} up master hub type veth peer eth0 netns {name}-{host}"
            )
            run_ip_command(f"-n {name}-{host} address add {SUBNET}.{number}/24 dev eth0")
            run_ip_command(f"-n {name}-{host} link set eth0 up")
        yield


class ChaosCluster:
    """Two Redis nodes with a Sentinel, two gateways and two worker pools.

    Each type of fault is a method. `processes` includes the pools that upgrades have replaced.
    """

    def __init__(self, stack, rng, namespace_prefix):
        self._stack, self.rng, self.namespace_prefix = stack, rng, namespace_prefix
        self.revision, self.processes = 0, []
        redis_hosts, sentinel_address = (
            HOSTS[:2],
            f"{SUBNET}.1" if namespace_prefix else "127.0.0.1",
        )
        self.redis_group = stack.enter_context(
            start_sentinel_group(
                [*map(self._get_address, redis_hosts), sentinel_address],
                [*map(self._get_command_prefix, redis_hosts)],
            )
        )
        self.gateways = [
            self._start_process(
                start_gateway, host, "--host", self._get_address(host), "--insecure"
            )
            for host in ("gate0", "gate1")
        ]
        self.pools = [self._start_pool(index) for index in range(2)]

    def _get_command_prefix(self, host):
        prefix = self.namespace_prefix
        return ("ip", "netns", "exec", f"{prefix}-{host}") if prefix else ()

    def _get_address(self, host):
        return f"{SUBNET}.{HOSTS.index(host) + 2}" if self.namespace_prefix else "127.0.0.1"

    def _start_process(self, start, host, *arguments):
        context = start(*arguments, env=self.redis_group.env, prefix=self._get_command_prefix(host))
        self.processes.append(self._stack.enter_context(context))
        return self.processes[-1]

    def _start_pool(self, index):
        arguments = "--workers", 1, *get_tiny_arguments(self.revision)
        return self._start_process(start_worker, f"pool{index}", *arguments)

    def list_faults(self):
        return [
            self.kill_worker,
            self.freeze_worker,
            self.throttle_worker,
            self.restart_redis,
            self.wipe_redis,
            self.exhaust_redis_memory,
            self.kill_redis_master,
            self.switch_redis_master,
            self.kill_gateway,
            self.upgrade_gateways,
            self.upgrade_workers,
            *([self.partition_host] if self.namespace_prefix else []),
        ]

    def choose_worker(self):
        return self.rng.choice(wait_until(lambda: [*pool.get_workers() for pool in self.pools]))

    def sleep_random_duration(self):
        time.sleep(self.rng.choice([0.5, 2, LONG_FAULT_SECONDS]))

    def kill_worker(self):
        with suppress(psutil.NoSuchProcess):
            self.choose_worker().kill()

    def freeze_worker(self):
        with suspend_processes(self.choose_worker()):
            self.sleep_random_duration()

    def throttle_worker(self):
        target = self.choose_worker()
        for _ in range(10):
            with suspend_processes(target):
                time.sleep(0.2)
            time.sleep(0.02)

    def restart_redis(self):
        (master := self.redis_group.get_master()).create_client().save()
        master.stop(signal.SIGKILL)
        master.start()

    def wipe_redis(self):
        (master := self.redis_group.get_master()).stop(signal.SIGKILL)
        (master.directory / "dump.rdb").unlink(missing_ok=True)
        master.start()

    def exhaust_redis_memory(self):
        with self.redis_group.get_master().create_client() as client:
            client.config_set("maxmemory", 1)
            time.sleep(1.5)
            client.config_set("maxmemory", 0)

    def kill_redis_master(self):
        self.redis_group.kill_master()

    def switch_redis_master(self):
        self.redis_group.switch_master()

    def kill_gateway(self):
        (gateway := self.rng.choice(self.gateways)).stop(signal.SIGKILL)
        gateway.start()

    def upgrade_gateways(self):
        for gateway in self.gateways:
            assert gateway.stop() == 0
            gateway.start()

    def upgrade_workers(self):
        """Replace each pool with one of the next model version, starting the new one first."""
        self.revision = (self.revision + 1) % REVISION_COUNT
        for index, old_pool in enumerate(self.pools):
            self.pools[index] = self._start_pool(index)
            assert old_pool.stop() == 0

    def partition_host(self):
        host = self.rng.choice(HOSTS)
        run_ip_command(f"-n {self.namespace_prefix} link set {host} nomaster")
        self.sleep_random_duration()
        run_ip_command(f"-n {self.namespace_prefix} link set {host} master hub")
