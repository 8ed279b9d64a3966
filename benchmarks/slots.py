"""Measure workers with many slots.

python -m benchmarks.slots serving    every pool size and slot count, with a tiny model
python -m benchmarks.slots rate       the service's rate against the in-process rate
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import product

import psutil

from benchmarks import inputs
from benchmarks.timing import CORE_COUNT, measure_rate, print_table
from peshkar.client import Client
from peshkar.pipeline import Annotator
from peshkar.queue.redis import ENTRY_LIFETIME_MS
from tests.support.compare import assert_identical
from tests.support.services import start_service, wait_until
from tests.support.tiny_model import create_tiny_bundle

SLOT_COUNTS, POOL_SIZES = (1, 31, 32, 48, 256), (1, 4)


def count_workers(client):
    return sum(model.workers for model in client.get_info().models)


@contextmanager
def open_service(model, pool_size, slot_count):
    """Yield the service and a client without retries, once all workers have registered."""
    arguments = "--model", model, "--device", "cpu", "--workers", pool_size, "--slots", slot_count
    with start_service(*arguments) as service, Client(service.address, patience=0) as client:
        wait_until(lambda: count_workers(client) == pool_size, interval=0.5)
        yield service, client


def report_serving(arguments):
    def check_pool(pool_size, slot_count):
        with open_service(create_tiny_bundle(), pool_size, slot_count) as (_, client):
            worker_counts = []
            for _ in range(2 * ENTRY_LIFETIME_MS // 1000):
                time.sleep(1)
                worker_counts.append(count_workers(client))
            with ThreadPoolExecutor(len(texts)) as executor:
                documents = list(executor.map(client.annotate, texts))
            worker_counts.append(count_workers(client))
        for document, expected in zip(documents, expected_documents, strict=True):
            assert_identical(document, expected)
        return pool_size, slot_count, min(worker_counts), len(documents)

    texts = [f"Appeal {number} is allowed." for number in range(300)]
    expected_documents = [*map(Annotator(create_tiny_bundle(), device="cpu").annotate, texts)]
    print_table(
        "10 idle seconds, then 300 concurrent calls",
        ("workers", "slots", "fewest live workers", "identical results"),
        (check_pool(*sizes) for sizes in product(POOL_SIZES, arguments.slots)),
    )


def measure_throughput(annotate, texts, processes):
    """Return documents per second and per CPU second of `processes`, after a warm-up."""

    def get_cpu_seconds():
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    measure_rate(annotate, texts)
    initial_seconds, rate = get_cpu_seconds(), measure_rate(annotate, texts)
    return rate, len(texts) / (get_cpu_seconds() - initial_seconds)


def report_rate(arguments):
    def compare_service(slot_count):
        with open_service("fast", arguments.workers, slot_count) as (service, client):
            processes = [this_process, psutil.Process(service.process.pid), *service.get_children()]
            rate, cpu_rate = measure_throughput(client.annotate, texts, processes)
        return slot_count, rate, rate / local_rate, cpu_rate / local_cpu_rate

    texts, this_process = inputs.get_median_length_texts(arguments.documents), psutil.Process()
    annotator = Annotator(device="cpu", threads=arguments.workers)
    local_rate, local_cpu_rate = measure_throughput(annotator.annotate, texts, [this_process])
    print_table(
        f"`fast` with {arguments.workers} workers; in process: {local_rate:.3g} judgments/s",
        ("slots", "judgments/s", "× in process", "× in process, per CPU second"),
        map(compare_service, arguments.slots),
    )


def main():
    reports = {"serving": report_serving, "rate": report_rate}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", choices=reports)
    parser.add_argument("--slots", type=int, nargs="+", default=SLOT_COUNTS)
    parser.add_argument("--workers", type=int, default=CORE_COUNT, help="For rate.")
    parser.add_argument("--documents", type=int, default=40, help="For rate.")
    arguments = parser.parse_args()
    reports[arguments.report](arguments)


if __name__ == "__main__":
    main()
