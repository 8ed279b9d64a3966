"""Process one document: split its text into chunks, submit them as jobs, and merge the results."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable

from msgspec import msgpack

from peshkar.annotations import Sentence
from peshkar.annotations.predictions import Predictions
from peshkar.annotations.request import Request
from peshkar.chunks.chunker import Chunk, Chunker
from peshkar.chunks.merger import ChunkMerger
from peshkar.errors import ModelVersionError, PeshkarError
from peshkar.queue.messages import Job, JobResult, Priority
from peshkar.server import metrics
from peshkar.server.dispatch import Dispatcher, PendingJob
from peshkar.server.settings import GatewayLimits
from peshkar.server.worker_registry import WorkerRegistry

# Documents up to this length, about two pages, have Priority.SHORT.
MAX_SHORT_CHARACTERS = 6_000
# One call can have two chunks in flight per worker slot, within these bounds.
MIN_IN_FLIGHT_CHUNKS, MAX_IN_FLIGHT_CHUNKS = 2, 32
_PREDICTIONS_DECODER = msgpack.Decoder(Predictions)

type SentenceWriter = Callable[[list[Sentence]], Awaitable[None]]


class AnnotationCall:
    """Until it has written a sentence, an unpinned call moves to a model's replacement version."""

    def __init__(
        self,
        request: Request,
        registry: WorkerRegistry,
        dispatcher: Dispatcher,
        limits: GatewayLimits,
    ) -> None:
        self.model = registry.select_model(request.model, request.model_version)
        self._request, self._dispatcher, self._limits = request, dispatcher, limits
        self._registry, self._can_change_version = registry, not request.model_version
        self._chunker = Chunker(request, limits.max_document_characters)
        self._in_flight_semaphore = asyncio.Semaphore(
            min(max(2 * registry.slot_count, MIN_IN_FLIGHT_CHUNKS), MAX_IN_FLIGHT_CHUNKS)
        )
        self._submitted_chunks: asyncio.Queue[tuple[Chunk, PendingJob]] = asyncio.Queue()
        self._pending_jobs: set[PendingJob] = set()

    @property
    def character_count(self) -> int:
        return self._chunker.character_count

    async def annotate_text(
        self, fragments: AsyncIterator[str], write_sentences: SentenceWriter
    ) -> bytes:
        """Pass the sentences to `write_sentences` in order, and return the encoded record, if any.

        While `write_sentences` blocks, reading stops at the limit of chunks in flight. On any
        exit, the remaining jobs are cancelled, which deletes their text from the broker.
        """
        self._registry.call_versions[self] = self.model.version
        try:
            async with asyncio.TaskGroup() as task_group:
                task_group.create_task(self._receive_text(fragments))
                record = await self._emit_sentences(write_sentences)
        except* Exception as errors:
            raise errors.exceptions[0] from None
        finally:
            del self._registry.call_versions[self]
            await self._dispatcher.cancel_jobs(self._pending_jobs)
        return record

    async def _receive_text(self, fragments: AsyncIterator[str]) -> None:
        async for fragment in fragments:
            for chunk in self._chunker.feed_text(fragment):
                await self._submit_chunk(chunk)
        await self._submit_chunk(self._chunker.flush_last_chunk())

    async def _submit_chunk(self, chunk: Chunk) -> None:
        await self._in_flight_semaphore.acquire()
        include_record = chunk.is_entire_document and self._request.record
        pending_job = await self._submit_job(
            self._make_record_job(chunk, []) if include_record else Job(chunk),
            is_short=chunk.is_entire_document and chunk.core_end <= MAX_SHORT_CHARACTERS,
            max_depth=self._limits.max_queue_depth if chunk.offset == 0 else None,
        )
        self._submitted_chunks.put_nowait((chunk, pending_job))

    async def _emit_sentences(self, write_sentences: SentenceWriter) -> bytes:
        merger, previous_chunks, include_record = ChunkMerger(), [], self._request.record
        while True:
            chunk, pending_job = await self._submitted_chunks.get()
            result, started_at = await self._wait_for_result(pending_job), time.perf_counter()
            sentences = merger.add_chunk(chunk, _PREDICTIONS_DECODER.decode(result.predictions))
            metrics.MERGE_SECONDS.observe(time.perf_counter() - started_at)
            if sentences:
                self._can_change_version = False
                await write_sentences(sentences)
            self._in_flight_semaphore.release()
            if include_record:
                previous_chunks.append((pending_job.payload, result.predictions))
            if chunk.last:
                break
        if include_record and not chunk.is_entire_document:
            record_job = self._make_record_job(None, previous_chunks)
            result = await self._wait_for_result(await self._submit_job(record_job))
        return result.record

    def _make_record_job(
        self, chunk: Chunk | None, previous_chunks: list[tuple[bytes, bytes]]
    ) -> Job:
        """Only this job carries the record options, because a statute table can be large."""
        return Job(
            chunk,
            include_record=True,
            previous_chunks=previous_chunks,
            statutes=self._request.statutes,
            brief=self._request.brief,
        )

    async def _submit_job(
        self, job: Job, *, is_short: bool = False, max_depth: int | None = None
    ) -> PendingJob:
        priority = (
            Priority.BULK if self._request.bulk else Priority.SHORT if is_short else Priority.NORMAL
        )
        return await self._dispatch_job(
            PendingJob(self.model, priority, msgpack.encode(job)), max_depth
        )

    async def _dispatch_job(self, pending_job: PendingJob, max_depth: int | None) -> PendingJob:
        self._pending_jobs.add(pending_job)
        await self._dispatcher.submit_job(pending_job, max_depth)
        return pending_job

    async def _wait_for_result(self, pending_job: PendingJob) -> JobResult:
        while True:
            if pending_job.model != self.model:
                pending_job = await self._resubmit_job(pending_job)
            try:
                result = await pending_job.get_result()
                break
            except ModelVersionError:
                if not self._can_change_version:
                    raise
                self.model = self._registry.select_model(self.model.name, "")
                self._registry.call_versions[self] = self.model.version
                pending_job = await self._resubmit_job(pending_job)
        self._pending_jobs.discard(pending_job)
        if result.error:
            raise PeshkarError(result.error)
        return result

    async def _resubmit_job(self, old_job: PendingJob) -> PendingJob:
        """Submit a job again for the call's current model, discarding any result that it has."""
        await self._dispatcher.cancel_jobs([old_job])
        self._pending_jobs.discard(old_job)
        new_job = PendingJob(self.model, old_job.priority, old_job.payload)
        return await self._dispatch_job(new_job, None)
