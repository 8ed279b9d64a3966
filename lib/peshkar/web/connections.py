"""Close connections that carry no request. uvicorn has no timeout for a request's headers."""

import asyncio
import socket

from uvicorn.protocols.http.h11_impl import H11Protocol


def create_protocol_class(timeout_seconds: float) -> type[asyncio.Protocol]:
    """Return a protocol that aborts a connection after `timeout_seconds` without a request."""

    class IdleTimeoutProtocol(H11Protocol):
        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            # asyncio sets this only for sockets that were created with IPPROTO_TCP.
            transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._idle_check_count, self._checked_cycle = 0, self.cycle
            self._schedule_check()

        def connection_lost(self, exc: Exception | None) -> None:
            self._timer.cancel()
            super().connection_lost(exc)

        def _schedule_check(self) -> None:
            self._timer = self.loop.call_later(timeout_seconds / 4, self._check_idle)

        def _check_idle(self) -> None:
            has_request = self.cycle is not None and not self.cycle.response_complete
            if (has_request and not self.transport.is_closing()) or (
                self.cycle is not self._checked_cycle
            ):
                self._idle_check_count, self._checked_cycle = 0, self.cycle
            else:
                self._idle_check_count += 1
            if self._idle_check_count < 4:
                self._schedule_check()
            else:
                self.transport.abort()

    return IdleTimeoutProtocol
