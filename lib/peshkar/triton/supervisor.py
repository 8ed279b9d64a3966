"""Start a local Triton server, verify it with an inference, and restart it when it fails."""

import logging
import socket
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from threading import Event

from peshkar.errors import SetupError, UnavailableError
from peshkar.models.bundle import Bundle
from peshkar.processes.children import (
    count_running_children,
    is_process_running,
    terminate_process,
)
from peshkar.processes.logs import log_event
from peshkar.triton.backend.tensors import PROBE_PASSAGE
from peshkar.triton.engine import TritonEngine
from peshkar.triton.installation import Installation
from peshkar.triton.repository import RepositoryPlan
from peshkar.triton.server import DRAIN_SECONDS, run_server
from peshkar.triton.settings import ListenerConfig
from peshkar.wire.transport import check_loopback_or_insecure

POLL_SECONDS = 0.5


def check_inference(address: str, bundles: Sequence[Bundle], timeout: float = 30) -> None:
    """Raise unless each bundle returns a result. Triton also reports broken models as ready."""
    for bundle in bundles:
        with closing(TritonEngine(address, bundle, timeout=timeout)) as engine:
            if not engine.annotate([PROBE_PASSAGE])[0]:
                raise SetupError(f"{bundle.name} at {address} found no sentence in the probe text")


def resolve_listen_port(listener: ListenerConfig) -> ListenerConfig:
    """Replace port 0 with a free port. Raise SetupError if the address is unsafe or in use."""
    check_loopback_or_insecure(
        listener.host,
        insecure=listener.insecure,
        remedy="Triton has no authentication or TLS, so use a private network and give --insecure",
    )
    family = socket.AF_INET6 if ":" in listener.host else socket.AF_INET
    try:
        with socket.create_server((listener.host, listener.port), family=family) as test_socket:
            return replace(listener, port=test_socket.getsockname()[1])
    except OSError as error:
        raise SetupError(
            f"cannot listen on --host {listener.host} --port {listener.port}: {error.strerror}"
        ) from error


@dataclass(frozen=True)
class TritonSupervisor:
    """Recovers by restarting the server, so that Triton's model-loading API can stay disabled."""

    installation: Installation
    plan: RepositoryPlan
    listener: ListenerConfig
    stop_event: Event

    def run_server(self, on_ready: Callable[[], None]) -> None:
        """Serve until `stop_event` is set. Raise SetupError if a server exits during startup."""
        while not self.stop_event.is_set():
            with run_server(self.installation, self.plan, self.listener) as pid:
                if not self._wait_until_ready(pid):
                    return
                on_ready()
                if fault := self._wait_for_fault(pid):
                    log_event("restarting Triton", logging.WARNING, cause=fault)
                else:
                    terminate_process(pid, DRAIN_SECONDS)

    def _wait_until_ready(self, pid: int) -> bool:
        while not self.stop_event.wait(POLL_SECONDS):
            if not is_process_running(pid):
                raise SetupError(
                    f"{self.installation.executable} exited before it was ready: see its log above"
                )
            with suppress(UnavailableError):
                check_inference(self.listener.address, self.plan.bundles)
                return True
        return False

    def _wait_for_fault(self, pid: int) -> str | None:
        """Return a description of the first fault, or None once `stop_event` is set."""
        while not self.stop_event.wait(POLL_SECONDS):
            if not is_process_running(pid):
                return "the server has died or stopped"
            # Triton's own health check ignores a dead model process.
            if count_running_children(pid) < self.plan.process_count:
                return "a model process has died or stopped"
        return None
