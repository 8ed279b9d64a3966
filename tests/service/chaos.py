"""Annotate documents while injecting seeded faults, and compare each result with a fault-free one.

    python -m tests.service.chaos --documents 1000 --faults 300 [--namespaces]

With --namespaces (root, Linux) the clients, each Redis, each gateway and each pool run in separate
network namespaces on one bridge with no external route, and the faults include partitions.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from itertools import count
from threading import Event

from peshkar.annotations import Document
from peshkar.client import Client
from peshkar.errors import ModelVersionError
from peshkar.pipeline import Annotator
from tests.service.chaos_cluster import REVISION_COUNT, ChaosCluster, create_namespaces
from tests.support.compare import assert_identical
from tests.support.judgments import generate_judgment, split_text
from tests.support.services import wait_until
from tests.support.tiny_model import create_tiny_bundle

CLIENT_THREAD_COUNT = 6
# Texts repeat with this period, so that each fault-free result is computed only once.
DISTINCT_TEXT_COUNT = 100
# A call that takes longer has hung.
CALL_TIMEOUT_SECONDS = 120


@cache
def generate_document(seed):
    character_count = 36_000 if seed % 25 == 0 else random.Random(seed).choice([0, 500, 2000, 7000])
    return generate_judgment(character_count, seed)


def yield_slowly(text):
    """Pause after the first chunk of a long text, so that faults interrupt open streams."""
    yield from split_text(text[:35_000], 4000)
    if remainder := text[35_000:]:
        time.sleep(5)
        yield remainder


class ChaosLoad:
    """Annotates documents through every type of call. `results` maps their numbers to them."""

    def __init__(self, client, min_documents, interval_seconds):
        self.results, self.latencies, self.version_errors = {}, [], []
        self.faults_finished, self._numbers = Event(), count()
        self._client, self._min_documents = client, min_documents
        self._interval_seconds = interval_seconds

    def annotate_until_stopped(self):
        """Annotate at least `min_documents`, and continue until `faults_finished` is set."""
        while (
            number := next(self._numbers)
        ) < self._min_documents or not self.faults_finished.is_set():
            started_at = time.monotonic()
            self.results[number] = self._annotate_document(number)
            self.latencies.append(time.monotonic() - started_at)
            self.faults_finished.wait(self._interval_seconds)

    def _annotate_document(self, number):
        text, timeout = generate_document(number % DISTINCT_TEXT_COUNT), CALL_TIMEOUT_SECONDS
        if number % 3:
            source = text if number % 3 == 1 else yield_slowly(text)
            return self._client.annotate(source, timeout=timeout)
        sentences, stream = [], self._client.annotate_stream(yield_slowly(text), timeout=timeout)
        try:
            sentences.extend(stream)
        except ModelVersionError as error:
            # Only a stream that has yielded may fail, if a fault outlasts the old workers' drain.
            assert sentences
            self.version_errors.append(str(error))
            return self._annotate_document(number)
        return Document(text, tuple(sentences), stream.model, stream.model_version, stream.record)


def inject_faults(cluster, fault_count, futures):
    """Inject each type of fault once per round. Stop early if a client has failed."""
    fault_functions, fault_counts = cluster.list_faults(), Counter()
    for index in range(fault_count):
        if any(future.done() for future in futures):
            break
        if index % len(fault_functions) == 0:
            cluster.rng.shuffle(fault_functions)
        time.sleep(cluster.rng.uniform(0.3, 1.5))
        fault = fault_functions[index % len(fault_functions)]
        print(time.strftime("%T"), index, fault.__name__, file=sys.stderr)
        fault()
        fault_counts[fault.__name__] += 1
    return fault_counts


def check_results(results):
    """Assert that each result is identical to that of the one model version that it names."""
    annotators = [
        Annotator(create_tiny_bundle(revision), device="cpu") for revision in range(REVISION_COUNT)
    ]
    by_version = {annotator.get_model_version(): annotator for annotator in annotators}
    get_expected = cache(lambda version, text: by_version[version].annotate(text))
    for number, result in results.items():
        assert result.text == generate_document(number % DISTINCT_TEXT_COUNT)
        assert_identical(result, get_expected(result.model_version, result.text))


def run_chaos_test(arguments):
    with ExitStack() as stack:
        cluster = ChaosCluster(stack, random.Random(arguments.seed), arguments.inside)
        addresses = [gateway.address for gateway in cluster.gateways]
        client = stack.enter_context(Client(addresses, wait=True, token=""))
        load = ChaosLoad(client, arguments.documents, arguments.interval)
        executor = stack.enter_context(ThreadPoolExecutor(CLIENT_THREAD_COUNT))
        stack.callback(load.faults_finished.set)
        futures = [executor.submit(load.annotate_until_stopped) for _ in range(CLIENT_THREAD_COUNT)]
        fault_counts = inject_faults(cluster, arguments.faults, futures)
        load.faults_finished.set()
        for future in futures:
            future.result()
        wait_until(lambda: not cluster.redis_group.get_master().list_payload_keys(), 60)
        for process in cluster.processes:
            assert "Traceback" not in process.output, process.output
            assert '"level": "error"' not in process.output, process.output
    check_results(load.results)
    assert set(load.results) >= set(range(arguments.documents))
    return {
        "identical": len(load.results),
        "versions": len({result.model_version for result in load.results.values()}),
        "streams_failed_by_upgrade": len(load.version_errors),
        "max_call_seconds": round(max(load.latencies)),
        "faults": fault_counts,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("documents", 1000), ("faults", 300), ("seed", 0)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--interval", type=float, default=0.3, help="Seconds between calls.")
    parser.add_argument("--namespaces", action="store_true")
    parser.add_argument("--inside", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.namespaces and not arguments.inside:
        with create_namespaces(name := f"peshkar{os.getpid()}"):
            command = [sys.executable, "-m", __spec__.name, *sys.argv[1:], "--inside", name]
            sys.exit(subprocess.call(["ip", "netns", "exec", name, *command]))
    print(json.dumps(run_chaos_test(arguments)))


if __name__ == "__main__":
    main()
