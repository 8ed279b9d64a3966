"""Parse and validate the URL of a Redis server, a Sentinel group or a Redis Cluster."""

import re
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl, unquote, urlsplit

import redis
from redis.connection import parse_url

from peshkar.errors import SetupError
from peshkar.wire.transport import is_loopback

URL_FORMS = (
    "redis://HOST:PORT, redis+sentinel://HOST:PORT,HOST:PORT/MASTER, "
    "redis+cluster://HOST:PORT,HOST:PORT (each also with rediss for TLS) or unix://PATH"
)
# Example: redis+sentinel://user:password@a:26379,b:26379/main/0?client_name=x
URL_PATTERN = re.compile(
    r"""
    (?: (?P<scheme> rediss? ) (?: \+ (?P<topology> sentinel | cluster ) )? | unix ) ://
    (?P<credentials> [^/?\#]* @ )?
    (?P<nodes> [^/?\#]* )
    (?P<path> [^?\#]* )
    (?P<query> \? (?! [^=]* @ ) [^\#]* )?  # An early @ ends a password that contains a "?".
    """,
    re.VERBOSE | re.IGNORECASE,
)
COMMON_OPTIONS = (
    "db",
    "username",
    "password",
    "client_name",
    "health_check_interval",
    "socket_timeout",
    "socket_connect_timeout",
)
TLS_FILE_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
TLS_OPTIONS = (
    *TLS_FILE_OPTIONS,
    "ssl_ca_data",
    "ssl_ca_path",
    "ssl_cert_reqs",
    "ssl_check_hostname",
    "ssl_ciphers",
    "ssl_min_version",
    "ssl_password",
)
# The socket timeout must exceed the duration of a blocking read.
MIN_TIMEOUT_SECONDS, MAX_TIMEOUT_SECONDS = 1, 3600


class Topology(Enum):
    SERVER = "server"
    SENTINEL = "sentinel"
    CLUSTER = "cluster"


@dataclass(frozen=True)
class RedisAddress:
    """`nodes` are (host, port) pairs: none for a Unix socket. `options` are redis-py's."""

    topology: Topology
    nodes: tuple[tuple[str, int], ...]
    options: dict[str, Any] = field(repr=False)
    master_name: str = ""
    sentinel_password: str | None = field(default=None, repr=False)

    @classmethod
    def from_url(
        cls, url: str, password: str | None = None, sentinel_password: str | None = None
    ) -> Self:
        """`password` applies if `url` has none. No error quotes `url`, which can contain one."""
        if not (match := URL_PATTERN.fullmatch(url.strip())):
            raise _make_url_error()
        topology = Topology((match["topology"] or "server").lower())
        master_name, path = "", match["path"]
        if topology is Topology.SENTINEL:
            master_name, _, path = path.strip("/").partition("/")
            if not master_name:
                raise _make_url_error()
        try:
            nodes = _parse_nodes(match["nodes"], topology) if match["scheme"] else ()
        except ValueError:
            raise _make_url_error() from None
        options = _parse_options(match, path, topology)
        options["password"] = options.get("password") or password
        return cls(topology, nodes, options, unquote(master_name), sentinel_password)

    @property
    def password(self) -> str | None:
        return self.options.get("password")

    @property
    def location(self) -> str:
        return ",".join(f"{host}:{port}" for host, port in self.nodes) or self.options["path"]

    @property
    def is_local(self) -> bool:
        return all(is_loopback(host) for host, _ in self.nodes)


def _make_url_error() -> SetupError:
    return SetupError(
        f"--redis-url must be {URL_FORMS}. Its value is not shown, because it can contain a "
        "password. Percent-encode any / ? # or @ in a password"
    )


def _parse_nodes(nodes: str, topology: Topology) -> tuple[tuple[str, int], ...]:
    default_port = 26379 if topology is Topology.SENTINEL else 6379
    urls = [urlsplit(f"//{node}") for node in nodes.split(",")]
    if len(urls) > 1 and topology is Topology.SERVER:
        raise ValueError("only a Sentinel group or a cluster has several nodes")
    return tuple((url.hostname or "localhost", url.port or default_port) for url in urls)


def _parse_options(match: re.Match[str], path: str, topology: Topology) -> dict[str, Any]:
    """Return the options of the URL's scheme, credentials, path and query."""
    scheme, query = (match["scheme"] or "unix").lower(), match["query"] or ""
    if not (path if scheme == "unix" else re.fullmatch(r"/?[0-9]*/?", path)):
        raise _make_url_error()
    allowed_names = _list_allowed_options(scheme, topology)
    for name, _ in parse_qsl(query[1:], keep_blank_values=True):
        if name not in allowed_names:
            advice = "use rediss:// for TLS, or " if name in TLS_OPTIONS else ""
            raise SetupError(
                f"--redis-url has the unsupported option {name!r}: "
                f"{advice}use only {', '.join(allowed_names)}"
            )
    try:
        options: dict[str, Any] = parse_url(
            f"{scheme}://{match['credentials'] or ''}/{path.lstrip('/')}{query}"
        )
        options.pop("connection_class", redis.Connection)(**options)  # Validates the values.
    except (ValueError, redis.RedisError) as error:
        raise SetupError(f"--redis-url has an invalid option: {error}") from None
    _check_option_values(options)
    if options.get("db") and topology is Topology.CLUSTER:
        raise SetupError(f"--redis-url has db={options['db']}, but a cluster has only database 0")
    return options | ({"ssl": True} if scheme == "rediss" else {})


def _list_allowed_options(scheme: str, topology: Topology) -> list[str]:
    names = [*COMMON_OPTIONS]
    names += ["socket_keepalive"] if scheme != "unix" else []
    names += TLS_OPTIONS if scheme == "rediss" else []
    # redis-py's asynchronous cluster client lacks these options.
    excluded_names = ("ssl_ca_path", "ssl_password") if topology is Topology.CLUSTER else ()
    return [name for name in names if name not in excluded_names]


def _check_option_values(options: dict[str, Any]) -> None:
    for name, value in options.items():
        if name in TLS_FILE_OPTIONS and not Path(value).is_file():
            raise SetupError(f"--redis-url has {name}={value!r}, which is not a file")
        if name.endswith("_timeout") and not MIN_TIMEOUT_SECONDS <= value <= MAX_TIMEOUT_SECONDS:
            raise SetupError(
                f"--redis-url has {name}={value}, but it must be {MIN_TIMEOUT_SECONDS} to "
                f"{MAX_TIMEOUT_SECONDS} seconds"
            )
