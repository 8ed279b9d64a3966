"""Measure `peshkar batch` at scale: python -m benchmarks.batch NAME [COUNT]

NAME is dask, driver, resume-files or resume-archives, and COUNT is the number of judgments. Each
benchmark runs in a network namespace that has only loopback.
"""

import json
import os
import resource
import subprocess
import sys
import time
from contextlib import nullcontext, suppress
from functools import partial
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import psutil

from benchmarks import inputs
from benchmarks.timing import measure_seconds, print_table, track_peak_memory
from peshkar.annotations import Document, Sentence
from peshkar.batch import BatchConfig, OutputDirectory, S3Settings, Shard, run_batch_on_dask
from peshkar.batch.items import hash_content
from peshkar.batch.manifest import build_settings
from peshkar.batch.storage import Storage
from peshkar.batch.transaction import Transaction
from peshkar.models.bundle import open_bundle
from tests.batch import datasets
from tests.batch.directories import build_command, make_order, write_jsonl, write_tar
from tests.batch.namespaces import create_namespace

ARCHIVE_MEMBERS, PART_DOCUMENTS = 10_000, 1_000
DELAY_SECONDS, DELAYED_JOBS = 0.05, 64
NAMESPACE_VARIABLE = "BENCHMARK_NAMESPACE"


def get_child_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def list_process_tree(process):
    with suppress(psutil.Error):
        return [process, *process.children(recursive=True)]
    return []


def measure_command(*arguments):
    """Return the summary line, and the wall seconds, CPU seconds and peak MB of a batch."""
    cpu_seconds = get_child_cpu_seconds()
    process = psutil.Popen(build_command(*arguments, "--device", "cpu"), stdout=subprocess.PIPE)
    with track_peak_memory(partial(list_process_tree, process)) as peak:
        elapsed = measure_seconds(process.wait)
    return process.stdout.read().decode(), elapsed, get_child_cpu_seconds() - cpu_seconds, peak[0]


def report_dask(directory, count=40):
    rows = [{"id": id, "text": text} for id, text in enumerate(inputs.get_random_texts(count))]
    path = write_jsonl(directory / "judgments.jsonl", rows)

    def measure_mode(name, options):
        summary, elapsed, *figures = measure_command(path, "--out", directory / name, *options)
        assert summary.startswith(f"{count:,} annotated"), summary
        return name, count / elapsed, elapsed, *figures

    print_table(
        f"{count} judgments of {sum(len(row['text']) for row in rows):,} characters, with start-up",
        ("mode", "judgments/s", "seconds", "CPU seconds", "peak MB"),
        [measure_mode("plain", ()), measure_mode("dask", ("--dask", "local"))],
    )


class DelayAnnotator:
    def get_model_version(self):
        return "delay"

    def annotate(self, text, **_):
        time.sleep(DELAY_SECONDS)
        return Document(text, (Sentence(0, len(text), text),), "delay", "delay")


def open_delay_annotator(_thread_count):
    return nullcontext(DelayAnnotator())


def report_driver(directory, count=40_000):
    for numbers in batched(range(count), ARCHIVE_MEMBERS, strict=False):
        members = ((f"{number}.txt", make_order(number)) for number in numbers)
        write_tar(directory / f"in/{numbers[0]}.tar", members)
    config = BatchConfig(
        input_paths=[directory / "in"], output_directory=directory / "out", job_count=DELAYED_JOBS
    )
    samples = []

    def record_sample(summary):
        if summary.total_bytes:
            samples.append((time.perf_counter(), time.process_time()))

    summary = run_batch_on_dask(config, "local", open_delay_annotator, record_sample)
    assert summary.annotated_count == count
    elapsed, cpu_seconds = (end - start for start, end in zip(samples[0], samples[-1], strict=True))
    print_table(
        f"{count:,} judgments with a delay for annotation, without start-up",
        ("judgments/s", "per CPU second of driver and scheduler", "worker CPU seconds"),
        [(count / elapsed, count / cpu_seconds, get_child_cpu_seconds())],
    )


def list_input_files(directory):
    return Storage(S3Settings(), Event()).list_files(directory / "in")


def build_document_row(file, source):
    origin = {"source": source, "file": file.source, "file_stamp": file.stat_fingerprint}
    return origin | {"id": source, "sha256": hash_content(source), "text": "", "metadata": "{}"}


def generate_file_rows(directory, count):
    """Create `count` empty files, and yield the (table, row) pairs of a batch that read them."""
    for numbers in batched(range(count), ARCHIVE_MEMBERS, strict=False):
        (parent := directory / f"in/{datasets.PARTITION}/{numbers[0]}").mkdir(parents=True)
        for number in numbers:
            (parent / f"{datasets.get_name(1)}_{number}.pdf").touch()
    for file in list_input_files(directory):
        yield "documents", build_document_row(file, file.source)


def generate_archive_rows(directory, count):
    """Like `generate_file_rows`, for archives of a data set, with metadata for each member."""
    for index in range(count // ARCHIVE_MEMBERS):
        write_tar(directory / f"in/{datasets.PARTITION}/{index}.tar", [])
    metadata = datasets.get_expected_metadata(1)
    for file in list_input_files(directory):
        for number in range(ARCHIVE_MEMBERS):
            name = hash_content(f"{file.source}{number}")[:30]
            row = build_document_row(file, f"{file.source}/{name}.pdf")
            yield "documents", row | {"metadata": json.dumps(metadata)}
            yield "catalogue", metadata | {"id": name, "partition": "", "revision": 1}
        counts = {"row_count": ARCHIVE_MEMBERS, "done_count": ARCHIVE_MEMBERS, "failure_count": 0}
        row = {"id": file.source, "file_stamp": file.stat_fingerprint, "shard": str(Shard())}
        yield "finished_files", row | counts | {"removed_sources": []}


def report_resume(generate_rows, directory, count=1_000_000):
    """The tables are generated, because annotating `count` judgments would take days."""
    output_directory = OutputDirectory(directory / "out", Shard())
    with output_directory.lock_shard():
        output_directory.ensure_manifest(build_settings(open_bundle("fast").version, {}))
        transaction = Transaction(output_directory)
        for rows in batched(generate_rows(directory, count), PART_DOCUMENTS, strict=False):
            for table, row in rows:
                transaction.add_row(table, row)
            transaction.commit()
    summary, *figures = measure_command(directory / "in", "--out", output_directory.path)
    assert f" {count:,} already done" in summary, summary
    print_table(
        f"Resuming over {count:,} finished inputs", ("seconds", "CPU seconds", "peak MB"), [figures]
    )


REPORTS = {
    "dask": report_dask,
    "driver": report_driver,
    "resume-files": partial(report_resume, generate_file_rows),
    "resume-archives": partial(report_resume, generate_archive_rows),
}


def main(name, *counts):
    if os.environ.get(NAMESPACE_VARIABLE) == str(Path("/proc/self/ns/net").readlink()):
        with TemporaryDirectory() as directory:
            REPORTS[name](Path(directory), *map(int, counts))
        return
    with create_namespace() as namespace:
        variable = f"{NAMESPACE_VARIABLE}={Path(f'/proc/{namespace.pid}/ns/net').readlink()}"
        command = [*namespace.prefix, variable, sys.executable, *sys.orig_argv[1:]]
        sys.exit(subprocess.call(command))


if __name__ == "__main__":
    main(*sys.argv[1:])
