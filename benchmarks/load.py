"""Measure the service under load and extreme input: python -m benchmarks.load [NAME...]"""

import asyncio
import random
import resource
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle
from threading import Event

import grpc
import numpy as np
import psutil

from benchmarks import inputs
from benchmarks.setups import open_client
from benchmarks.timing import (
    CORE_COUNT,
    get_resident_megabytes,
    measure_seconds,
    print_table,
    track_peak_memory,
)
from peshkar.client import AsyncClient
from peshkar.v1.annotator_pb2_grpc import AnnotatorStub
from tests.support.cluster import build_stream_requests
from tests.support.compare import assert_invariants
from tests.support.judgments import TEXT, generate_judgment, split_text

SOAK_MINUTES, WARM_UP_MINUTES = 15, 3
# The limit for each process. The runtime reserves much more address space than it uses.
MAX_ADDRESS_SPACE_BYTES = 4 << 30


def get_service_processes(client):
    return [psutil.Process(client.service.process.pid), *client.service.get_children()]


@contextmanager
def generate_load(client, texts, caller_count, interval_seconds=0.0):
    """Send `texts` in a loop from `caller_count` threads. Yield a list of the completed lengths."""
    stop_event, text_cycle, lengths = Event(), cycle(texts), []

    def send_texts():
        while not stop_event.wait(interval_seconds):
            text = next(text_cycle)
            lengths.append(len(client.annotate(text if len(lengths) % 2 else [text]).text))

    with ThreadPoolExecutor(caller_count) as executor:
        calls = [executor.submit(send_texts) for _ in range(caller_count)]
        try:
            yield lengths
        finally:
            stop_event.set()
    for call in calls:
        call.result()


def report_streams():
    """Open 500 streams, of which 50 send a million characters and never read a response."""

    async def run_streams(address):
        # A fixed flow-control window stops the client from buffering the unread responses.
        async with (
            grpc.aio.insecure_channel(address, [("grpc.http2.bdp_probe", 0)]) as channel,
            AsyncClient(address) as client,
        ):
            stub, long_text = AnnotatorStub(channel), generate_judgment(1_000_000)
            unread_calls = [
                stub.AnnotateStream(build_stream_requests(split_text(long_text, 30_000)))
                for _ in range(50)
            ]
            texts = [generate_judgment(6000, seed) for seed in range(450)]
            documents = await asyncio.gather(*(client.annotate([text]) for text in texts))
            await asyncio.sleep(5)
            while (await client.get_info()).load["queue_depth"]:
                await asyncio.sleep(1)
            return len(documents), sum(not call.done() for call in unread_calls)

    with (
        open_client() as client,
        track_peak_memory(lambda: get_service_processes(client)[:1]) as peak,
    ):
        completed_count, stalled_count = asyncio.run(run_streams(client.service.address))
    print_table(
        "500 streams",
        ("completed", "still stalled", "gateway peak MB"),
        [(completed_count, stalled_count, *peak)],
    )


def report_interactive_latency():
    def measure_latencies(texts):
        rng = random.Random(0)
        return [
            time.sleep(rng.uniform(0, 0.1)) or 1e3 * measure_seconds(client.annotate, text)
            for text in texts
        ]

    pages = inputs.get_fixed_length_texts(3000, 60)
    with open_client() as client:
        idle_latency = np.median(measure_latencies(pages))
        batch_latency = np.median(measure_latencies(inputs.get_fixed_length_texts(34_500, 5)))
        with generate_load(client, inputs.get_random_texts(), 8 * CORE_COUNT):
            time.sleep(1)
            loaded_latency = np.percentile(measure_latencies(pages), 95)
    columns = "idle p50", "one full batch", "p95 under load", "5 × idle + one batch"
    print_table(
        "A one-page request, ms",
        columns,
        [(idle_latency, batch_latency, loaded_latency, 5 * idle_latency + batch_latency)],
    )


def report_reclaim_time():
    text = generate_judgment(34_000)
    with open_client(worker_count=2) as client, ThreadPoolExecutor(2) as executor:
        calls = [executor.submit(client.annotate, text) for _ in range(2)]
        worker = client.service.get_workers()[0]
        time.sleep(0.1)
        worker.kill()
        elapsed_seconds = measure_seconds(lambda: [call.result() for call in calls])
        assert client.service.get_events("job reclaimed")
    print_table("SIGKILL of a worker", ("seconds until its chunk is done",), [(elapsed_seconds,)])


def report_extreme_inputs():
    texts = {
        "1 M characters": inputs.get_fixed_length_texts(1_000_000)[0],
        "10 M characters": inputs.get_fixed_length_texts(10_000_000)[0],
        "a 1 MB word": "a" * 1_000_000,
        "1 MB of punctuation": ".,;(" * 250_000,
        "1 MB of whitespace": " \n" * 500_000,
        "1 MB of NUL": "\0" * 1_000_000,
    }

    def measure_input(name, text, text_source):
        with track_peak_memory(lambda: get_service_processes(client)) as peak:
            elapsed_seconds = measure_seconds(
                lambda: documents.append(client.annotate(text_source, timeout=900))
            )
        assert_invariants(text, documents.pop().sentences)
        assert client.annotate(TEXT).sentences
        return name, elapsed_seconds, peak[0] or ""

    def generate_rows():
        yield from (measure_input(name, text, text) for name, text in texts.items())
        text = texts["1 M characters"]
        yield measure_input("a million one-character messages", text, iter(text))

    with open_client() as client:
        documents = []
        for process in get_service_processes(client):
            process.rlimit(resource.RLIMIT_AS, (MAX_ADDRESS_SPACE_BYTES, MAX_ADDRESS_SPACE_BYTES))
        print_table(
            "Extreme input", ("input", "seconds", "peak MB of the whole service"), generate_rows()
        )


def report_memory_growth():
    texts = inputs.get_random_texts(1500) + inputs.get_sentences(500)
    random.Random(0).shuffle(texts)
    with (
        open_client() as client,
        generate_load(client, texts, CORE_COUNT, interval_seconds=0.8) as lengths,
    ):
        processes = get_service_processes(client)
        time.sleep(60 * WARM_UP_MINUTES)
        warm_megabytes = list(map(get_resident_megabytes, processes))
        time.sleep(60 * (SOAK_MINUTES - WARM_UP_MINUTES))
        readings = zip(
            processes, warm_megabytes, map(get_resident_megabytes, processes), strict=True
        )
        rows = [
            (process.name(), before, after, f"{after / before - 1:+.1%}")
            for process, before, after in readings
        ]
    title = f"{SOAK_MINUTES} minutes, {len(lengths):,} documents, {sum(lengths):,} characters"
    print_table(
        title, ("process", f"MB after {WARM_UP_MINUTES} minutes", "MB at the end", "growth"), rows
    )


if __name__ == "__main__":
    benchmarks = {
        "streams": report_streams,
        "interactive": report_interactive_latency,
        "reclaim": report_reclaim_time,
        "extremes": report_extreme_inputs,
        "soak": report_memory_growth,
    }
    for name in sys.argv[1:] or benchmarks:
        benchmarks[name]()
