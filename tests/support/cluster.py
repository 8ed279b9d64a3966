"""Start and inspect a gateway with a worker pool."""

import os
import signal
import subprocess
from contextlib import contextmanager
from urllib.request import urlopen

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

from peshkar.client import Client
from peshkar.v1 import annotator_pb2 as pb
from tests.support.services import (
    find_free_port,
    start_gateway,
    start_redis,
    start_worker,
    wait_until,
)
from tests.support.tiny_model import get_tiny_arguments

FAST_MODEL_ARGUMENTS = ("--model", "fast", "--device", "cpu")


def build_stream_requests(fragments, **config):
    yield pb.AnnotateStreamRequest(config=pb.Config(**config))
    yield from (pb.AnnotateStreamRequest(text=fragment) for fragment in fragments)


def is_serving(address, service=""):
    with grpc.insecure_channel(address) as channel:
        try:
            response = health_pb2_grpc.HealthStub(channel).Check(
                health_pb2.HealthCheckRequest(service=service)
            )
        except grpc.RpcError:
            return False
    return response.status == response.SERVING


def get_metric(gateway, name, **labels):
    with urlopen(f"http://127.0.0.1:{gateway.metrics_port}/metrics") as response:
        families = text_string_to_metric_families(response.read().decode())
        samples = [sample for family in families for sample in family.samples]
    return sum(
        sample.value
        for sample in samples
        if sample.name == name and labels.items() <= sample.labels.items()
    )


@contextmanager
def start_leak_checked_redis():
    """Start a Redis server, and assert on exit that no key with a judgment's text remains."""
    with start_redis() as redis_server:
        yield redis_server
        wait_until(lambda: not redis_server.list_payload_keys(), 5)


@contextmanager
def run_cluster(redis_server, *gateway_arguments, workers=1, env=None):
    """Yield a gateway with metrics, a pool of the tiny model and a client, once all are ready."""
    metrics_port = find_free_port()
    with (
        start_gateway(
            "--redis-url", redis_server.url, "--metrics-port", metrics_port, *gateway_arguments
        ) as gateway,
        start_worker(
            "--redis-url", redis_server.url, "--workers", workers, *get_tiny_arguments(), env=env
        ) as pool,
        Client(gateway.address) as client,
    ):
        gateway.metrics_port = metrics_port
        wait_until(lambda: sum(model.workers for model in client.get_info().models) == workers)
        yield gateway, pool, client


@contextmanager
def suspend_processes(*processes):
    for process in processes:
        process.suspend()
    try:
        yield
    finally:
        for process in processes:
            if process.is_running():
                os.kill(process.pid, signal.SIGCONT)


def create_certificate_pair(directory):
    """Return a self-signed certificate and its key, for the CA, the server and the client."""
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    output_arguments = "-addext subjectAltName=IP:127.0.0.1 -out cert.pem -keyout key.pem"
    subprocess.run(
        f"{command} {output_arguments}".split(), cwd=directory, check=True, capture_output=True
    )
    return directory / "cert.pem", directory / "key.pem"


def install_startup_code(directory, code):
    """Return environment variables that make every Python process run `code` at startup."""
    (directory / "sitecustomize.py").write_text(code)
    return {"PYTHONPATH": str(directory)}
