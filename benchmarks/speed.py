"""Measure every interface and the baselines: python -m benchmarks.speed [NAME...]"""

import asyncio
import io
import json
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import pyarrow.parquet

from benchmarks import baselines, inputs
from benchmarks.setups import open_annotator, open_client
from benchmarks.timing import (
    CORE_COUNT,
    get_resident_megabytes,
    measure_rate,
    measure_seconds,
    print_table,
    track_peak_memory,
)
from peshkar.annotations.request import Request
from peshkar.chunks.chunker import Chunker
from peshkar.client import AsyncClient
from peshkar.export import write_documents
from peshkar.record import build_record
from tests.support.corpora import EXAMPLE
from tests.support.services import PESHKAR, start_service

ROUND_COUNT = 3
LOAD_MODEL_PROGRAM = (
    "from peshkar.pipeline import Annotator; Annotator().annotate('Heard.', record=False)"
)


def measure_throughput(setup, texts, **options):
    with setup as annotator:
        return measure_rate(partial(annotator.annotate, **options), texts)


def compare_systems():
    """Rounds alternate between the baseline and peshkar, so that timing noise affects both."""
    texts = inputs.get_dev_texts()
    setups = {
        "peshkar `fast`, whole service": open_client,
        "peshkar `fast`, in process": open_annotator,
        "peshkar `accurate`, whole service": lambda: open_client("accurate"),
    }
    rates = {name: [] for name in ("tuned baseline", *setups)}
    for _ in range(ROUND_COUNT):
        rates["tuned baseline"].append(baselines.measure_tuned_baseline(texts))
        for name, setup in setups.items():
            rates[name].append(measure_throughput(setup(), texts))
    median_rates = baselines.measure_published_systems() | {
        name: median(round_rates) for name, round_rates in rates.items()
    }
    service_rate = median_rates["peshkar `fast`, whole service"]
    rows = [
        (name, rate, rate / median_rates["tuned baseline"], service_rate / rate)
        for name, rate in median_rates.items()
    ]
    columns = "system", "judgments/s", "× tuned baseline", "`fast` service is faster by"
    print_table(f"The {len(texts)} dev judgments on {CORE_COUNT} cores", columns, rows)


def measure_batch_command(*paths):
    """Return judgments per second, characters per second and peak MB, including start-up."""
    with TemporaryDirectory() as output_directory:
        command = [PESHKAR, "batch", *paths, "--out", output_directory, "--device", "cpu"]
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        with track_peak_memory(lambda: [process, *process.children(recursive=True)]) as peak:
            elapsed = measure_seconds(process.wait)
        texts = pyarrow.parquet.read_table(Path(output_directory, "documents"))["text"].to_pylist()
    return len(texts) / elapsed, sum(map(len, texts)) / elapsed, peak[0]


def report_throughput():
    texts = inputs.get_random_texts()
    mean_length = sum(map(len, texts)) / len(texts)

    def generate_rows(directory):
        service_rate = measure_throughput(open_client(), texts)
        yield "service", service_rate, service_rate * mean_length, 1.0, ""
        for name, setup in (
            ("in process", open_annotator()),
            ("service, one worker", open_client(worker_count=1)),
            ("service through Triton", open_client(use_triton=True)),
        ):
            rate = measure_throughput(setup, texts)
            yield name, rate, rate * mean_length, rate / service_rate, ""
        lines = [json.dumps({"id": str(index), "text": text}) for index, text in enumerate(texts)]
        (directory / "texts.jsonl").write_text("\n".join(lines))
        for copy_index in range(6):
            for path in inputs.list_pdf_paths():
                # A batch annotates identical files once, so each copy ends with its own comment.
                content = path.read_bytes() + f"\n% {copy_index}\n".encode()
                (directory / f"{copy_index}-{path.name}").write_bytes(content)
        for name, pattern in (("`batch` over text", "*.jsonl"), ("`batch` over PDFs", "*.pdf")):
            rate, character_rate, peak = measure_batch_command(*directory.glob(pattern))
            yield name, rate, character_rate, character_rate / (service_rate * mean_length), peak

    columns = "`fast`", "judgments/s", "characters/s", "× service, by characters", "peak MB"
    with TemporaryDirectory() as directory:
        print_table(
            f"{len(texts)} judgments of {mean_length:,.0f} characters on average",
            columns,
            generate_rows(Path(directory)),
        )


def generate_interfaces(directory):
    """Yield the name of each interface, and a function that sends one text through it."""

    def run_command(text):
        (directory / "judgment.txt").write_text(text, "utf-8")
        subprocess.run(
            [PESHKAR, "annotate", directory / "judgment.txt"], capture_output=True, check=True
        )

    def read_first_sentence(text):
        with client.annotate_stream(text) as stream:
            next(stream)

    async def create_async_client():
        return AsyncClient(client.service.address)

    with open_annotator() as annotator:
        yield "in process", annotator.annotate
    with open_client() as client, asyncio.Runner() as runner:
        yield "`annotate`", client.annotate
        yield "`annotate_stream`", lambda text: list(client.annotate_stream(text))
        async_client = runner.run(create_async_client())
        yield "async `annotate`", lambda text: runner.run(async_client.annotate(text))
        runner.run(async_client.close())
        yield "`annotate_stream`, first sentence", read_first_sentence
    with open_client("accurate") as client:
        yield "`annotate`, `accurate`", client.annotate
    with open_client(use_triton=True) as client:
        yield "`annotate` through Triton", client.annotate
    yield "`peshkar annotate`", run_command


def measure_percentiles(function, items):
    elapsed = [1000 * measure_seconds(function, item) for item in items]
    return " / ".join(
        f"{milliseconds:,.1f}" if milliseconds < 100 else f"{milliseconds:,.0f}"
        for milliseconds in np.percentile(elapsed, [50, 95])[: len(items)]
    )


def report_latency():
    text_groups = (
        inputs.get_sentences(200),
        inputs.get_median_length_texts(12),
        inputs.get_fixed_length_texts(1_000_000),
    )

    def generate_rows(directory):
        for name, function in generate_interfaces(directory):
            is_command = name == "`peshkar annotate`"
            yield (
                name,
                *(
                    measure_percentiles(function, texts[: 5 if is_command else None])
                    for texts in text_groups
                ),
            )
        with open_annotator() as annotator:
            document_groups = [
                [annotator.annotate(text) for text in texts] for texts in text_groups
            ]
        for name, function in {
            "the record alone": lambda document: build_record(document.text, document.sentences),
            "the HTML page alone": lambda document: write_documents(
                [document], "html", io.StringIO()
            ),
        }.items():
            function(document_groups[0][0])
            yield name, *(measure_percentiles(function, documents) for documents in document_groups)

    median_column = f"median judgment ({len(text_groups[1][0]):,} characters)"
    columns = "interface", "one sentence", median_column, "1,000,000 characters"
    with TemporaryDirectory() as directory:
        print_table("One call at a time: ms, p50 / p95", columns, generate_rows(Path(directory)))


def report_scaling():
    def generate_rows():
        for character_count in (10_000, 100_000, 1_000_000):
            texts = inputs.get_fixed_length_texts(character_count, 1_000_000 // character_count)
            read_character_count = 0
            for text in texts:
                chunker = Chunker(Request())
                read_character_count += sum(
                    len(chunk.passage.text)
                    for chunk in (*chunker.feed_text(text), chunker.flush_last_chunk())
                )
            with open_client(worker_count=1) as client:
                yield (
                    f"{character_count:,}",
                    1e6 / character_count / measure_rate(client.annotate, texts, 1),
                    read_character_count / 1e6,
                )

    columns = "characters", "µs per character", "characters read per character sent"
    print_table("The same million characters, on one worker", columns, generate_rows())


def report_start_up():
    def measure_command(*command):
        run_command = partial(subprocess.run, command, capture_output=True, check=True)
        return median(measure_seconds(run_command) for _ in range(5))

    def start_and_kill_service():
        with start_service("--model", "fast") as service:
            service.process.kill()

    def generate_rows():
        yield "`peshkar --help`, s", measure_command(PESHKAR, "--help")
        yield (
            "importing the client, s",
            measure_command(sys.executable, "-c", "import peshkar.client"),
        )
        yield (
            "importing the runtime and loading `fast`, s",
            measure_command(sys.executable, "-c", LOAD_MODEL_PROGRAM),
        )
        yield "`peshkar annotate` of the example, s", measure_command(PESHKAR, "annotate", EXAMPLE)
        yield "`peshkar serve` until it is ready, s", measure_seconds(start_and_kill_service)
        for name, arguments in (("`fast`", ()), ("both models", ("--model", "accurate"))):
            with (
                open_client("fast", 1, *arguments) as client,
                track_peak_memory(client.service.get_workers) as peak,
            ):
                for model in client.get_info().models:
                    measure_rate(partial(client.annotate, model=model.name), inputs.get_dev_texts())
                client.annotate(*inputs.get_fixed_length_texts(1_000_000))
                gateway_megabytes = get_resident_megabytes(
                    psutil.Process(client.service.process.pid)
                )
            yield f"a worker with {name}, peak MB", peak[0]
        yield "the gateway, MB", gateway_megabytes

    print_table("Start-up and memory", ("measurement", "value"), generate_rows())


if __name__ == "__main__":
    benchmarks = {
        "headline": compare_systems,
        "backlog": report_throughput,
        "latency": report_latency,
        "scaling": report_scaling,
        "start_up": report_start_up,
    }
    for name in sys.argv[1:] or benchmarks:
        benchmarks[name]()
