"""Turn termination signals into a graceful shutdown.

Training imports this module, so it must remain valid Python 3.12.
"""

import asyncio
import signal
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def handle_stop_signals(
    on_signal: Callable[[], object], *, terminate_on_repeat: bool = False
) -> Iterator[list[int]]:
    """Call `on_signal` on SIGINT or SIGTERM, and yield the list of signal numbers received.

    With `terminate_on_repeat`, the second occurrence of a signal terminates the process. The
    previous handlers are restored on exit. Outside the main thread, no handler is installed.
    """
    received_signals: list[int] = []

    def handle_signal(signal_number: int, _frame: object) -> None:
        if terminate_on_repeat:
            signal.signal(signal_number, signal.SIG_DFL)
        received_signals.append(signal_number)
        on_signal()

    signal_numbers = STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
    previous_handlers = {number: signal.signal(number, handle_signal) for number in signal_numbers}
    try:
        yield received_signals
    finally:
        for signal_number, handler in previous_handlers.items():
            signal.signal(signal_number, handler)


def run_until_signalled(coroutine: Coroutine[Any, Any, None]) -> None:
    """Run `coroutine` in a new event loop, and cancel it on SIGINT, SIGTERM or SIGHUP.

    Each further signal cancels the shutdown step in progress. Under nohup, SIGHUP stays ignored.
    `coroutine` may replace the SIGHUP handler, to reload its configuration.
    """

    async def run_task() -> None:
        task = asyncio.create_task(coroutine)
        for signal_number in (*STOP_SIGNALS, signal.SIGHUP):
            if signal_number in STOP_SIGNALS or signal.getsignal(signal_number) != signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(signal_number, task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    asyncio.run(run_task())
