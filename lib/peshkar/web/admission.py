"""Bound the memory of the HTTP process: its open requests, uploads and documents."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from peshkar.errors import BusyError

# A document waits while this many characters are being annotated, rendered or sent.
MAX_ACTIVE_CHARACTERS = 4_000_000


class UploadBudget:
    """The bytes of all uploads that have not been parsed yet."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes, self.byte_count = max_bytes, 0


class UploadReservation:
    """One request's part of an `UploadBudget`."""

    def __init__(self, budget: UploadBudget) -> None:
        self._budget, self._byte_count = budget, 0

    def reserve_bytes(self, byte_count: int) -> None:
        budget = self._budget
        if budget.byte_count + byte_count > budget.max_bytes:
            raise BusyError(
                f"the server is at its limit of {budget.max_bytes:,} bytes of uploads in progress "
                "(--http-max-held-bytes): retry later"
            )
        budget.byte_count += byte_count
        self._byte_count += byte_count

    def release_bytes(self) -> None:
        self._budget.byte_count -= self._byte_count
        self._byte_count = 0


class HttpAdmissionController:
    def __init__(self, max_requests: int, max_buffered_bytes: int) -> None:
        self._max_requests, self._request_count = max_requests, 0
        self._upload_budget = UploadBudget(max_buffered_bytes)
        self._active_characters, self._document_finished = 0, asyncio.Event()

    @contextmanager
    def admit_request(self) -> Iterator[UploadReservation]:
        """Count one open request, or raise BusyError at the limit."""
        if self._request_count >= self._max_requests:
            raise BusyError(
                f"the server is at its limit of {self._max_requests:,} open requests "
                "(--max-calls): retry later"
            )
        self._request_count += 1
        reservation = UploadReservation(self._upload_budget)
        try:
            yield reservation
        finally:
            self._request_count -= 1
            reservation.release_bytes()

    @asynccontextmanager
    async def admit_document(self, character_count: int) -> AsyncIterator[None]:
        """Wait for capacity. A document counts as half of it at most, so it blocks no other."""
        weight = min(character_count, MAX_ACTIVE_CHARACTERS // 2)
        while self._active_characters >= MAX_ACTIVE_CHARACTERS:
            self._document_finished.clear()
            await self._document_finished.wait()
        self._active_characters += weight
        try:
            yield
        finally:
            self._active_characters -= weight
            self._document_finished.set()
