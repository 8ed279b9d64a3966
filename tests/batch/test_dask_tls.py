import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from peshkar.batch.dask_tls import dask_setup
from tests.support.cluster import create_certificate_pair


@pytest.fixture
def connect_sockets(tmp_path, monkeypatch):
    """Return a function that returns both ends of a new TLS connection."""
    monkeypatch.setattr(ssl.SSLContext, "sslsocket_class", ssl.SSLSocket)
    dask_setup()
    certificate_path, key_path = create_certificate_pair(tmp_path)
    server_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server_context.load_cert_chain(certificate_path, key_path)
    client_context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    client_context.load_verify_locations(certificate_path)

    def connect_sockets():
        server, client = socket.socketpair()
        handshake = executor.submit(server_context.wrap_socket, server, server_side=True)
        client = client_context.wrap_socket(client, server_hostname="127.0.0.1")
        return stack.enter_context(handshake.result()), stack.enter_context(client)

    with ThreadPoolExecutor(1) as executor, ExitStack() as stack:
        yield connect_sockets


@pytest.fixture
def healthy_socket(connect_sockets):
    """A non-blocking socket, after a write to another socket failed in this thread."""
    (healthy, _), (broken, peer) = connect_sockets(), connect_sockets()
    healthy.setblocking(False)
    peer.close()
    with pytest.raises(OSError):
        broken.send(b"data")
    return healthy


def test_read_after_failure_of_another_socket_waits_for_data(healthy_socket):
    with pytest.raises(ssl.SSLWantReadError):
        healthy_socket.recv_into(bytearray(1))


def test_write_after_failure_of_another_socket_waits_for_buffer_space(healthy_socket):
    with pytest.raises(ssl.SSLWantWriteError):
        healthy_socket.sendall(bytes(10_000_000))
