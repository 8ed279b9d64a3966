"""Measure the HTTP server: its overhead over gRPC, and its memory under 100 uploads.

python -m benchmarks.web [--rounds N] FILE...
"""

import argparse
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import psutil

from benchmarks.timing import (
    get_resident_megabytes,
    measure_seconds,
    print_table,
    track_peak_memory,
)
from peshkar.client import Client
from peshkar.documents import annotate_file
from tests.web.servers import (
    FORM_END,
    FORM_START,
    find_children,
    read_reply,
    run_curl,
    start_http_service,
    start_request,
)

UPLOAD_COUNT = 100


def get_cpu_seconds():
    """Return the CPU time of this process and all its descendants, including finished ones."""
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(process.cpu_times()[:4]) for process in processes)


def measure_call(function):
    cpu_seconds = get_cpu_seconds()
    return measure_seconds(function), get_cpu_seconds() - cpu_seconds


def compare_protocols(service, client, path, round_count):
    """Alternate the two calls, after one of each that warms up the parsers and the worker."""

    def call_http():
        assert run_curl(service, "-F", f"file=@{path}").status == 200

    calls = [lambda: annotate_file(client, path), call_http]
    _, *rounds = [[measure_call(call) for call in calls] for _ in range(round_count + 1)]
    grpc_samples, http_samples = zip(*rounds, strict=True)
    seconds, cpu_seconds = [], []
    for samples in (grpc_samples, http_samples):
        seconds.append(median(wall for wall, _ in samples))
        cpu_seconds.append(sum(cpu for _, cpu in samples))
    return path.name, *seconds, seconds[1] / seconds[0], cpu_seconds[1] / cpu_seconds[0]


def measure_uploads(service, megabytes):
    """Send invalid PDFs at once, which are buffered and parsed but never reach the model."""
    body = FORM_START + bytes(megabytes * 10**6) + FORM_END
    (process,) = find_children(service, "peshkar.web.main")
    idle_megabytes, started_at = get_resident_megabytes(process), time.perf_counter()

    def upload_file(_):
        return read_reply(start_request(service, len(body), body)).get_cause()[1]

    with track_peak_memory(lambda: [process]) as peak, ThreadPoolExecutor(UPLOAD_COUNT) as executor:
        causes = Counter(executor.map(upload_file, range(UPLOAD_COUNT)))
    seconds = time.perf_counter() - started_at
    after_megabytes = get_resident_megabytes(process)
    return megabytes, idle_megabytes, peak[0], after_megabytes, seconds, dict(causes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--rounds", type=int, default=9)
    arguments = parser.parse_args()
    with start_http_service("--model", "fast") as service, Client(service.address) as client:
        print_table(
            "curl against annotate_file with a gRPC client",
            ["File", "gRPC, s", "HTTP, s", "Ratio", "Ratio of CPU time"],
            (
                compare_protocols(service, client, path, arguments.rounds)
                for path in arguments.files
            ),
        )
        print_table(
            f"{UPLOAD_COUNT} uploads at once: resident MB of the HTTP process",
            ["MB each", "Before", "Peak", "After", "Seconds", "Responses"],
            (measure_uploads(service, megabytes) for megabytes in (2, 30)),
        )


if __name__ == "__main__":
    main()
