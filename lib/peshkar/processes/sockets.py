"""Create a private directory for Unix sockets."""

import os
from tempfile import TemporaryDirectory, gettempdir

from peshkar.errors import SetupError

# The path of a Unix socket is limited to 103 bytes on macOS and 107 on Linux. The private directory
# and the socket's name add 28 bytes to TMPDIR.
MAX_TMPDIR_BYTES = 75


def create_socket_directory() -> TemporaryDirectory[str]:
    parent = gettempdir() if len(os.fsencode(gettempdir())) <= MAX_TMPDIR_BYTES else "/tmp"
    try:
        return TemporaryDirectory(prefix="peshkar-", dir=parent)
    except OSError as error:
        raise SetupError(
            f"cannot create a socket directory in {parent}: {error.strerror}. Set TMPDIR "
            f"to a writable directory with a path of at most {MAX_TMPDIR_BYTES} bytes"
        ) from None
