"""Prometheus metrics. Workers send theirs with each result, so only gateways are scraped."""

from prometheus_client import Counter, Gauge, Histogram

from peshkar.queue.messages import JobResult

DURATION_BUCKETS_SECONDS = (0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120)

DOCUMENTS = Counter("peshkar_documents", "Documents annotated successfully.", ["model"])
CHARACTERS = Counter("peshkar_characters", "Characters in annotated documents.", ["model"])
FAILURES = Counter("peshkar_failures", "Calls that failed or were cancelled.", ["cause"])
REDELIVERIES = Counter("peshkar_redeliveries", "Job redeliveries.", ["cause"])
OPEN_CALLS = Gauge("peshkar_open_calls", "Calls in progress on this gateway.")
WORKERS = Gauge("peshkar_workers", "Live workers that have finished their warm-up.")
QUEUE_DEPTH = Gauge("peshkar_queue_depth", "Unfinished jobs of all gateways.")
QUEUE_AGE_SECONDS = Gauge("peshkar_queue_age_seconds", "Age of the oldest unfinished job.")
BATCH_SIZE = Histogram(
    "peshkar_batch_size", "Size of the batch of each job.", buckets=(1, 2, 4, 8, 16, 32, 64)
)
_STAGE_SECONDS = Histogram(
    "peshkar_stage_seconds", "Duration of each stage.", ["stage"], buckets=DURATION_BUCKETS_SECONDS
)
QUEUE_SECONDS, MODEL_SECONDS, RECORD_SECONDS, MERGE_SECONDS, CALL_SECONDS = map(
    _STAGE_SECONDS.labels, ("queue", "model", "record", "stitch", "call")
)


def observe_result(result: JobResult, latency_seconds: float) -> None:
    """Record the metrics of a job whose `result` arrived `latency_seconds` after its submission."""
    BATCH_SIZE.observe(result.batch_size)
    processing_seconds = result.batch_size * result.model_seconds + result.record_seconds
    QUEUE_SECONDS.observe(max(latency_seconds - processing_seconds, 0))
    if result.model_seconds:
        MODEL_SECONDS.observe(result.model_seconds)
    if result.record_seconds:
        RECORD_SECONDS.observe(result.record_seconds)
    if result.attempt_count > 1:
        REDELIVERIES.labels("reclaimed").inc(result.attempt_count - 1)
