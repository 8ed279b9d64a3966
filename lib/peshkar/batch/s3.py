"""List and stream S3 objects through s3fs. A read is one ranged request, so it can be retried."""

import errno
import io
from collections.abc import Buffer, Callable, Iterator
from functools import partial
from threading import Event
from typing import TYPE_CHECKING, Any

import botocore.session
import s3fs
import tenacity
from botocore.exceptions import BotoCoreError, ParamValidationError

from peshkar.batch.items import InputFile, escape_path, is_ignored_path
from peshkar.documents.limits import MIB
from peshkar.errors import InvalidInputError, SetupError, UnavailableError

if TYPE_CHECKING:
    from peshkar.batch.storage import S3Settings

BLOCK_BYTES = 4 * MIB
MIN_BACKOFF_SECONDS, MAX_BACKOFF_SECONDS = 0.2, 10.0


class S3Storage:
    def __init__(self, settings: S3Settings, stop_event: Event) -> None:
        self._settings, self._stop_event = settings, stop_event
        try:
            has_no_credentials = (
                settings.is_anonymous or not botocore.session.get_session().get_credentials()
            )
        except BotoCoreError as error:
            raise SetupError(f"cannot load the AWS credentials: {error}") from None
        self._file_system = s3fs.S3FileSystem(
            anon=has_no_credentials,
            endpoint_url=settings.endpoint_url,
            use_listings_cache=False,
            config_kwargs={"retries": {"total_max_attempts": 2}},
        )

    def list_objects(self, url: str) -> Iterator[InputFile]:
        """Yield the object `url`, or else the objects below `url` as a directory."""
        bucket, _, key = url.removeprefix("s3://").partition("/")
        try:
            # The first request is not retried, so a wrong endpoint fails at once.
            request = partial(self._list_page, bucket, key, MaxKeys=1)
            objects = self._send_request(url, request, timeout_seconds=0).get("Contents", [])
            if objects and objects[0]["Key"] == key and not key.endswith("/"):
                yield _make_file(bucket, objects[0], key.rpartition("/")[2])
            else:
                yield from self._list_directory(url, bucket, key and key.rstrip("/") + "/")
        except (OSError, ParamValidationError) as error:
            advice = (
                ". Check the AWS credentials, or set --s3-anonymous for a public bucket"
                if isinstance(error, PermissionError)
                else ""
            )
            raise InvalidInputError(f"cannot list {url}: {error}{advice}") from None

    def _list_directory(self, url: str, bucket: str, prefix: str) -> Iterator[InputFile]:
        # S3FileSystem.find would keep the whole listing in memory.
        continuation: dict[str, str] = {}
        while True:
            page = self._send_request(url, partial(self._list_page, bucket, prefix, **continuation))
            for details in page.get("Contents", ()):
                name = details["Key"].removeprefix(prefix)
                if not (details["Key"].endswith("/") or is_ignored_path(name)):
                    yield _make_file(bucket, details, name)
            if not page.get("IsTruncated"):
                return
            continuation = {"ContinuationToken": page["NextContinuationToken"]}

    def _list_page(self, bucket: str, prefix: str, **parameters: object) -> Any:
        return self._file_system.call_s3(
            "list_objects_v2", Bucket=bucket, Prefix=prefix, **parameters
        )

    def has_object(self, url: str) -> bool:
        bucket, _, key = url.removeprefix("s3://").partition("/")
        request = partial(self._file_system.call_s3, "head_object", Bucket=bucket, Key=key)
        try:
            self._send_request(url, request)
        except OSError as error:
            return not isinstance(error, FileNotFoundError)
        return True

    def open_object(self, url: str, size: int) -> io.BufferedReader:
        def read_range(start: int, end: int) -> bytes:
            request = partial(self._file_system.cat_file, url, start=start, end=end)
            try:
                content: bytes = self._send_request(url, request)
            except OSError as error:  # s3fs omits the error number of some error types.
                raise OSError(error.errno or errno.EIO, str(error)) from None
            return content

        return io.BufferedReader(_RangeReader(read_range, size), min(size + 1, BLOCK_BYTES))

    def _send_request(
        self, url: str, request: Callable[[], Any], timeout_seconds: float | None = None
    ) -> Any:
        """Return `request()`. Retry during an outage, and then raise `UnavailableError`."""
        if timeout_seconds is None:
            timeout_seconds = self._settings.retry_timeout
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_is_transient),
            stop=tenacity.stop_after_delay(timeout_seconds)
            | tenacity.stop_when_event_set(self._stop_event),
            wait=tenacity.wait_exponential(MIN_BACKOFF_SECONDS, MAX_BACKOFF_SECONDS),
            sleep=tenacity.sleep_using_event(self._stop_event),
        )
        try:
            return retrying(request)
        except tenacity.RetryError as error:
            raise UnavailableError(
                f"cannot reach {url}: {error.last_attempt.exception()}"
            ) from None


def _is_transient(error: BaseException) -> bool:
    """s3fs translates the statuses 404, 403 and 400 to the errors that are excluded here."""
    return isinstance(error, Exception) and not (
        isinstance(error, FileNotFoundError | PermissionError | ParamValidationError)
        or getattr(error, "errno", None) == errno.EINVAL
    )


def _make_file(bucket: str, details: dict[str, Any], name: str) -> InputFile:
    url, size = escape_path(f"s3://{bucket}/{details['Key']}"), details["Size"]
    version = details.get("ETag", "").strip('"') or details["LastModified"]
    return InputFile(url, url, escape_path(name), size, f"{size}:{version}")


class _RangeReader(io.RawIOBase):
    """A seekable file of `size` bytes, whose content comes from `read_range(start, end)`."""

    def __init__(self, read_range: Callable[[int, int], bytes], size: int) -> None:
        self._read_range, self._size, self._offset = read_range, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = {io.SEEK_SET: 0, io.SEEK_CUR: self._offset, io.SEEK_END: self._size}[whence]
        self._offset = max(origin + offset, 0)
        return self._offset

    def readinto(self, buffer: Buffer) -> int:
        view = memoryview(buffer)
        end = min(self._offset + len(view), self._size)
        content = self._read_range(self._offset, end) if self._offset < end else b""
        view[: len(content)] = content
        self._offset += len(content)
        return len(content)
