"""Redis Sentinel, Redis Cluster and read-only replicas."""

import signal
import subprocess
from contextlib import ExitStack, contextmanager
from threading import Event

from peshkar.client import Client
from peshkar.queue.redis import REGISTRY_KEY
from tests.support.compare import assert_identical
from tests.support.judgments import TEXT, generate_judgment
from tests.support.sentinel import start_sentinel_group
from tests.support.services import PESHKAR, find_free_port, start_redis, start_service, wait_until
from tests.support.tiny_model import get_tiny_arguments

LONG_TEXT = generate_judgment(36_000)
SLOT_COUNT = 16384


@contextmanager
def check_stream_across_block(service, tiny_annotator):
    """Assert that a stream that spans the block, and a call right after it, are identical."""

    def yield_fragments():
        yield LONG_TEXT[:35_000]
        assert resume_event.wait(120)
        yield LONG_TEXT[35_000:]

    resume_event = Event()
    with Client(service.address) as client:
        stream = client.annotate_stream(yield_fragments())
        first_sentence = next(stream)
        yield
        resume_event.set()
        assert_identical(client.annotate(TEXT), tiny_annotator.annotate(TEXT))
        assert_identical([first_sentence, *stream], tiny_annotator.annotate(LONG_TEXT))
    assert "Traceback" not in service.output
    assert not service.get_events("worker ended")


def get_status_error(url):
    result = subprocess.run([PESHKAR, "status", "--redis-url", url], capture_output=True, text=True)
    assert result.returncode == 1
    return result.stderr


@contextmanager
def start_redis_cluster():
    """Yield a node with slot 0, a node with all other slots, and that node's replica."""
    with ExitStack() as stack:
        settings = "--cluster-enabled", "yes", "--repl-diskless-sync-delay", 0
        bus_ports = [find_free_port() for _ in range(3)]
        nodes = [
            stack.enter_context(start_redis(*settings, "--cluster-port", port))
            for port in bus_ports
        ]
        first, master, replica = clients = [node.create_client() for node in nodes]
        first.execute_command("CLUSTER ADDSLOTS", 0)
        master.execute_command("CLUSTER ADDSLOTSRANGE", 1, SLOT_COUNT - 1)
        for index, client in enumerate(clients):
            client.execute_command("CLUSTER SET-CONFIG-EPOCH", index + 1)
        for index, client in enumerate(clients):
            client.execute_command(
                "CLUSTER MEET", "127.0.0.1", nodes[index - 1].port, bus_ports[index - 1]
            )
        wait_until(lambda: all(c.cluster("INFO")["cluster_state"] == "ok" for c in clients))
        replica.execute_command("CLUSTER REPLICATE", master.execute_command("CLUSTER MYID"))
        wait_until(lambda: replica.info()["master_link_status"] == "up")
        yield nodes


def test_calls_complete_when_sentinel_replaces_killed_master(tiny_annotator):
    with (
        start_sentinel_group() as group,
        start_service("--workers", 1, *get_tiny_arguments(), env=group.env) as service,
        check_stream_across_block(service, tiny_annotator),
    ):
        group.wait_for_replica().stop(signal.SIGKILL)
        wait_until(lambda: service.get_events("Redis is down"))


def test_calls_complete_when_cluster_replaces_killed_master(tiny_annotator):
    with start_redis_cluster() as (other_node, master, replica):
        assert "use redis+cluster://" in get_status_error(other_node.url)
        url = f"redis+cluster://127.0.0.1:{master.port},127.0.0.1:{other_node.port}"
        with (
            start_service("--workers", 1, "--redis-url", url, *get_tiny_arguments()) as service,
            check_stream_across_block(service, tiny_annotator),
        ):
            assert master.create_client().exists(REGISTRY_KEY)
            master.stop(signal.SIGKILL)
            replica.create_client().execute_command("CLUSTER FAILOVER", "TAKEOVER")


def test_status_names_read_only_replica_and_wrong_topology(redis_server):
    assert "as a Redis Cluster" in get_status_error(redis_server.url.replace(":", "+cluster:", 1))
    sentinel_url = redis_server.url.replace(":", "+sentinel:", 1) + "/queue"
    assert "no Redis Sentinel reports" in get_status_error(sentinel_url)
    with start_redis("--replicaof", "127.0.0.1", redis_server.port) as replica:
        assert "read-only replica" in get_status_error(replica.url)
