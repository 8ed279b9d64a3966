"""Measure time and memory, and print the results as Markdown tables."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event, Thread

import psutil

from peshkar.models.devices import count_usable_cores

CORE_COUNT = count_usable_cores()


def measure_seconds(function, *args, **options):
    started_at = time.perf_counter()
    function(*args, **options)
    return time.perf_counter() - started_at


def measure_rate(function, items, thread_count=4 * CORE_COUNT):
    """Return items per second. The default `thread_count` keeps every core busy."""
    with ThreadPoolExecutor(thread_count) as executor:
        return len(items) / measure_seconds(lambda: list(executor.map(function, items)))


def get_resident_megabytes(process):
    with suppress(psutil.Error):
        return process.memory_info().rss / 1e6
    return 0.0


@contextmanager
def track_peak_memory(get_processes):
    """Yield a list whose only item is the peak total resident MB of `get_processes()`."""
    peak, stop_event = [0.0], Event()

    def sample_memory():
        while not stop_event.wait(0.2):
            peak[0] = max(peak[0], sum(map(get_resident_megabytes, get_processes())))

    thread = Thread(target=sample_memory)
    thread.start()
    try:
        yield peak
    finally:
        stop_event.set()
        thread.join()


def print_table(title, columns, rows):
    """Print each row as soon as the iterable `rows` produces it."""
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(_format_cell, row))} |", flush=True)


def _format_cell(value):
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
