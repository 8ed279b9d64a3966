import asyncio
import os
import signal
import subprocess
import sys

import pytest

from peshkar.errors import SetupError
from peshkar.processes import children
from tests.support.services import wait_until

WATCHDOG_OWNER = """
import sys
from peshkar.processes.children import run_watchdog

with run_watchdog(sys.argv[1]) as start_watched_child:
    print(start_watched_child(["sleep", "60"]), flush=True)
    sys.stdin.read()
"""


def test_supervisor_backoff_doubles_is_capped_and_resets_after_long_run(monkeypatch, caplog):
    run_seconds = [0, 0, 0, 0, 0.3, 0]

    async def run_child(*_):
        if not run_seconds:
            return os.EX_CONFIG
        await asyncio.sleep(run_seconds.pop(0))
        return 1

    monkeypatch.setattr(children, "_run_child", run_child)
    monkeypatch.setattr(children, "MIN_BACKOFF_SECONDS", 0.01)
    monkeypatch.setattr(children, "MAX_BACKOFF_SECONDS", 0.05)
    monkeypatch.setattr(children, "BACKOFF_RESET_SECONDS", 0.2)
    with pytest.raises(SetupError, match=r"the worker cannot start \(exit status 78\)"):
        asyncio.run(children.supervise_process("worker", []))
    assert [record.fields for record in caplog.records] == [
        {"status": 1, "restart_in": delay} for delay in (0.01, 0.02, 0.04, 0.05, 0.01, 0.02)
    ]


@pytest.mark.parametrize("is_killed", [False, True])
def test_watchdog_kills_child_and_removes_directory_when_owner_exits(tmp_path, is_killed):
    (directory := tmp_path / f"peshkar-test-{os.getpid()}").mkdir()
    command = [sys.executable, "-c", WATCHDOG_OWNER, directory]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        child_pid = int(owner.stdout.readline())
        assert children.is_process_running(child_pid)
        if is_killed:
            owner.kill()
    wait_until(lambda: not children.is_process_running(child_pid) and not directory.exists())


def test_process_group_kill_includes_descendants_and_stopped_child_is_not_counted():
    child = children.start_child(["sh", "-c", "sleep 60 & echo $!; wait"], stdout=subprocess.PIPE)
    with child:
        try:
            descendant_pid = int(child.stdout.readline())
            assert children.count_running_children(child.pid) == 1
            os.kill(descendant_pid, signal.SIGSTOP)
            wait_until(lambda: children.count_running_children(child.pid) == 0)
            os.kill(descendant_pid, signal.SIGCONT)
            wait_until(lambda: children.is_process_running(descendant_pid))
        finally:
            assert children.kill_process_group(child) == -signal.SIGKILL
    wait_until(lambda: not children.is_process_running(descendant_pid))
