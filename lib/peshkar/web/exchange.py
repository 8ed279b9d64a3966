"""One HTTP request and its response, with timeouts on both directions."""

import asyncio
import secrets
import time
from collections.abc import Coroutine, Mapping
from contextlib import suppress
from typing import Any

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import Message, Receive, Send

from peshkar.web.problems import SlowClientError

# Each piece of a response waits for the socket, so a slow reader's buffer stays this small.
SEND_BYTES = 1 << 16
LINGER_SECONDS = 5.0
COMMON_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class HttpExchange:
    """Wraps an ASGI `receive` and `send`. `status` is None until the response starts."""

    def __init__(self, receive: Receive, send: Send, send_timeout_seconds: float) -> None:
        self.request_id, self.started_at = secrets.token_hex(8), time.perf_counter()
        self.status: int | None = None
        self.cause, self.received_bytes = "ok", 0
        self.is_between_lines = False  # True if a stream can take another line.
        self._receive, self._send, self._send_timeout = receive, send, send_timeout_seconds
        self._is_body_received = False

    async def receive_message(self) -> Message:
        message = await self._receive()
        self.received_bytes += len(message.get("body", b""))
        self._is_body_received = not message.get("more_body")
        return message

    async def send_message(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status, headers = message["status"], MutableHeaders(scope=message)
            for name, value in {**COMMON_HEADERS, "X-Request-Id": self.request_id}.items():
                headers.setdefault(name, value)
        try:
            async with asyncio.timeout(self._send_timeout):
                await self._send(message)
        except TimeoutError:
            raise SlowClientError(
                f"the client read nothing for {self._send_timeout:g} seconds (--idle-seconds)"
            ) from None

    async def start_response(self, status: int, headers: Mapping[str, str]) -> None:
        raw_headers = MutableHeaders(headers).raw
        await self.send_message(
            {"type": "http.response.start", "status": status, "headers": raw_headers}
        )

    async def send_body(self, body: bytes | memoryview) -> None:
        for offset in range(0, len(body), SEND_BYTES):
            chunk = bytes(body[offset : offset + SEND_BYTES])
            await self.send_message(
                {"type": "http.response.body", "body": chunk, "more_body": True}
            )

    async def send_lines(self, lines: bytes) -> None:
        self.is_between_lines = False
        await self.send_body(lines)
        self.is_between_lines = True

    async def end_response(self) -> None:
        await self.send_message({"type": "http.response.body"})

    async def send_refusal(self, response: Response) -> None:
        """Send `response`, then discard the rest of the request for up to LINGER_SECONDS.

        Closing at once would reset the connection of a client that writes before it reads.
        """
        await self.start_response(response.status_code, response.headers)
        await self.send_body(response.body)
        with suppress(TimeoutError):
            async with asyncio.timeout(LINGER_SECONDS):
                while not self._is_body_received:
                    await self.receive_message()
        await self.end_response()

    async def run_while_connected(self, coroutine: Coroutine[Any, Any, None]) -> None:
        """Await `coroutine`. If the client disconnects, cancel it and raise ClientDisconnect.

        The request's body must have been read.
        """
        task = asyncio.create_task(coroutine)
        disconnection = asyncio.ensure_future(self._receive())
        try:
            await asyncio.wait([task, disconnection], return_when=asyncio.FIRST_COMPLETED)
        finally:
            disconnection.cancel()
            task.cancel()
            await asyncio.wait([task])
        if task.cancelled():
            raise ClientDisconnect
        task.result()
