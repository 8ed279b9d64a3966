"""Run the product's commands, and Redis, as real processes on free loopback ports."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import redis

PESHKAR = str(Path(sys.executable).parent / "peshkar")
# Gateways and workers on a Redis without a password share a key file in this directory.
_STATE_DIRECTORY = TemporaryDirectory(prefix="peshkar-state-")
STATE_VARIABLES = {"XDG_STATE_HOME": _STATE_DIRECTORY.name}


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, timeout=90, interval=0.05):
    """Return the first true value of `condition()`. `timeout` keeps a failure from hanging."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {timeout} s: {condition}"
        time.sleep(interval)
    return value


class ManagedProcess:
    """A restartable process. `output` has its standard output and standard error."""

    def __init__(self, command, directory, ready, env=None):
        self.command, self.ready_pattern, self.env = (
            [str(argument) for argument in command],
            ready,
            env or {},
        )
        self.directory, self._log_path = Path(directory), Path(directory) / "output"
        self._log_path.touch()

    def start(self, wait=True):
        output_length = len(self.output)
        with self._log_path.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, stdout=log, stderr=log, env=os.environ | STATE_VARIABLES | self.env
            )

        def match_ready_pattern():
            assert self.process.poll() is None, self.output
            return re.search(self.ready_pattern, self.output[output_length:])

        if wait and (match := wait_until(match_ready_pattern)).groups():
            self.address = match[1]
        return self

    @property
    def output(self):
        return self._log_path.read_text(errors="replace")

    def get_events(self, name):
        lines = [json.loads(line) for line in self.output.split("\n")[:-1] if line[:2] == '{"']
        return [line for line in lines if line["event"] == name]

    def get_children(self):
        with suppress(psutil.Error):
            return psutil.Process(self.process.pid).children(recursive=True)
        return []

    def get_workers(self):
        """The worker processes that have warmed up and are still alive."""
        ready = {event["pid"] for event in self.get_events("worker ready")}
        return [child for child in self.get_children() if child.pid in ready and is_alive(child)]

    def stop(self, signal_number=signal.SIGTERM):
        self.process.send_signal(signal_number)
        self.process.send_signal(signal.SIGCONT)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()


def is_alive(process):
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@contextmanager
def start_process(command, ready_pattern, env=None, process_class=ManagedProcess):
    with TemporaryDirectory(prefix="peshkar-test-") as directory:
        process = process_class(
            [str(argument).replace("{directory}", directory) for argument in command],
            directory,
            ready_pattern,
            env,
        )
        try:
            yield process.start()
        finally:
            process.stop()


class RedisProcess(ManagedProcess):
    def create_client(self):
        return redis.Redis.from_url(self.url, password=self.password, protocol=2)

    def list_payload_keys(self):
        """List all keys except the registry and the streams, which contain no text."""
        with self.create_client() as client:
            return [key for key in client.keys("*") if not re.search(rb":(registry$|jobs:)", key)]

    def count_pending_jobs(self):
        """Count the jobs that workers have leased."""
        with self.create_client() as client:
            return sum(
                client.xpending(key, "workers")["pending"] for key in client.keys("*:jobs:*")
            )


@contextmanager
def start_redis(*args, host="127.0.0.1", prefix=(), password=None):
    port = find_free_port()
    command = [*prefix, "redis-server", "--bind", host, "--port", port, "--dir", "{directory}"]
    command += ["--requirepass", password] if password else []
    with start_process(
        [*command, "--save", "", *args], "Ready to accept", process_class=RedisProcess
    ) as process:
        process.url, process.port = f"redis://{host}:{port}", port
        process.host, process.password = host, password
        yield process


def start_service(*args, env=None, prefix=(), program=PESHKAR):
    command = [*prefix, program, "serve", "--port", find_free_port(), "--drain-seconds", 2, *args]
    return start_process(command, r"serving on (\S+): ", env)


def start_gateway(*args, env=None, prefix=()):
    command = [*prefix, PESHKAR, "gateway", "--port", find_free_port(), "--drain-seconds", 2, *args]
    return start_process(command, r"(?m)^listening on (\S+)\n", env)


def start_worker(*args, env=None, prefix=()):
    return start_process([*prefix, PESHKAR, "worker", *args], "worker ready", env)
