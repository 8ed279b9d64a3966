"""Read a plain, gzip, bzip2, xz or Zstandard file as a stream. The content selects the format."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from peshkar.errors import TooLargeError

if sys.version_info >= (3, 14):
    from compression import bz2, gzip, lzma, zlib, zstd

    # pzstd starts its files with a skippable frame.
    _ZSTD_OPENERS = {b"\x28\xb5\x2f\xfd": zstd.open, b"\x50\x2a\x4d\x18": zstd.open}
    _ZSTD_ERRORS = (zstd.ZstdError,)
else:
    import bz2
    import gzip
    import lzma
    import zlib

    _ZSTD_OPENERS, _ZSTD_ERRORS = {}, ()

# A file may decompress to BASE_LIMIT_BYTES plus MAX_COMPRESSION_RATIO times its size on disk.
# Judgments have a compression ratio of about 5.
BASE_LIMIT_BYTES = 256 << 20
MAX_COMPRESSION_RATIO = 100
# What the decompressors raise for truncated or corrupt data.
DECOMPRESSION_ERRORS = (OSError, EOFError, lzma.LZMAError, zlib.error, *_ZSTD_ERRORS)
_OPENERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    **_ZSTD_OPENERS,
}


@contextmanager
def open_decompressed(path: Path) -> Iterator[BinaryIO]:
    """Yield the decompressed content of `path`, with no size limit."""
    with path.open("rb") as file, _wrap_in_decompressor(file) as stream:
        yield stream


def _wrap_in_decompressor(file: io.BufferedReader) -> BinaryIO:
    header = file.peek(8)
    opener = next((opener for magic, opener in _OPENERS.items() if header.startswith(magic)), None)
    return opener(file) if opener else file


def check_decompressed_size(name: str, file_size: int, decompressed_size: int) -> None:
    """Raise `TooLargeError` if `decompressed_size` exceeds the limit for `file_size` bytes."""
    if decompressed_size > BASE_LIMIT_BYTES + MAX_COMPRESSION_RATIO * file_size:
        raise TooLargeError(
            f"{name!r} decompresses to at least {decompressed_size:,} bytes, but the limit is "
            f"{BASE_LIMIT_BYTES >> 20} MiB plus {MAX_COMPRESSION_RATIO} times its size of "
            f"{file_size:,} bytes"
        )


class BoundedDecompressor(io.BufferedIOBase):
    """The decompressed content of `file`, which has `file_size` bytes and is closed with this.

    A read or seek that would exceed the size limit raises `TooLargeError` before it starts.
    """

    def __init__(self, file: io.BufferedReader, name: str, file_size: int) -> None:
        self.name, self._file_size, self._file = name, file_size, file
        self._stream: BinaryIO = file  # `close` needs it if the next line raises.
        self._stream = _wrap_in_decompressor(file)

    @property
    def progress(self) -> float:
        """The fraction of the file on disk that has been read."""
        return self._file.tell() / self._file_size

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        # A tar header can declare any length for a member's name.
        if size is None or not 0 <= size <= BASE_LIMIT_BYTES:
            raise ValueError(f"size must be from 0 to {BASE_LIMIT_BYTES} bytes, not {size}")
        check_decompressed_size(self.name, self._file_size, self.tell() + size)
        return self._stream.read(size)

    read1 = read

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        check_decompressed_size(self.name, self._file_size, offset)
        return self._stream.seek(offset, whence)

    def tell(self) -> int:
        return self._stream.tell()

    def close(self) -> None:
        self._stream.close()
        self._file.close()
