"""Every Dask process runs in a network namespace that reaches only the test's own hosts."""

import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.batch.directories import (
    TINY_MODEL_ARGUMENTS,
    build_command,
    make_order,
    read_tables,
    run_in_process,
    select_rows,
    write_jsonl,
    write_orders,
    write_tar,
)
from tests.batch.namespaces import HUB_ADDRESS, add_bridge, create_host, create_namespace
from tests.support.services import start_process, wait_until

DASK = Path(sys.executable).parent / "dask"
SCHEDULER_ADDRESS = f"tcp://{HUB_ADDRESS}:8786"
# Logs each model load, and blocks the rows of the JSONL file while the file `gate` exists.
WORKER_PRELOAD = """
import os, time
from peshkar.pipeline import Annotator

def log_and_initialise(*arguments, initialise=Annotator.__init__, **options):
    print("loading the model", flush=True)
    initialise(*arguments, **options)

def wait_and_annotate(self, text, annotate=Annotator.annotate, **options):
    if "Section 9" in text and os.path.exists(os.environ["GATE"]):
        print("blocked", flush=True)
        while os.path.exists(os.environ["GATE"]):
            time.sleep(0.05)
    return annotate(self, text, **options)

def dask_setup(worker):
    Annotator.__init__, Annotator.annotate = log_and_initialise, wait_and_annotate
"""


@pytest.fixture
def input_directory(tmp_path):
    directory = write_orders(tmp_path / "in", 8)
    members = [(f"{index}.txt", make_order(index % 9)) for index in range(20)]
    write_tar(directory / "a.tar.gz", [*members, ("empty.txt", "")], "w:gz")
    return directory


def start_scheduler(hub):
    options = "--host", HUB_ADDRESS, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    return start_process([*hub.prefix, DASK, "scheduler", *options], "Scheduler at")


def start_worker(host, preload_path, gate_path):
    options = "--host", host.address, "--nthreads", 1, "--no-nanny", "--no-dashboard"
    command = [*host.prefix, DASK, "worker", SCHEDULER_ADDRESS, *options, "--preload", preload_path]
    return start_process(command, "Registered to", {"GATE": str(gate_path)})


def test_cluster_gives_tables_of_one_machine_despite_killed_worker_and_driver(
    tiny_annotator, tmp_path, input_directory, output_directory
):
    rows = [{"id": index, "text": make_order(index)} for index in range(9000, 9600)]
    write_jsonl(input_directory / "b.jsonl", rows)
    (preload_path := tmp_path / "preload.py").write_text(WORKER_PRELOAD)
    (gate_path := tmp_path / "gate").touch()
    with ExitStack() as stack:
        add_bridge(hub := stack.enter_context(create_namespace()))
        stack.enter_context(start_scheduler(hub))

        def add_worker(number):
            host = stack.enter_context(create_host(hub, number))
            return stack.enter_context(start_worker(host, preload_path, gate_path))

        workers = [add_worker(number) for number in range(3)]
        arguments = input_directory, "--out", output_directory, "--dask", SCHEDULER_ADDRESS
        command = [*hub.prefix, *build_command(*arguments, *TINY_MODEL_ARGUMENTS)]
        driver = stack.enter_context(subprocess.Popen(command))
        stack.callback(driver.kill)
        wait_until(lambda: all("blocked" in worker.output for worker in workers))
        wait_until(lambda: select_rows(output_directory, "documents", "id"))
        workers[0].process.kill()
        workers.append(add_worker(3))
        wait_until(lambda: "blocked" in workers[3].output)
        assert [worker.output.count("loading the model") for worker in workers] == [1] * 4
        driver.kill()
        assert driver.wait() < 0
        gate_path.unlink()
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "1 failed" in result.stdout and " 0 already done" not in result.stdout, result.stderr
    run_in_process(tiny_annotator, tmp_path / "one machine", input_directory)
    assert read_tables(output_directory) == read_tables(tmp_path / "one machine")
    assert len(select_rows(output_directory, "documents")) == 9 + len(rows)


def test_local_cluster_gives_tables_of_plain_run(
    tiny_annotator, tmp_path, input_directory, output_directory
):
    arguments = input_directory, "--out", output_directory, "--dask", "local"
    with create_namespace() as namespace:
        command = [*namespace.prefix, *build_command(*arguments, *TINY_MODEL_ARGUMENTS)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.stdout.startswith("9 annotated"), result.stderr
    assert "Traceback" not in result.stderr
    run_in_process(tiny_annotator, tmp_path / "plain", input_directory)
    assert read_tables(output_directory) == read_tables(tmp_path / "plain")
