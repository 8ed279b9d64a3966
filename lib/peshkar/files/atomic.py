"""Write files so that a crash leaves either the old content or the new content."""

import os
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` with `content` in one rename, creating its parent directories if needed.

    The temporary file has a fixed name, so only one process may write `path` at a time.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{path.name}.partial")
    temporary_path.write_bytes(content)
    sync_to_disk(temporary_path)
    temporary_path.replace(path)


def sync_to_disk(path: Path) -> None:
    """Call fsync on the file or directory at `path`."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
