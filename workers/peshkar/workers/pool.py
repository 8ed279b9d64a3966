"""Run workers as supervised processes on Redis, or as threads on the in-memory broker."""

import asyncio
import sys
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field

import msgspec

from peshkar.models.devices import choose_runtime, count_usable_cores
from peshkar.processes.children import run_background_tasks, supervise_process
from peshkar.queue.address import RedisAddress
from peshkar.queue.broker import JobConsumer
from peshkar.workers.engines import load_engines, open_bundles
from peshkar.workers.settings import WorkerSettings
lazy from peshkar.workers.consumer import Worker

# Each process allocates GPU memory for its own CUDA context.
MAX_DEFAULT_GPU_WORKERS = 12
MAX_DEFAULT_SLOTS = 32


@dataclass(frozen=True)
class WorkerProcessConfig:
    settings: WorkerSettings
    redis: RedisAddress
    queue_key: bytes = field(repr=False)
    drain_seconds: float
    log_level: str


def get_pool_size(settings: WorkerSettings) -> int:
    """Default to one single-threaded worker per core, which is fastest, or to one with Triton."""
    if settings.triton:
        return settings.workers or 1
    runtime = choose_runtime(settings.device)
    max_workers = runtime.threads if runtime.device == "cpu" else MAX_DEFAULT_GPU_WORKERS
    return settings.workers or min(runtime.threads, max_workers)


def get_slot_count(settings: WorkerSettings) -> int:
    """Default to one slot, or with Triton to two per core, so each instance has a batch queued."""
    return settings.slots or (
        min(2 * count_usable_cores(), MAX_DEFAULT_SLOTS) if settings.triton else 1
    )


def get_compute_thread_count(settings: WorkerSettings) -> int:
    """Return one thread per worker on a CPU. Threads mostly wait for Triton or a GPU."""
    is_cpu_bound = not settings.triton and choose_runtime(settings.device).device == "cpu"
    return 1 if is_cpu_bound else get_slot_count(settings)


def run_process_pool(config: WorkerProcessConfig) -> AbstractAsyncContextManager[None]:
    """Run and restart worker processes during the block. On exit, they drain."""
    open_bundles(config.settings)  # Report an invalid model once, instead of in every worker.
    # -P prevents a peshkar directory in the working directory from shadowing the package.
    command = [sys.executable, "-P", "-m", "peshkar.workers.main"]
    stdin_bytes, pool_size = msgspec.msgpack.encode(config), get_pool_size(config.settings)
    return run_background_tasks(
        *(
            supervise_process("worker", command, stdin_bytes, config.drain_seconds)
            for _ in range(pool_size)
        )
    )


def run_thread_pool(
    settings: WorkerSettings, consumer: JobConsumer
) -> AbstractAsyncContextManager[None]:
    """Run worker threads in this process during the block. On exit, they finish their batches."""
    pool_size = get_pool_size(settings)
    engines = load_engines(settings, pool_size)
    worker = Worker(
        "embedded",
        consumer,
        engines,
        pool_size * get_slot_count(settings),
        compute_thread_count=pool_size * get_compute_thread_count(settings),
    )

    async def run_worker() -> None:
        task = asyncio.create_task(asyncio.to_thread(worker.run_until_stopped))
        try:
            await asyncio.shield(task)
        finally:
            worker.request_stop()
            await task

    return run_background_tasks(run_worker())
