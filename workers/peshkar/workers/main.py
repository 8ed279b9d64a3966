"""The entry point of a worker process.

It reads its WorkerProcessConfig from standard input, because the config contains secrets.
"""

import logging
import os
import secrets
import socket
import sys

import msgspec

from peshkar.errors import PeshkarError
from peshkar.processes.logs import configure_logging, log_crash, log_event
from peshkar.processes.signals import handle_stop_signals
from peshkar.queue.redis import RedisJobConsumer
from peshkar.workers.consumer import Worker, WorkerHungError
from peshkar.workers.engines import load_engines
from peshkar.workers.pool import WorkerProcessConfig, get_compute_thread_count, get_slot_count


def run_worker(config: WorkerProcessConfig) -> None:
    settings, name = config.settings, f"{socket.gethostname()}-{secrets.token_hex(4)}"
    consumer = RedisJobConsumer(config.redis, config.queue_key, name)
    worker = Worker(
        name,
        consumer,
        load_engines(settings),
        get_slot_count(settings),
        config.drain_seconds,
        get_compute_thread_count(settings),
    )
    with handle_stop_signals(worker.request_stop):
        worker.run_until_stopped()


def main() -> int:
    config = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=WorkerProcessConfig)
    configure_logging(config.log_level)
    try:
        run_worker(config)
    except PeshkarError as error:
        log_event(str(error), logging.ERROR)
        return os.EX_SOFTWARE if isinstance(error, WorkerHungError) else os.EX_CONFIG
    except Exception as error:
        log_crash("worker crashed", error)
        return os.EX_SOFTWARE
    return os.EX_OK


if __name__ == "__main__":
    # sys.exit would wait for a hung thread.
    os._exit(main())
