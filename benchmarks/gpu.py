"""Measure and score the service on a GPU: python -m benchmarks.gpu [direct] [triton]"""

import asyncio
import multiprocessing
import time
from contextlib import ExitStack, contextmanager
from itertools import cycle

import click
import psutil

from benchmarks import inputs
from benchmarks.timing import CORE_COUNT, print_table
from peshkar.client import AsyncClient, Client
from peshkar.evaluation.corpus import read_corpora
from peshkar.evaluation.measure import evaluate_annotator
from tests.support.corpora import DATA
from tests.support.services import PESHKAR, find_free_port, start_process, start_redis, wait_until

DEFAULT_WORKER_COUNTS = {"direct": 12, "triton": 6}
# The number of running or queued batches per Triton instance, summed over all workers.
SLOTS_PER_INSTANCE = 6


@contextmanager
def start_cluster(engine_name, *, model, device, gateway_count, worker_count, instance_count):
    """Start all processes concurrently. Yield the gateway addresses and the process groups."""
    worker_count, processes = worker_count or DEFAULT_WORKER_COUNTS[engine_name], []

    def start_command(*arguments):
        processes.append(
            stack.enter_context(start_process([PESHKAR, *arguments], ready_pattern=""))
        )
        return processes[-1]

    def is_ready():
        assert all(managed.process.poll() is None for managed in processes), (
            "a process exited during start-up"
        )
        assert not pool.get_events("worker ended"), "a worker exited during start-up"
        is_listening = all("listening on" in managed.output for managed in gateways)
        return is_listening and len(pool.get_workers()) == worker_count

    with ExitStack() as stack:
        redis = stack.enter_context(start_redis())
        redis_options, engine_options = ("--redis-url", redis.url), ("--device", device)
        if engine_name == "triton":
            port = find_free_port()
            slot_count = -(-SLOTS_PER_INSTANCE * instance_count // worker_count)
            triton_options = "--model", model, "--port", port, "--instances", instance_count
            triton = start_command("triton", *triton_options, *engine_options)
            engine_options = "--triton", f"127.0.0.1:{port}", "--slots", slot_count
        pool = start_command(
            "worker", *redis_options, "--model", model, *engine_options, "--workers", worker_count
        )
        ports = [find_free_port() for _ in range(gateway_count)]
        gateways = [
            start_command("gateway", *redis_options, "--port", port, "--drain-seconds", 0)
            for port in ports
        ]
        try:
            wait_until(is_ready, interval=0.2)
            process_groups = {
                "gateways": [psutil.Process(managed.process.pid) for managed in gateways],
                "Redis": [psutil.Process(redis.process.pid)],
                "workers": pool.get_workers(),
            }
            if engine_name == "triton":
                process_groups |= get_triton_processes(triton)
            yield [f"127.0.0.1:{port}" for port in ports], process_groups
        except BaseException:
            for process in processes:
                print(f"\n{' '.join(process.command)}\n{process.output[-2500:]}", flush=True)
            raise


def get_triton_processes(triton):
    server = next(child for child in triton.get_children() if child.name() == "tritonserver")
    joins = [child for child in server.children() if ".join" in " ".join(child.cmdline())]
    members = [child for child in server.children() if child not in joins]
    return {"Triton's server": [server], "Triton's members": members, "Triton's joins": joins}


def send_texts(addresses, texts, call_count, start_time, end_time):
    """Send `texts` in a loop, and count the responses between `start_time` and `end_time`."""

    async def run_caller(client, text_cycle):
        completed_count = 0
        while time.time() < end_time:
            document = await client.annotate(next(text_cycle), timeout=end_time + 20 - time.time())
            assert document.record is not None
            completed_count += start_time <= time.time() < end_time
        return completed_count

    async def run_callers():
        text_cycle = cycle(texts)
        async with AsyncClient(addresses, wait=True) as client:
            return sum(
                await asyncio.gather(*(run_caller(client, text_cycle) for _ in range(call_count)))
            )

    return asyncio.run(run_callers())


def read_cpu_seconds(timestamp, process_groups):
    """Sleep until `timestamp`, and return the CPU time of each process."""
    time.sleep(max(timestamp - time.time(), 0))
    return {
        process: sum(process.cpu_times()[:2])
        for group in process_groups.values()
        for process in group
    }


def report_rate(
    title, client_pool, addresses, process_groups, call_count, warm_up_seconds, duration_seconds
):
    start_time = time.time() + warm_up_seconds
    client_arguments = [
        (addresses, inputs.get_dev_texts(), call_count, start_time, start_time + duration_seconds)
    ] * len(process_groups["clients"])
    completed_counts = client_pool.starmap_async(send_texts, client_arguments, chunksize=1)
    before = read_cpu_seconds(start_time, process_groups)
    after = read_cpu_seconds(start_time + duration_seconds, process_groups)
    rate = sum(completed_counts.get()) / duration_seconds

    def build_row(name, processes):
        cores = [(after[process] - before[process]) / duration_seconds for process in processes]
        return name, len(cores), sum(cores), max(cores), 1000 * sum(cores) / (rate or float("nan"))

    columns = "kind", "processes", "cores", "the busiest", "ms per judgment"
    rows = [build_row(*group) for group in (process_groups | {"all": list(after)}).items()]
    print_table(f"{title}: {rate:,.1f} judgments/s", columns, rows)


def report_scores(addresses):
    files = DATA / "roles" / "dev.json", *sorted(DATA.glob("entities/dev_*.json"))
    with Client(addresses) as client:
        evaluation = evaluate_annotator(client, read_corpora(files))
    print(
        f"\nDev scores: roles {evaluation.roles.micro}, entities {evaluation.entities.f1}",
        flush=True,
    )


@click.command(context_settings={"show_default": True})
@click.argument("engine_names", nargs=-1, type=click.Choice(list(DEFAULT_WORKER_COUNTS)))
@click.option("--model", default="fast", help="fast, accurate or a bundle directory.")
@click.option("--device", default="cuda")
@click.option("--clients", "client_count", default=3, help="Client processes.")
@click.option("--calls", "call_count", default=32, help="Concurrent calls per client.")
@click.option("--gateways", "gateway_count", default=3)
@click.option("--workers", "worker_count", type=int, help=f"[default: {DEFAULT_WORKER_COUNTS}]")
@click.option("--instances", "instance_count", default=8, help="Processes per Triton model.")
@click.option("--warm-up", "warm_up_seconds", default=3.0)
@click.option("--seconds", "duration_seconds", default=6.0)
@click.option("--scores/--no-scores", "include_scores", default=True)
def run_benchmark(
    engine_names,
    client_count,
    call_count,
    warm_up_seconds,
    duration_seconds,
    include_scores,
    **cluster_options,
):
    """Annotate the dev judgments end to end, with records. The defaults suit 16 cores."""
    with multiprocessing.get_context("spawn").Pool(client_count) as client_pool:
        client_processes = {
            "clients": [
                psutil.Process(process.pid) for process in multiprocessing.active_children()
            ]
        }
        for engine_name in engine_names or DEFAULT_WORKER_COUNTS:
            started_at = time.time()
            with start_cluster(engine_name, **cluster_options) as (addresses, process_groups):
                print(f"\n{engine_name}: ready after {time.time() - started_at:.1f} s", flush=True)
                model, device = cluster_options["model"], cluster_options["device"]
                title = f"`{model}`, {engine_name}, on {device} and {CORE_COUNT} cores"
                report_rate(
                    title,
                    client_pool,
                    addresses,
                    client_processes | process_groups,
                    call_count,
                    warm_up_seconds,
                    duration_seconds,
                )
                if include_scores:
                    report_scores(addresses)


if __name__ == "__main__":
    run_benchmark()
