from compression import bz2, gzip, lzma, zstd

import pytest

from peshkar.errors import TooLargeError
from peshkar.files import compression
from peshkar.files.compression import DECOMPRESSION_ERRORS, BoundedDecompressor, open_decompressed

CONTENT = b"The appeal is allowed.\n" * 100
COMPRESSORS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": zstd.compress,
}


@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS.values()], ids=["plain", *COMPRESSORS])
def test_readers_detect_format_from_content(tmp_path, compress):
    file_size = (path := tmp_path / "data").write_bytes(compress(CONTENT))
    with open_decompressed(path) as stream:
        assert stream.read() == CONTENT
    with BoundedDecompressor(path.open("rb"), path.name, file_size) as stream:
        assert stream.read(2 * len(CONTENT)) == CONTENT
        assert stream.progress == 1


@pytest.mark.parametrize("compress", COMPRESSORS.values(), ids=COMPRESSORS)
def test_truncated_file_raises_decompression_error(tmp_path, compress):
    (path := tmp_path / "data").write_bytes(compress(CONTENT)[:-12])
    with pytest.raises(DECOMPRESSION_ERRORS), open_decompressed(path) as stream:
        stream.read()


def test_bounded_decompressor_rejects_read_and_seek_beyond_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(compression, "BASE_LIMIT_BYTES", 1000)
    file_size = (path := tmp_path / "zeros.bz2").write_bytes(bz2.compress(bytes(100_000)))
    limit = 1000 + 100 * file_size
    with BoundedDecompressor(path.open("rb"), path.name, file_size) as stream:
        stream.seek(limit - 1)
        assert stream.read(1) == b"\0"
        with pytest.raises(TooLargeError, match=rf"zeros\.bz2.* {limit + 1:,} bytes"):
            stream.read(1)
        with pytest.raises(TooLargeError):
            stream.seek(limit + 1)
