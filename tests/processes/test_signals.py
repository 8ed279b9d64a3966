import signal
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from peshkar.processes.signals import STOP_SIGNALS, handle_stop_signals


@pytest.mark.parametrize("signal_number", STOP_SIGNALS)
def test_stop_signal_calls_callback_and_previous_handler_is_restored(signal_number):
    stop_event, previous_handler = Event(), signal.getsignal(signal_number)
    with handle_stop_signals(stop_event.set) as received_signals:
        signal.raise_signal(signal_number)
        signal.raise_signal(signal_number)
    assert stop_event.is_set()
    assert received_signals == [signal_number] * 2
    assert signal.getsignal(signal_number) == previous_handler


def test_first_signal_installs_default_handler_with_terminate_on_repeat():
    with handle_stop_signals(Event().set, terminate_on_repeat=True):
        signal.raise_signal(signal.SIGINT)
        assert signal.getsignal(signal.SIGINT) == signal.SIG_DFL


def test_no_handler_is_installed_outside_main_thread():
    def get_active_handler():
        with handle_stop_signals(Event().set):
            return signal.getsignal(signal.SIGTERM)

    with ThreadPoolExecutor(1) as executor:
        assert executor.submit(get_active_handler).result() == signal.getsignal(signal.SIGTERM)
