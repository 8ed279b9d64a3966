"""Process a batch of jobs. A job that fails does not fail the other jobs in its batch."""

import time
from collections.abc import Callable, Sequence

from msgspec import msgpack

from peshkar.annotations.predictions import Passage, Predictions
from peshkar.annotations.request import Request
from peshkar.chunks.chunker import Chunk
from peshkar.chunks.merger import merge_chunks
from peshkar.errors import UnavailableError
from peshkar.processes.logs import log_crash
from peshkar.queue.broker import Delivery
from peshkar.queue.messages import Job, JobResult
from peshkar.record import build_requested_record
from peshkar.wire.record import encode_record

# A redelivered job is processed alone, so after this many worker crashes it is the likely cause.
MAX_ATTEMPTS = 4

type AnnotateFunction = Callable[[Sequence[Passage]], list[Predictions]]


def process_batch(deliveries: Sequence[Delivery], annotate: AnnotateFunction) -> list[JobResult]:
    """Return one result per delivery. An UnavailableError from `annotate` propagates.

    After any other exception, each job is processed again separately.
    """
    job_id, attempt_count = deliveries[0].job_id, deliveries[0].attempt_count
    if len(deliveries) == 1 and attempt_count > MAX_ATTEMPTS:
        message = f"{MAX_ATTEMPTS} workers died while processing job {job_id} of this document"
        return [JobResult(job_id, error=message, attempt_count=attempt_count)]
    try:
        return _process_jobs(deliveries, annotate)
    except UnavailableError:
        raise
    except Exception as error:
        if len(deliveries) > 1:
            return [*process_batch([delivery], annotate) for delivery in deliveries]
        log_crash("job failed", error, job=job_id)
        message = f"a worker failed on job {job_id} of this document: see the worker's log"
        return [JobResult(job_id, error=message, attempt_count=attempt_count)]


def _process_jobs(deliveries: Sequence[Delivery], annotate: AnnotateFunction) -> list[JobResult]:
    jobs = [msgpack.decode(delivery.payload, type=Job) for delivery in deliveries]
    passages, started_at = [job.chunk.passage for job in jobs if job.chunk], time.perf_counter()
    batch_predictions = iter(annotate(passages) if passages else ())
    model_seconds, results = (time.perf_counter() - started_at) / len(jobs), []
    for delivery, job in zip(deliveries, jobs, strict=True):
        predictions, started_at = next(batch_predictions) if job.chunk else [], time.perf_counter()
        results.append(
            JobResult(
                delivery.job_id,
                msgpack.encode(predictions),
                _build_encoded_record(job, predictions) if job.include_record else b"",
                attempt_count=delivery.attempt_count,
                batch_size=len(jobs),
                model_seconds=model_seconds,
                record_seconds=time.perf_counter() - started_at if job.include_record else 0.0,
            )
        )
    return results


def _build_encoded_record(job: Job, predictions: Predictions) -> bytes:
    chunks = [(job.chunk, predictions)] if job.chunk else map(_decode_chunk, job.previous_chunks)
    request = Request(statutes=job.statutes, brief=job.brief)
    record = build_requested_record(*merge_chunks(chunks), request)
    assert record is not None
    return encode_record(record).SerializeToString()


def _decode_chunk(encoded_pair: tuple[bytes, bytes]) -> tuple[Chunk, Predictions]:
    chunk = msgpack.decode(encoded_pair[0], type=Job).chunk
    assert chunk is not None
    return chunk, msgpack.decode(encoded_pair[1], type=Predictions)
