"""Read the body of POST /v1/annotate into memory, within limits on its size and speed."""

import asyncio
import codecs
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Any

import msgspec
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from peshkar.errors import InvalidInputError, TooLargeError
from peshkar.web.admission import UploadReservation
from peshkar.web.parameters import Parameters, collect_fields, decode_json
from peshkar.web.problems import MediaTypeError, SlowClientError
from peshkar.web.settings import MIB
lazy from peshkar.text.decoding import decode_text

MIN_BYTES_PER_SECOND = 2_000
MAX_PARAMETER_BYTES = 2 * MIB
MAX_FORM_FIELDS = 32
USAGE = (
    'send one form field "file" (curl -F file=@judgment.pdf), '
    'or JSON (curl --json \'{"text": "..."}\')'
)
# Values stay encoded until their size is checked, because decoding can multiply it.
_JsonBody = msgspec.defstruct(
    "JsonBody",
    [(name, msgspec.Raw, msgspec.Raw()) for name in ("text", *Parameters.__struct_fields__)],
    forbid_unknown_fields=True,
)


@dataclass
class Upload:
    """`content` is the bytes of a file or a text, and `fields` are the other parameters."""

    content: bytes | str
    file_name: str
    fields: dict[str, Any]


class _InMemoryMultiPartParser(MultiPartParser):
    spool_max_size = 0  # Never write a file to disk.


@dataclass(frozen=True)
class UploadReader:
    request: Request
    reservation: UploadReservation
    max_bytes: int
    timeout_seconds: float

    async def read_upload(self) -> Upload:
        self._check_size(int(self.request.headers.get("content-length", 0)))
        media_type = self.request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if media_type == "multipart/form-data":
            return await self._read_form()
        if media_type == "application/json":
            return await self._read_json()
        raise MediaTypeError(f"Content-Type={media_type!r} is not supported: {USAGE}")

    async def _read_form(self) -> Upload:
        parser = _InMemoryMultiPartParser(
            self.request.headers,
            self._read_chunks(),
            max_files=MAX_FORM_FIELDS,
            max_fields=MAX_FORM_FIELDS,
            max_part_size=self.max_bytes,
        )
        try:
            form = await parser.parse()
        except MultiPartException as error:
            raise InvalidInputError(f"cannot parse the form: {error.message}") from None
        try:
            return await _convert_form(form.multi_items())
        finally:
            await form.close()

    async def _read_json(self) -> Upload:
        body = bytearray()
        async for chunk in self._read_chunks():
            body += chunk
        if body.startswith(codecs.BOM_UTF8):
            del body[: len(codecs.BOM_UTF8)]
        raw_values = msgspec.structs.asdict(decode_json(body, _JsonBody, "the request body"))
        if not (raw_text := raw_values.pop("text")):
            raise InvalidInputError(f'the JSON object has no key "text": {USAGE}')
        fields = {
            name: decode_json(_check_parameter_size(name, value), Any, f"`{name}`")
            for name, value in raw_values.items()
            if value
        }
        return Upload(decode_json(raw_text, str, "`text`"), "", fields)

    async def _read_chunks(self) -> AsyncGenerator[bytes]:
        """Yield the body. Each chunk extends the deadline in proportion to its size."""
        chunks, byte_count, get_time = self.request.stream(), 0, asyncio.get_running_loop().time
        deadline = get_time() + self.timeout_seconds
        while chunk := await self._read_chunk(chunks, deadline, byte_count):
            self._check_size(byte_count := byte_count + len(chunk))
            self.reservation.reserve_bytes(len(chunk))
            deadline += len(chunk) / MIN_BYTES_PER_SECOND
            deadline = min(deadline, get_time() + self.timeout_seconds)
            yield chunk

    async def _read_chunk(
        self, chunks: AsyncGenerator[bytes], deadline: float, byte_count: int
    ) -> bytes:
        try:
            async with asyncio.timeout_at(deadline):
                return await anext(chunks)
        except TimeoutError:
            raise SlowClientError(
                f"the upload stalled after {byte_count:,} bytes: it may not pause for "
                f"{self.timeout_seconds:g} seconds, or stay below {MIN_BYTES_PER_SECOND:,} bytes "
                "per second"
            ) from None

    def _check_size(self, byte_count: int) -> None:
        if byte_count > self.max_bytes:
            raise TooLargeError(
                f"the upload has at least {byte_count:,} bytes, which exceeds the limit of "
                f"{self.max_bytes:,} bytes (--http-max-upload-bytes)"
            )


async def _convert_form(items: list[tuple[str, str | UploadFile]]) -> Upload:
    inputs = [(name, value) for name, value in items if name in ("file", "text")]
    if len(inputs) != 1:
        raise InvalidInputError(
            f'the form has {len(inputs)} complete fields named "file" or "text": {USAGE}'
        )
    fields = collect_fields(
        [(name, await _read_field(name, value)) for name, value in items if name != inputs[0][0]]
    )
    match inputs[0]:
        case _, UploadFile() as file:
            return Upload(await file.read(), file.filename or "", fields)
        case "text", str(text):
            return Upload(text, "", fields)
    raise InvalidInputError(f'the form field "file" has no file name: {USAGE}')


async def _read_field(name: str, value: str | UploadFile) -> str:
    if isinstance(value, str):
        return _check_parameter_size(name, value)
    return decode_text(_check_parameter_size(name, await value.read()))


def _check_parameter_size[T: (str, bytes, msgspec.Raw)](name: str, value: T) -> T:
    if len(value) > MAX_PARAMETER_BYTES:
        raise TooLargeError(
            f"parameter {name!r} has {len(value):,} bytes, which exceeds the limit of "
            f'{MAX_PARAMETER_BYTES:,}: a judgment belongs in "file" or "text"'
        )
    return value
