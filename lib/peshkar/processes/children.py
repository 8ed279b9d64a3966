"""Start, monitor, restart and stop child processes.

Every child runs in its own session, so Ctrl-C in the terminal reaches only the parent, which then
stops its children in order.
"""

import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any
lazy import asyncio

lazy import psutil
lazy import tenacity

from peshkar.errors import PeshkarError, SetupError
from peshkar.processes.logs import log_event

MIN_BACKOFF_SECONDS, MAX_BACKOFF_SECONDS = 0.2, 15.0
# A child that ran for this long did not fail at startup, so its restart delay is reset.
BACKOFF_RESET_SECONDS = 10.0
STOP_TIMEOUT_SECONDS = 20.0
# For pools with one process per core. By default, numpy and torch each start one thread per core,
# and those threads busy-wait.
SINGLE_THREAD_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}
# Arguments: the parent's process ID, then the command. The ID comparison detects a parent that
# exited before the call to prctl.
PARENT_DEATH_SCRIPT = """
import ctypes, os, signal, sys
PR_SET_PDEATHSIG = 1
if sys.platform == "linux":
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
if os.getppid() == int(sys.argv[1]):
    os.execvp(sys.argv[2], sys.argv[2:])
"""
# Reads a process group ID, then blocks until end of file, which also occurs when the parent
# receives SIGKILL. It then kills the group, and removes the directory $1 and the shared memory
# objects whose names start with that directory's name.
WATCHDOG_SCRIPT = """
trap '' HUP INT TERM
read -r group
[ -z "$group" ] || { read -r _; kill -s KILL -- "-$group" 2>/dev/null; }
rm -rf "$1" "/dev/shm/${1##*/}"*
"""


def add_parent_death_signal(command: Sequence[str]) -> list[str]:
    """Wrap `command` so that, on Linux, it receives SIGKILL when this process exits.

    Start the result from the main thread: Linux tracks the parent thread, not the process.
    """
    return [sys.executable, "-I", "-S", "-c", PARENT_DEATH_SCRIPT, str(os.getpid()), *command]


def start_child(command: Sequence[str], **popen_options: Any) -> subprocess.Popen[bytes]:
    """Start `command` as the leader of a new session and process group."""
    return subprocess.Popen(command, start_new_session=True, **popen_options)


def kill_process_group(child: subprocess.Popen[bytes]) -> int:
    """Kill a child of `start_child` and its descendants, reap it, and return its exit status."""
    if child.returncode is None:  # After it is reaped, its ID can belong to another process.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
    return child.wait()


@contextmanager
def run_watchdog(temporary_directory: Path) -> Iterator[Callable[..., int]]:
    """Yield a function that starts one child, like `start_child`, and returns its process ID.

    When the block exits, or this process is killed, the watchdog kills the child's process group
    and removes `temporary_directory` and the shared memory objects that are named after it.
    """
    child = None

    def start_watched_child(command: Sequence[str], **popen_options: Any) -> int:
        nonlocal child
        child = start_child(command, **popen_options)
        assert watchdog.stdin is not None
        watchdog.stdin.write(b"%d\n" % child.pid)
        return child.pid

    watchdog_command = ["sh", "-c", WATCHDOG_SCRIPT, "watchdog", str(temporary_directory)]
    try:
        with start_child(watchdog_command, stdin=subprocess.PIPE, bufsize=0) as watchdog:
            yield start_watched_child
    finally:
        # Reap the child last, so that its ID cannot be reused before the watchdog signals it.
        if child:
            kill_process_group(child)


def is_process_running(pid: int) -> bool:
    """Return whether process `pid` exists and is neither a zombie nor stopped by a signal."""
    with suppress(psutil.Error):
        inactive_statuses = psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD, psutil.STATUS_STOPPED
        return psutil.Process(pid).status() not in inactive_statuses
    return False


def count_running_children(pid: int) -> int:
    """Count the direct children of process `pid` for which `is_process_running` is true."""
    with suppress(psutil.Error):
        return sum(is_process_running(child.pid) for child in psutil.Process(pid).children())
    return 0


def terminate_process(pid: int, timeout_seconds: float) -> None:
    """Send SIGTERM to `pid`, and wait up to `timeout_seconds` for it to exit. Do not reap it."""
    os.kill(pid, signal.SIGTERM)
    deadline = time.monotonic() + timeout_seconds
    while is_process_running(pid) and time.monotonic() < deadline:
        time.sleep(0.05)


async def supervise_process(
    name: str,
    command: Sequence[str],
    stdin_bytes: bytes = b"",
    drain_seconds: float = 0.0,
    pass_fds: Sequence[int] = (),
) -> None:
    """Run `command` until cancelled, and restart it with exponential backoff whenever it exits.

    Raise SetupError if it exits with EX_CONFIG, because a restart would fail in the same way.
    On cancellation, it has `drain_seconds` plus STOP_TIMEOUT_SECONDS to exit. It inherits the file
    descriptors `pass_fds`.
    """

    def log_restart(state: tenacity.RetryCallState) -> None:
        log_event(f"{name} ended", logging.WARNING, status=status, restart_in=state.upcoming_sleep)

    backoff = tenacity.wait_exponential(MIN_BACKOFF_SECONDS, MAX_BACKOFF_SECONDS)
    async for attempt in tenacity.AsyncRetrying(
        retry=tenacity.retry_always, wait=backoff, before_sleep=log_restart
    ):
        started_at = time.monotonic()
        status = await _run_child(command, stdin_bytes, drain_seconds, pass_fds)
        if status == os.EX_CONFIG:
            raise SetupError(
                f"the {name} cannot start (exit status {status}): see its last log line"
            )
        attempt.retry_state.set_result(status)
        if time.monotonic() - started_at > BACKOFF_RESET_SECONDS:
            attempt.retry_state.attempt_number = 1


async def _run_child(
    command: Sequence[str], stdin_bytes: bytes, drain_seconds: float, pass_fds: Sequence[int]
) -> int | None:
    """Run `command` to completion and return its exit status. Stop it on cancellation."""
    child = await asyncio.create_subprocess_exec(
        *add_parent_death_signal(command),
        stdin=subprocess.PIPE,
        pass_fds=pass_fds,
        start_new_session=True,
        env=os.environ | SINGLE_THREAD_ENVIRONMENT,
    )
    try:
        await child.communicate(stdin_bytes)
    finally:
        if child.returncode is None:
            await _stop_child(child, drain_seconds + STOP_TIMEOUT_SECONDS)
    return child.returncode


async def _stop_child(child: asyncio.subprocess.Process, timeout_seconds: float) -> None:
    """Send SIGTERM, and SIGKILL after `timeout_seconds` or on cancellation."""
    try:
        with suppress(ProcessLookupError, TimeoutError):
            # child.terminate() polls the process, which can reap it before the event loop does.
            os.kill(child.pid, signal.SIGTERM)
            os.kill(child.pid, signal.SIGCONT)
            await asyncio.wait_for(child.wait(), timeout_seconds)
    finally:
        if child.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(child.pid, signal.SIGKILL)
            await child.wait()


@asynccontextmanager
async def run_background_tasks(*coroutines: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    """Run `coroutines` concurrently with the block, and cancel them when it exits.

    If one of them raises, the block is cancelled and the error propagates.
    """
    try:
        async with asyncio.TaskGroup() as task_group:
            tasks = [task_group.create_task(coroutine) for coroutine in coroutines]
            yield
            for task in tasks:
                task.cancel()
    except* PeshkarError as errors:
        raise errors.exceptions[0] from None
