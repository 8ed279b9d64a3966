"""Workers with many slots."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from peshkar.client import Client
from tests.support.compare import assert_identical
from tests.support.services import start_service, wait_until
from tests.support.tiny_model import get_tiny_arguments


@pytest.mark.parametrize(("worker_count", "slot_count"), [(1, 48), (2, 256)])
def test_worker_with_many_slots_stays_registered_with_one_blocking_read(
    redis_server, tiny_annotator, worker_count, slot_count
):
    def get_expiry_times():
        entries = admin.zrange(admin.keys("*:registry")[0], 0, -1, withscores=True)
        return [expiry_ms for entry, expiry_ms in entries if b"WorkerEntry" in entry]

    def has_renewed_registrations():
        commands = [client["cmd"] for client in admin.client_list() if "b" in client["flags"]]
        assert commands.count("xreadgroup") <= worker_count
        return min(get_expiry_times()) > last_expiry_ms

    admin = redis_server.create_client()
    pool_arguments = "--workers", worker_count, "--slots", slot_count, *get_tiny_arguments()
    texts = [f"Appeal {number} is allowed." for number in range(100)]
    with (
        start_service("--redis-url", redis_server.url, *pool_arguments) as service,
        Client(service.address, patience=0) as client,
        ThreadPoolExecutor(len(texts)) as executor,
    ):
        wait_until(lambda: len(get_expiry_times()) == worker_count)
        last_expiry_ms = max(get_expiry_times())
        wait_until(has_renewed_registrations)
        for text, document in zip(texts, executor.map(client.annotate, texts), strict=True):
            assert_identical(document, tiny_annotator.annotate(text))
        assert client.get_info().models[0].workers == worker_count
