"""Redis never holds readable text, and gateways and workers agree on a key without setup."""

import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from peshkar.client import Client
from peshkar.errors import UnavailableError
from tests.support.cluster import run_cluster, suspend_processes
from tests.support.judgments import TEXT, generate_judgment
from tests.support.services import PESHKAR, start_gateway, start_redis, start_worker, wait_until
from tests.support.tiny_model import get_tiny_arguments

NAMES = (
    "Harbhajan Lal Tandel",
    "MEERA V. KALSEKAR",
    "Devansh Oberai",
    "Ritika Sandhwal",
    "Suresh Bhandwal",
    "Gopal Dass",
)
NAME_FRAGMENTS = {name[start:][:8].encode() for name in NAMES for start in range(len(name) - 7)}
CANARY = b"a value in plain text"


def read_monitor_output(connection):
    output = bytearray()
    while CANARY + b" at the end" not in output[-200:]:
        output += connection.recv(1 << 20)
    return bytes(output)


def test_monitor_slow_log_and_dump_contain_no_names():
    assert all(name in TEXT for name in NAMES)
    settings = "--save", "3600 1", "--slowlog-log-slower-than", 0, "--slowlog-max-len", 1_000_000
    texts = [TEXT, TEXT[TEXT.index(NAMES[0]) :], generate_judgment(36_000)]
    with (
        # Compression could hide a name from the search in dump.rdb.
        start_redis(*settings, "--rdbcompression", "no") as redis_server,
        socket.create_connection(("127.0.0.1", redis_server.port), 60) as monitor,
        ThreadPoolExecutor(4) as executor,
    ):
        monitor.sendall(b"MONITOR\r\n")
        assert monitor.recv(5) == b"+OK\r\n"
        admin, dumps = redis_server.create_client(), []
        admin.set("canary", CANARY)

        def save_dump_with(key_pattern):
            wait_until(lambda: admin.keys(key_pattern))
            admin.save()
            dumps.append((redis_server.directory / "dump.rdb").read_bytes())

        with run_cluster(redis_server) as (gateway, pool, client):
            with suspend_processes(*pool.get_workers()):
                calls = [executor.submit(client.annotate, text) for text in texts]
                wait_until(lambda: len(admin.keys("*:job:*")) == 4)
                save_dump_with("*:job:*")
                (gateway_process := psutil.Process(gateway.process.pid)).suspend()
            save_dump_with("*:replies:*")
            gateway_process.resume()
            assert all(call.result().sentences for call in calls)
        slow_log = b" ".join(entry["command"] for entry in admin.slowlog_get(1_000_000))
        admin.set("canary", CANARY + b" at the end")
        outputs = [read_monitor_output(monitor), slow_log, *dumps]
    for output in outputs:
        assert CANARY in output
        assert b":job:" in output or b":replies:" in output
        assert not [fragment for fragment in NAME_FRAGMENTS if fragment in output]


def test_gateway_names_cause_when_workers_use_another_key(redis_server):
    arguments, env = ("--redis-url", redis_server.url), {"PESHKAR_QUEUE_KEY": "another key " * 2}
    with (
        start_gateway(*arguments) as gateway,
        start_worker(*arguments, "--workers", 1, *get_tiny_arguments(), env=env),
        Client(gateway.address, patience=0) as client,
    ):
        wait_until(lambda: gateway.get_events("workers use another queue key"))
        with pytest.raises(UnavailableError, match="same PESHKAR_QUEUE_KEY"):
            client.annotate(TEXT)


def test_non_loopback_redis_without_secret_requires_insecure(redis_server):
    # This address is not a loopback address, but it reaches the test's own server.
    arguments = "--redis-url", f"redis://0.0.0.0:{redis_server.port}"
    for command in (["gateway", "--port", "0"], ["worker"], ["serve", "--port", "0"]):
        result = subprocess.run([PESHKAR, *command, *arguments], capture_output=True, text=True)
        assert result.returncode == 1
        assert "PESHKAR_QUEUE_KEY, or pass --insecure" in result.stderr
    with (
        start_gateway(*arguments, "--insecure") as gateway,
        start_worker(*arguments, "--insecure", "--workers", 1, *get_tiny_arguments()),
        Client(gateway.address, wait=True) as client,
    ):
        assert client.annotate(TEXT).sentences
