"""Run `peshkar triton` as a process, and inspect its server."""

import shutil
from copy import replace

import psutil
from tritonclient.grpc import InferenceServerClient

from peshkar.errors import UnavailableError
from peshkar.models.bundle import open_bundle, write_manifest
from tests.support.services import PESHKAR, ManagedProcess, find_free_port, is_alive, start_process


class TritonProcess(ManagedProcess):
    def find_server(self):
        return next(child for child in self.get_children() if child.name() == "tritonserver")

    def find_model_process(self, model):
        return next(
            p for p in self.find_server().children() if f"/{model}" in " ".join(p.cmdline())
        )

    def count_batches(self):
        """Count the batches of each size, from Triton's own statistics."""
        with InferenceServerClient(self.address) as client:
            models = client.get_inference_statistics().model_stats
        sizes = [(s.batch_size, s.compute_infer.count) for m in models for s in m.batch_stats]
        return {size: sum(n for batch_size, n in sizes if batch_size == size) for size, _ in sizes}


def start_triton(*args, port=None, instances=1, env=None):
    command = [PESHKAR, "triton", "--port", port or find_free_port(), "--device", "cpu", *args]
    command += ["--instances", instances]
    return start_process(command, r"Triton is serving on (\S+): ", env, process_class=TritonProcess)


def write_modified_bundle(directory):
    """Write a bundle that is named "fast" and has another version."""
    fast = open_bundle("fast")
    shutil.copytree(fast.directory, directory)
    join = replace(fast.manifest.ensemble, entity_threshold=0.99)
    return write_manifest(directory, replace(fast.manifest, ensemble=join))


def try_annotate(engine, *passages):
    """Return the predictions, or the UnavailableError."""
    try:
        return engine.annotate(passages)
    except UnavailableError as error:
        return error


def make_busy_condition(process):
    """Return a condition that is true once `process` has used 50 ms more of CPU time."""
    before = sum(process.cpu_times()[:2])
    return lambda: sum(process.cpu_times()[:2]) > before + 0.05


def get_live_processes(processes):
    return [process for process in processes if is_alive(process)]


def get_listen_addresses(process):
    return {c.laddr for c in process.net_connections() if c.status == psutil.CONN_LISTEN}
