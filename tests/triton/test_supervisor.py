import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Event

import pytest

from peshkar.annotations.predictions import Passage
from peshkar.errors import PeshkarError, SetupError, UnavailableError
from peshkar.models.bundle import open_bundle
from peshkar.triton import repository
from peshkar.triton.backend.tensors import PROBE_PASSAGE
from peshkar.triton.engine import TritonEngine
from peshkar.triton.settings import InstanceConfig, ListenerConfig
from peshkar.triton.supervisor import TritonSupervisor
from tests.support.services import PESHKAR, find_free_port, wait_until
from tests.support.triton import (
    get_live_processes,
    start_triton,
    try_annotate,
    write_modified_bundle,
)

# The real member, with faults that a keyword in the passage triggers.
FAULTY_MODEL_SOURCE = """
import time
from peshkar.triton.backend.adapter import StepAdapter
from peshkar.triton.backend.steps import MemberStep

class Faulty(MemberStep):
    broken = False

    def process_requests(self, requests):
        data = requests[0]["PASSAGE"].tobytes()
        self.broken |= b"BREAK" in data
        if b"HANG" in data:
            time.sleep(3600)
        if self.broken or b"QUOTE" in data:
            raise ValueError(data)
        return super().process_requests(requests)

class TritonPythonModel(StepAdapter):
    load_step = Faulty
"""


def run_triton(*args):
    return subprocess.run([PESHKAR, "triton", *map(str, args)], capture_output=True, text=True)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_signal_leaves_no_process_or_file(signal_number):
    with start_triton("--model", "fast") as triton:
        processes = triton.get_children()
        directory = Path(triton.find_server().cmdline()[1].removeprefix("--model-repository="))

        def list_files():
            return [
                *directory.parent.glob(directory.name),
                *Path("/dev/shm").glob(f"{directory.name}*"),
            ]

        assert len(list_files()) > 1
        assert triton.stop(signal_number) == (
            -signal_number if signal_number == signal.SIGKILL else 0
        )
        assert wait_until(lambda: not get_live_processes(processes) and not list_files())


def test_engine_raises_unavailable_after_restart_with_other_version(tmp_path):
    port, other = find_free_port(), write_modified_bundle(tmp_path / "other")
    with closing(TritonEngine(f"127.0.0.1:{port}", open_bundle("fast"))) as engine:
        with start_triton("--model", "fast", port=port):
            assert engine.annotate([PROBE_PASSAGE])[0]
            assert run_triton("--check", "--port", port, "--model", "fast").returncode == 0
        with start_triton("--model", other.directory, port=port):

            def is_refused():
                result = try_annotate(engine, PROBE_PASSAGE)
                assert isinstance(result, UnavailableError)
                return f"has version {other.version}" in str(result)

            wait_until(is_refused)
            assert run_triton("--check", "--port", port, "--model", "fast").returncode == 1


def test_faulty_model_process_is_restarted_and_logs_no_text(
    installation, tmp_path, monkeypatch, capfd
):
    templates = shutil.copytree(repository.TEMPLATE_DIRECTORY, tmp_path / "pattern")
    (templates / "member" / "1" / "model.py").write_text(FAULTY_MODEL_SOURCE)
    monkeypatch.setattr(repository, "TEMPLATE_DIRECTORY", templates)
    bundles, listener, stop = [open_bundle("fast")], ListenerConfig(port=find_free_port()), Event()
    plan = repository.plan_repository(bundles, InstanceConfig("cpu", 1, batch_timeout=3))
    starts = []
    with (
        ThreadPoolExecutor(1) as thread,
        closing(TritonEngine(listener.address, *bundles)) as engine,
    ):
        supervisor = TritonSupervisor(installation, plan, listener, stop)
        serving = thread.submit(supervisor.run_server, lambda: starts.append(1))
        try:
            wait_until(lambda: starts or (serving.done() and serving.result()))
            expected = engine.annotate([PROBE_PASSAGE])
            with pytest.raises(PeshkarError, match=r"^the model failed .* \(ValueError\)$"):
                engine.annotate([Passage("QUOTE Bhandwal")])
            for fault in ("BREAK", "HANG"):
                starts.clear()
                assert isinstance(
                    try_annotate(engine, Passage(f"{fault} Bhandwal")), UnavailableError
                )
                wait_until(lambda: starts and try_annotate(engine, PROBE_PASSAGE) == expected)
        finally:
            stop.set()
    log = capfd.readouterr().err
    assert "ValueError" in log
    assert "Bhandwal" not in log


def test_server_refuses_weights_changed_after_planning(installation, tmp_path, capfd):
    bundles = [write_modified_bundle(tmp_path / "other")]
    plan = repository.plan_repository(bundles, InstanceConfig("cpu", 1))
    (bundles[0].get_member_directory(bundles[0].manifest.members[0]) / "more").write_text("weights")
    supervisor = TritonSupervisor(
        installation, plan, ListenerConfig(port=find_free_port()), Event()
    )
    with pytest.raises(SetupError, match="before it was ready"):
        supervisor.run_server(pytest.fail)
    assert "fill it again" in capfd.readouterr().err


def test_command_refuses_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as occupied_socket:
        result = run_triton("--port", occupied_socket.getsockname()[1])
    assert (result.returncode, "cannot listen" in result.stderr) == (1, True)


def test_command_refuses_public_host_without_insecure():
    result = run_triton("--host", "0.0.0.0", "--port", 0)
    assert (result.returncode, "--insecure" in result.stderr) == (1, True)
