"""A Redis master and its replica, which a real Sentinel monitors."""

import signal
from contextlib import ExitStack, contextmanager, suppress

import redis

from tests.support.services import find_free_port, start_process, start_redis, wait_until

MASTER_NAME = "queue"
SENTINEL_CONFIG = """
bind {host}
port {port}
protected-mode no
requirepass {sentinel_password}
sentinel monitor {name} {master.host} {master.port} 1
sentinel auth-pass {name} {master.password}
sentinel down-after-milliseconds {name} 1500
sentinel failover-timeout {name} 3000
"""
REDIS_PASSWORD, SENTINEL_PASSWORD = "redis-password", "sentinel-password"


class SentinelGroup:
    """`env` has the variables with which a gateway or a worker connects to it."""

    def __init__(self, nodes, sentinel_host, sentinel_port):
        self.nodes = nodes
        self.env = {
            "PESHKAR_REDIS_URL": f"redis+sentinel://{sentinel_host}:{sentinel_port}/{MASTER_NAME}",
            "PESHKAR_REDIS_PASSWORD": REDIS_PASSWORD,
            "PESHKAR_SENTINEL_PASSWORD": SENTINEL_PASSWORD,
        }
        self._sentinel = redis.Redis(
            sentinel_host, sentinel_port, password=SENTINEL_PASSWORD, protocol=2
        )

    def get_master(self):
        port = self._sentinel.sentinel_master(MASTER_NAME)["port"]
        return next(node for node in self.nodes if node.port == port)

    def wait_for_replica(self):
        """Wait until a failover is possible, and return the master."""

        def is_replica_ready():
            master = self._sentinel.sentinel_master(MASTER_NAME)
            (replica_node,) = (node for node in self.nodes if node.port != master["port"])
            with suppress(redis.RedisError), replica_node.create_client() as client:
                return (
                    master["flags"] == "master"
                    and client.info("replication").get("master_link_status") == "up"
                    and any(
                        (replica["flags"], replica["master-link-status"]) == ("slave", "ok")
                        for replica in self._sentinel.sentinel_slaves(MASTER_NAME)
                    )
                )

        wait_until(is_replica_ready, interval=0.2)
        return self.get_master()

    def kill_master(self):
        """Kill the master, wait for the failover, and restart it as a replica."""
        (old_master := self.wait_for_replica()).stop(signal.SIGKILL)
        wait_until(lambda: self.get_master() is not old_master)
        self.restart_as_replica(old_master)

    def switch_master(self):
        """Fail over while the old master is still up and has its clients."""
        old_master = self.wait_for_replica()
        self._sentinel.execute_command("SENTINEL", "FAILOVER", MASTER_NAME)
        wait_until(lambda: self.get_master() is not old_master)

    def restart_as_replica(self, node):
        command, master = node.command, self.get_master()
        node.command = [*command, "--replicaof", master.host, str(master.port)]
        node.start()
        node.command = command


@contextmanager
def start_sentinel_group(hosts=("127.0.0.1",) * 3, prefixes=((), ())):
    """`hosts` are the addresses of the two nodes and of the Sentinel, which has no prefix."""
    arguments = "--masterauth", REDIS_PASSWORD, "--repl-diskless-sync-delay", 0
    with ExitStack() as stack:
        master, replica = (
            stack.enter_context(
                start_redis(*arguments, host=host, prefix=prefix, password=REDIS_PASSWORD)
            )
            for host, prefix in zip(hosts[:2], prefixes, strict=True)
        )
        replica.create_client().replicaof(master.host, master.port)
        wait_until(lambda: replica.create_client().info()["master_link_status"] == "up")
        port, config_path = find_free_port(), master.directory / "sentinel.conf"
        config_path.write_text(
            SENTINEL_CONFIG.format(
                host=hosts[2],
                port=port,
                name=MASTER_NAME,
                master=master,
                sentinel_password=SENTINEL_PASSWORD,
            )
        )
        command = ["redis-server", config_path, "--sentinel", "--dir", "{directory}"]
        stack.enter_context(start_process(command, r"\+monitor"))
        yield SentinelGroup([master, replica], hosts[2], port)
