"""URL parsing. No test here opens a connection."""

import pytest

from peshkar.errors import SetupError
from peshkar.queue.address import RedisAddress, Topology


@pytest.mark.parametrize(
    ("url", "topology", "nodes", "options"),
    [
        ("redis://localhost", Topology.SERVER, [("localhost", 6379)], {}),
        ("redis://u:p%2F@[::1]:1/2", Topology.SERVER, [("::1", 1)], {"password": "p/", "db": 2}),
        ("rediss://a?ssl_cert_reqs=none", Topology.SERVER, [("a", 6379)], {"ssl": True}),
        ("unix:///run/a%20b.sock?db=3", Topology.SERVER, [], {"path": "/run/a b.sock", "db": 3}),
        ("redis+sentinel://a,b:1/main/4", Topology.SENTINEL, [("a", 26379), ("b", 1)], {"db": 4}),
        ("rediss+cluster://a:1,b:2", Topology.CLUSTER, [("a", 1), ("b", 2)], {"ssl": True}),
    ],
)
def test_url_is_parsed_into_topology_nodes_and_options(url, topology, nodes, options):
    address = RedisAddress.from_url(url)
    assert (address.topology, list(address.nodes)) == (topology, nodes)
    assert options.items() <= address.options.items()


@pytest.mark.parametrize(
    ("url", "expected_message"),
    [
        ("localhost", "must be redis://"),
        ("redis://:secret@a:port", "must be redis://"),
        ("redis://:secret/x@a", "Percent-encode"),
        ("redis://:1?secret@a", "Percent-encode"),
        ("redis://a:1,b:2", "must be redis://"),
        ("redis://a/queue", "must be redis://"),
        ("redis+sentinel://a:1", "/MASTER"),
        ("redis://:secret@a?timeuot=1", "unsupported option 'timeuot'"),
        ("redis://a?decode_responses=1", "unsupported option 'decode_responses'"),
        ("redis://a?ssl_ca_certs=ca.pem", "use rediss:// for TLS"),
        ("rediss://a?ssl_ca_certs=missing.pem", "ssl_ca_certs='missing.pem', which is not a file"),
        ("rediss://a?ssl_cert_reqs=maybe", "invalid option"),
        ("redis://a?db=one", "'db'"),
        ("redis://a?socket_timeout=nan", "socket_timeout=nan"),
        ("redis+cluster://a/1", "only database 0"),
    ],
)
def test_invalid_url_is_rejected_without_showing_password(url, expected_message):
    with pytest.raises(SetupError) as error_info:
        RedisAddress.from_url(url)
    assert expected_message in str(error_info.value)
    assert "secret" not in str(error_info.value)
