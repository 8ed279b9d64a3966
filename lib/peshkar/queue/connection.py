"""Run commands and Lua scripts on a Redis server, Sentinel's current master, or a cluster."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

import redis
import redis.asyncio
from redis import exceptions
from redis.backoff import NoBackoff

from peshkar.errors import BusyError, UnavailableError
from peshkar.queue.address import RedisAddress, Topology

DEFAULT_OPTIONS = {"protocol": 2, "socket_timeout": 5, "socket_connect_timeout": 2}
# An unreachable Sentinel delays the query of the next one by this time.
SENTINEL_TIMEOUT_SECONDS = 1
# The first matching class applies. These messages reach gRPC clients, so they contain no address.
ERROR_MESSAGES: dict[type[Exception] | tuple[type[Exception], ...], str] = {
    (exceptions.AuthenticationError, exceptions.NoPermissionError): (
        "Redis refused the user name or password: check --redis-url and PESHKAR_REDIS_PASSWORD"
    ),
    exceptions.ReadOnlyError: (
        "the Redis of --redis-url is a read-only replica (READONLY): name its master, or follow "
        "failovers with redis+sentinel://"
    ),
    exceptions.AskError: (
        "the Redis of --redis-url is a node of a Redis Cluster (MOVED): use redis+cluster://"
    ),
    exceptions.ClusterDownError: "the Redis Cluster is down (CLUSTERDOWN)",
    exceptions.RedisClusterException: (
        "no node of --redis-url responds as a Redis Cluster with a master for the queue's slot"
    ),
    (redis.sentinel.MasterNotFoundError, redis.asyncio.sentinel.MasterNotFoundError): (
        "no Redis Sentinel reports a live master: a failover is in progress, or the master name "
        "in --redis-url or PESHKAR_SENTINEL_PASSWORD is wrong"
    ),
}


@dataclass(frozen=True)
class LuaScript:
    source: str
    sha: str


class RedisConnection:
    """Connects on first use. Retries are left to callers, which get UnavailableError."""

    def __init__(self, address: RedisAddress) -> None:
        self._address = address

    @cached_property
    def client(self) -> Any:
        """Use it inside `translate_errors`, because creating a cluster client connects."""
        return _create_client(self._address, redis)

    def run_script(self, name: str, keys: Sequence[str], arguments: Sequence[object] = ()) -> Any:
        # redis-py's Script loads itself on every master of a cluster, and fails if one is down.
        script, values = _load_script(name), (len(keys), *keys, *arguments)
        with translate_errors():
            try:
                return self.client.evalsha(script.sha, *values)
            except exceptions.NoScriptError:
                return self.client.eval(script.source, *values)
            except exceptions.ReadOnlyError:
                # After a failover, the same host name can resolve to the new master.
                if self._address.topology is Topology.SERVER:
                    self.client.connection_pool.disconnect(inuse_connections=False)
                raise


class AsyncRedisConnection:
    """RedisConnection for asyncio."""

    def __init__(self, address: RedisAddress) -> None:
        self._address, self.client = address, _create_client(address, redis.asyncio)

    async def run_script(
        self, name: str, keys: Sequence[str], arguments: Sequence[object] = ()
    ) -> Any:
        script, values = _load_script(name), (len(keys), *keys, *arguments)
        with translate_errors():
            try:
                return await self.client.evalsha(script.sha, *values)
            except exceptions.NoScriptError:
                return await self.client.eval(script.source, *values)
            except exceptions.ReadOnlyError:
                if self._address.topology is Topology.SERVER:
                    await self.client.connection_pool.disconnect(inuse_connections=False)
                raise

    async def aclose(self) -> None:
        await self.client.aclose()


@contextmanager
def translate_errors() -> Iterator[None]:
    """Convert Redis's errors to BusyError or UnavailableError, with the original as the cause."""
    try:
        yield
    except exceptions.OutOfMemoryError as error:
        raise BusyError("Redis is out of memory: it has reached its maxmemory limit") from error
    except (redis.RedisError, exceptions.RedisClusterException, OSError) as error:
        raise UnavailableError(_describe_error(error)) from error


def _describe_error(error: Exception) -> str:
    if "Error compiling script" in str(error):
        return "the Redis server of --redis-url is too old: version 7.0 or later is required"
    if str(error).startswith("unknown command"):
        return "the server of --redis-url runs no scripts: for a Sentinel, use redis+sentinel://"
    messages = (message for types, message in ERROR_MESSAGES.items() if isinstance(error, types))
    return next(messages, f"Redis is unavailable ({type(error).__name__})")


def _create_client(address: RedisAddress, module: Any) -> Any:
    """Create a client without retries. `module` is `redis` or `redis.asyncio`."""
    options = DEFAULT_OPTIONS | address.options | {"retry": module.retry.Retry(NoBackoff(), 0)}
    if address.topology is Topology.SENTINEL:
        sentinel_options = {name: value for name, value in options.items() if "ssl" in name} | {
            "protocol": 2,
            "password": address.sentinel_password,
            "socket_timeout": SENTINEL_TIMEOUT_SECONDS,
            "socket_connect_timeout": SENTINEL_TIMEOUT_SECONDS,
        }
        sentinel = module.Sentinel(address.nodes, sentinel_kwargs=sentinel_options)
        return sentinel.master_for(address.master_name, **options)
    if address.topology is Topology.CLUSTER:
        options.pop("db", None)
        return module.RedisCluster(
            startup_nodes=[module.cluster.ClusterNode(*node) for node in address.nodes],
            require_full_coverage=False,
            dynamic_startup_nodes=False,
            **options,
        )
    if socket_path := options.pop("path", None):
        return module.Redis(unix_socket_path=socket_path, **options)
    return module.Redis(host=address.nodes[0][0], port=address.nodes[0][1], **options)


@cache
def _load_script(name: str) -> LuaScript:
    source = (files("peshkar.queue") / "scripts" / f"{name}.lua").read_text()
    return LuaScript(source, hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest())
