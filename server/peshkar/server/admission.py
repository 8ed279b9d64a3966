"""Limit the number of open calls on a gateway, and the characters that they buffer."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from peshkar.annotations.request import check_document_length
from peshkar.errors import BusyError, UnavailableError
from peshkar.server import metrics
from peshkar.server.settings import GatewayLimits


class AdmissionController:
    def __init__(self, limits: GatewayLimits) -> None:
        self.open_call_count, self._buffered_characters, self._limits = 0, 0, limits
        self._is_draining = False
        self._call_tasks: set[asyncio.Task[Any]] = set()
        metrics.OPEN_CALLS.set_function(lambda: self.open_call_count)

    @contextmanager
    def admit_call(self) -> Iterator[Callable[[int], None]]:
        """Count one open call, and yield the function that reserves buffer space for its text.

        This method and that function both raise BusyError when their limit is reached.
        """
        reserved_characters, limits = 0, self._limits

        def reserve_characters(character_count: int) -> None:
            nonlocal reserved_characters
            check_document_length(
                reserved_characters + character_count, limits.max_document_characters
            )
            if self._buffered_characters + character_count > limits.max_buffered_characters:
                raise BusyError(
                    f"the gateway is at its limit of {limits.max_buffered_characters:,} "
                    "buffered characters (--max-held-characters)"
                )
            reserved_characters += character_count
            self._buffered_characters += character_count

        if self._is_draining:
            raise UnavailableError("the gateway is shutting down, and accepts no new calls")
        if self.open_call_count >= limits.max_calls:
            raise BusyError(
                f"the gateway is at its limit of {limits.max_calls:,} open calls (--max-calls)"
            )
        self.open_call_count += 1
        # The task outlives this block, until its last response has been sent.
        if task := asyncio.current_task():
            self._call_tasks.add(task)
            task.add_done_callback(self._call_tasks.discard)
        try:
            yield reserve_characters
        finally:
            self.open_call_count -= 1
            self._buffered_characters -= reserved_characters

    async def drain_calls(self, timeout_seconds: float) -> None:
        """Reject new calls, and wait up to `timeout_seconds` for the admitted ones."""
        self._is_draining = True
        if self._call_tasks:
            await asyncio.wait(self._call_tasks, timeout=timeout_seconds)
