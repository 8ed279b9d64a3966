"""Run a private Redis server on a Unix socket that only the current user can access."""

import asyncio
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from peshkar.errors import SetupError
from peshkar.processes.children import run_background_tasks, supervise_process
from peshkar.processes.sockets import create_socket_directory
from peshkar.queue.address import RedisAddress, Topology

STARTUP_TIMEOUT_SECONDS = 20


def find_redis_executable() -> str | None:
    return shutil.which("redis-server") or shutil.which("valkey-server")


@asynccontextmanager
async def run_local_redis(executable: str) -> AsyncIterator[RedisAddress]:
    """Run `executable` without persistence during the block, and restart it if it exits."""
    with create_socket_directory() as directory:
        socket_path, log_path = Path(directory, "redis.sock"), Path(directory, "redis.log")
        listen_arguments = "--port", "0", "--unixsocket", str(socket_path)
        log_arguments = "--logfile", str(log_path), "--loglevel", "warning"
        command = executable, *listen_arguments, "--dir", directory, "--save", "", *log_arguments
        log_path.touch()
        async with run_background_tasks(supervise_process("private Redis", command)):
            for _ in range(STARTUP_TIMEOUT_SECONDS * 100):
                if socket_path.exists():
                    break
                await asyncio.sleep(0.01)
            else:
                raise SetupError(
                    f"{executable} did not create {socket_path} within "
                    f"{STARTUP_TIMEOUT_SECONDS} seconds: pass --redis-url to use another server. "
                    f"Its log ends with: {log_path.read_text(errors='replace')[-300:].strip()}"
                )
            yield RedisAddress(Topology.SERVER, (), {"path": str(socket_path)})
