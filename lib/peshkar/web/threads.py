"""Apply a synchronous generator function to an asynchronous stream."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterator
from queue import SimpleQueue


async def transform_in_thread[T, U](
    source: AsyncIterable[T], transform: Callable[[Iterator[T]], Iterator[U]]
) -> AsyncGenerator[list[U]]:
    """Yield the items of `transform(source)`, in batches of those that are ready.

    `source` is read without backpressure. An exception of `source` or `transform` is raised after
    the last batch.
    """
    inputs: SimpleQueue[T | None] = SimpleQueue()
    outputs: list[U] = []
    loop, has_output = asyncio.get_running_loop(), asyncio.Event()

    async def read_source() -> None:
        async for item in source:
            inputs.put(item)

    def add_output(item: U) -> None:
        outputs.append(item)
        has_output.set()

    def run_transform() -> None:
        for item in transform(iter(inputs.get, None)):
            loop.call_soon_threadsafe(add_output, item)

    reader = asyncio.create_task(read_source())
    reader.add_done_callback(lambda _: inputs.put(None))
    transformer = loop.run_in_executor(None, run_transform)
    transformer.add_done_callback(lambda _: has_output.set())
    try:
        while outputs or not transformer.done():
            await has_output.wait()
            has_output.clear()
            batch, outputs = outputs, []
            yield batch
        await transformer
        await reader
    finally:
        reader.cancel()
        await asyncio.gather(reader, return_exceptions=True)
