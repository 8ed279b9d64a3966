"""Run one Triton server process, and clean up after it however it or its parent exits."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

from peshkar.processes.children import run_watchdog
from peshkar.triton.installation import Installation, check_path
from peshkar.triton.repository import RepositoryPlan, write_repository
from peshkar.triton.settings import ListenerConfig
from peshkar.wire.transport import PING_INTERVAL_MS

DRAIN_SECONDS = 5


@contextmanager
def run_server(
    installation: Installation, plan: RepositoryPlan, listener: ListenerConfig
) -> Iterator[int]:
    """Start a server on a temporary repository and yield its process ID, before it is ready."""
    directory = Path(mkdtemp(prefix="peshkar-triton-"))
    with run_watchdog(directory) as start_watched_child:
        check_path(directory)
        write_repository(directory, plan)
        yield start_watched_child(
            build_server_command(installation, directory, listener),
            env=installation.build_environment(),
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
        )


def build_server_command(
    installation: Installation, repository: Path, listener: ListenerConfig
) -> list[str]:
    metrics = [f"--metrics-address={listener.host}", f"--metrics-port={listener.metrics_port}"]
    return [
        str(installation.executable),
        f"--model-repository={repository}",
        f"--backend-directory={installation.backend_directory}",
        # The watchdog removes shared memory objects by this prefix.
        f"--backend-config=python,shm-region-prefix-name={repository.name}-",
        "--disable-auto-complete-config",
        # Any other mode lets a caller load arbitrary code into the server.
        "--model-control-mode=none",
        f"--grpc-address={listener.bind_host}",
        f"--grpc-port={listener.port}",
        f"--grpc-http2-min-recv-ping-interval-without-data={PING_INTERVAL_MS // 2}",
        "--allow-http=false",
        *(metrics if listener.metrics_port else ["--allow-metrics=false"]),
        f"--exit-timeout-secs={DRAIN_SECONDS}",
        "--log-info=false",
    ]
