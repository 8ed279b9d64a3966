"""Queue scheduling, and retries during a model outage."""

from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

from peshkar.errors import UnavailableError
from peshkar.queue.messages import JobQueue, Priority
from peshkar.workers.consumer import QueueScheduler, Worker
from tests.support.services import wait_until


def test_scheduler_alternates_short_queues_with_others_and_starves_none():
    scheduler = QueueScheduler(
        [JobQueue(version, priority) for priority in Priority for version in "ab"]
    )
    served_queues = []
    for _ in range(8):
        served_queues.append(scheduler.rank_queues()[0])
        scheduler.mark_served(served_queues[-1])
    assert [queue.priority is Priority.SHORT for queue in served_queues] == [True, False] * 4
    assert set(served_queues) == set(scheduler.queues)


def test_worker_retries_warm_up_without_registering_and_stops_during_outage():
    consumer, engine = Mock(), Mock(bundle=Mock(version="v1", tasks=()))
    engine.annotate.side_effect = UnavailableError("Triton is down")
    worker = Worker("worker", consumer, [engine], slot_count=1)
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(worker.run_until_stopped)
        try:
            wait_until(lambda: engine.annotate.call_count >= 3)
        finally:
            worker.request_stop()
        future.result(timeout=10)
    consumer.send_heartbeat.assert_not_called()
    consumer.claim_jobs.assert_not_called()
