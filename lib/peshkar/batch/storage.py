"""List and open input files, which are local or on S3."""

import io
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Event

from peshkar.batch.items import InputFile, InputItem, escape_path, is_ignored_path, unescape_path
from peshkar.batch.output_directory import is_output_directory
from peshkar.documents import ErrorCode, UnreadableError
from peshkar.documents.limits import check_file_size, read_bounded_stream
from peshkar.errors import SetupError, TooLargeError
from peshkar.files.compression import BoundedDecompressor
lazy from peshkar.batch.s3 import S3Storage

S3_SCHEME = "s3://"


@dataclass(frozen=True)
class S3Settings:
    """The AWS environment variables and configuration files supply everything else."""

    endpoint_url: str | None = None
    is_anonymous: bool = False
    retry_timeout: float = 900


def is_s3_url(location: str | Path) -> bool:
    return str(location).startswith(S3_SCHEME)


class Storage:
    """Thread-safe. An outage of S3 raises `UnavailableError`, at once if `stop_event` is set."""

    def __init__(self, s3_settings: S3Settings, stop_event: Event) -> None:
        self._s3_settings, self._stop_event = s3_settings, stop_event
        self._visited_directories: set[Path] = set()

    @cached_property
    def _s3(self) -> S3Storage:
        try:
            return S3Storage(self._s3_settings, self._stop_event)
        except ImportError as error:
            raise SetupError(
                f"an {S3_SCHEME} input needs the extra `s3`: pip install 'peshkar[s3]' ({error})"
            ) from None

    def list_files(self, location: str | Path) -> Iterator[InputFile]:
        """Yield the files at or below `location` in a fixed order, except in output directories.

        Symbolic links are followed, and each directory is visited once.
        """
        if is_s3_url(location):
            return self._s3.list_objects(str(location))
        path = Path(location)
        return self._walk_path(str(path), str(path.parent.resolve() / path.name), "")

    def _walk_path(self, path: str, absolute_path: str, relative_name: str) -> Iterator[InputFile]:
        # Paths are strings, because pathlib would take most of the time of a resumed run.
        names = map(escape_path, (path, absolute_path, relative_name or path.rpartition("/")[2]))
        id, source, name = names
        try:
            status = os.stat(path)  # noqa: PTH116
            if stat.S_ISDIR(status.st_mode):
                yield from self._walk_directory(path, Path(absolute_path).resolve(), relative_name)
            else:
                fingerprint = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
                yield InputFile(id, source, name, status.st_size, fingerprint)
        except OSError:
            yield InputFile(id, source, name)

    def _walk_directory(self, path: str, directory: Path, name: str) -> Iterator[InputFile]:
        if directory in self._visited_directories or is_output_directory(directory):
            return
        self._visited_directories.add(directory)
        path_prefix, absolute_prefix, name_prefix = (
            "" if parent in ("", ".") else parent.rstrip("/") + "/"
            for parent in (path, str(directory), name)
        )
        for child in sorted(entry.name for entry in os.scandir(path)):
            if not is_ignored_path(child):
                yield from self._walk_path(
                    path_prefix + child, absolute_prefix + child, name_prefix + child
                )

    def has_file(self, source: str) -> bool:
        """Return False only if the file `source` is known not to exist."""
        if is_s3_url(source):
            return self._s3.has_object(unescape_path(source))
        try:
            return not stat.S_ISDIR(Path(unescape_path(source)).stat().st_mode)
        except OSError as error:
            return not isinstance(error, FileNotFoundError | NotADirectoryError)

    def open_file(self, file: InputFile) -> io.BufferedReader:
        if is_s3_url(location := unescape_path(file.source)):
            return self._s3.open_object(location, file.size)
        mode = (path := Path(location)).stat().st_mode
        if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
            raise UnreadableError(
                ErrorCode.UNKNOWN_FORMAT, f"{file.id} is a pipe or a device, not a regular file"
            )
        return path.open("rb")

    def open_decompressed(self, file: InputFile) -> BoundedDecompressor:
        return BoundedDecompressor(self.open_file(file), file.id, file.size)

    def make_file_item(self, file: InputFile) -> InputItem:
        """Return the item whose content is the whole of `file`."""

        def read_content() -> bytes:
            check_file_size(file.size)
            try:
                with self.open_file(file) as stream:
                    return read_bounded_stream(stream)
            except OSError as error:
                raise convert_read_error(error, file.id) from None

        return file.make_item(read_content)


def convert_read_error(error: Exception, subject: str) -> UnreadableError:
    """Return the failure for an `error` that was raised while `subject` was read."""
    if isinstance(error, TooLargeError):
        return UnreadableError(ErrorCode.TOO_LARGE, str(error))
    # zipfile wraps an OSError. The decompressors raise it too, but without an error number.
    for cause in (error, error.__context__):
        if isinstance(cause, OSError) and cause.errno:
            message = f"{subject} cannot be opened: {cause.strerror}"
            return UnreadableError(ErrorCode.MISSING, message)
    return UnreadableError(ErrorCode.CORRUPT, f"{subject} is truncated or corrupt: {error}")
