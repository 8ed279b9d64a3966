import errno
import os

import pytest

from peshkar.files.atomic import write_atomically


def test_write_atomically_replaces_content_and_leaves_no_temporary_file(tmp_path):
    path = tmp_path / "new" / "state"
    write_atomically(path, b"first")
    write_atomically(path, b"second")
    assert path.read_bytes() == b"second"
    assert list(path.parent.iterdir()) == [path]


def test_write_atomically_keeps_old_content_when_disk_is_full(tmp_path, monkeypatch):
    def raise_disk_full(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_atomically(path := tmp_path / "state", b"first")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        write_atomically(path, b"second")
    assert path.read_bytes() == b"first"
