"""A Dask preload that keeps the failure of one TLS connection from closing another.

OpenSSL has one error queue for each thread, and CPython does not clear it before a read or a write
(python/cpython#148594). After one peer disconnects, the next socket of the event loop that would
block therefore raises BrokenPipeError. If that is a worker's connection, the worker exits for good.
"""

import ssl
from collections.abc import Buffer
from contextlib import suppress
from typing import Any

_UNUSED_CONTEXT = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class IsolatedSSLSocket(ssl.SSLSocket):
    """Clears the thread's error queue before each read and write."""

    def read(self, len: int = 1024, buffer: Any = None) -> bytes:
        _clear_error_queue()
        return super().read(len, buffer)

    def send(self, data: Buffer, flags: int = 0) -> int:
        _clear_error_queue()
        return super().send(data, flags)


def dask_setup(_server: object = None) -> None:
    """Make every later TLS socket of this process an `IsolatedSSLSocket`."""
    ssl.SSLContext.sslsocket_class = IsolatedSSLSocket


def _clear_error_queue() -> None:
    # `ssl` does not expose ERR_clear_error, but calls it when it rejects a cipher list.
    with suppress(ssl.SSLError):
        _UNUSED_CONTEXT.set_ciphers("invalid")
