"""Parse uploads in the isolated parser processes, with cancellation."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from peshkar.documents import ParserProcessPool


class AsyncParserPool:
    """One parser process for each core, started on first use."""

    def __init__(self) -> None:
        self._parsers = [ParserProcessPool() for _ in range(os.process_cpu_count() or 1)]
        self._idle_indices: asyncio.LifoQueue[int] = asyncio.LifoQueue()
        for index in range(len(self._parsers)):
            self._idle_indices.put_nowait(index)

    @asynccontextmanager
    async def acquire_parser(self) -> AsyncIterator[ParserProcessPool]:
        """Wait for an idle parser. If the block is cancelled, kill the parser's process."""
        index = await self._idle_indices.get()
        try:
            yield self._parsers[index]
        except asyncio.CancelledError:
            self._parsers[index].close()
            self._parsers[index] = ParserProcessPool()
            raise
        finally:
            self._idle_indices.put_nowait(index)

    def close(self) -> None:
        for parser in self._parsers:
            parser.close()
