"""The work that needs the content of inputs. It runs in the driver's process or on Dask."""

import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from threading import Event
from typing import NamedTuple

from peshkar.annotations.protocol import AnnotatorProtocol
from peshkar.annotations.request import AnnotateOptions
from peshkar.batch.cursors import CursorPool, ItemCursor
from peshkar.batch.items import InputFile, InputItem, Shard, hash_content
from peshkar.batch.output_directory import format_staged_name
from peshkar.batch.parts import PartWriter
from peshkar.batch.scanning import ScannedInput, ScanPage, scan_page
from peshkar.batch.storage import S3Settings, Storage
from peshkar.batch.tables import InputOrigin, RowsByTable, build_document_rows, build_failure_rows
from peshkar.documents import ErrorCode, UnreadableError, annotate_preprocessed
from peshkar.documents.limits import MIB
from peshkar.documents.parser_pool import ParserProcessPool
from peshkar.errors import PeshkarError, SetupError, TooLargeError
from peshkar.files.atomic import sync_to_disk

# A chunk loads no further input while its documents in flight have more content than this.
MAX_IN_FLIGHT_BYTES = 64 * MIB
POLL_INTERVAL_SECONDS = 0.25


@dataclass(frozen=True, kw_only=True)
class BatchWorkerSettings:
    """See `BatchConfig`. Parts are written to `incoming_directory`, an absolute path."""

    incoming_directory: Path
    shard: Shard
    job_count: int
    parser_count: int
    read_timeout_seconds: float
    record_options: AnnotateOptions
    s3_settings: S3Settings


class AnnotationTask(NamedTuple):
    """`metadata` is added to the metadata of the document."""

    input: ScannedInput
    metadata: Mapping[str, str]


class InputResult(NamedTuple):
    """The result for the input `id`: a document, a failure with a `cause`, or a `load_error`.

    With a `load_error`, the content differs from that of the scan, and no row was written.
    """

    id: str
    character_count: int = 0
    metadata: str | None = None
    cause: str | None = None
    load_error: UnreadableError | None = None


@dataclass(slots=True)
class ChunkResult:
    """The uncommitted files of `part`. Outcomes are missing after an `error` or a stop."""

    part: str
    file_names: list[str] = field(default_factory=list)
    outcomes: list[InputResult] = field(default_factory=list)
    elapsed_seconds: float = 0
    error: PeshkarError | None = None


type InFlightTasks = dict[Future[RowsByTable], ScannedInput]


class BatchWorker:
    """Thread-safe, and keeps no state that a task depends on, so any task can be repeated."""

    def __init__(
        self, settings: BatchWorkerSettings, annotator: AnnotatorProtocol, stop_event: Event
    ) -> None:
        self.annotator, self._settings, self._stop_event = annotator, settings, stop_event
        self._cursors = CursorPool(Storage(settings.s3_settings, stop_event))
        self._parsers = ParserProcessPool(settings.parser_count, settings.read_timeout_seconds)
        self._executor = ThreadPoolExecutor(settings.job_count)

    def close(self) -> None:
        self._stop_event.set()
        self._executor.shutdown(wait=False, cancel_futures=True)
        self._parsers.close()
        self._cursors.close()

    def scan_files(self, files: Sequence[InputFile], start: int) -> list[ScanPage]:
        """Return one page for each of `files`, from the position `start`."""
        pages = []
        for file in files:
            with self._cursors.open_cursor(file, start) as cursor:
                pages.append(scan_page(cursor, start, self._settings.shard, self._stop_event))
        return pages

    def annotate_chunk(self, tasks: Sequence[AnnotationTask], model_version: str) -> ChunkResult:
        """Write the rows of `tasks` as one part, which the driver commits."""
        started_at, directory = time.monotonic(), self._settings.incoming_directory
        if not directory.is_dir():
            raise SetupError(
                f"a worker cannot find {directory}: the driver and every worker must have the "
                "output directory at the same path"
            )
        with PartWriter(lambda *names: directory / format_staged_name(*names)) as writer:
            result = ChunkResult(writer.part)
            try:
                for outcome, rows in self._process_tasks(tasks, model_version):
                    # `close` kills the parsers, which is not a failure of their inputs.
                    if not (outcome.cause and self._stop_event.is_set()):
                        writer.add_rows(rows)
                        result.outcomes.append(outcome)
            except PeshkarError as error:
                result.error = error
        for path in writer.paths:
            sync_to_disk(path)
        result.file_names = [path.name for path in writer.paths]
        result.elapsed_seconds = time.monotonic() - started_at
        return result

    def _process_tasks(
        self, tasks: Sequence[AnnotationTask], model_version: str
    ) -> Iterator[tuple[InputResult, RowsByTable]]:
        options = self._settings.record_options | AnnotateOptions(
            bulk=True, model_version=model_version
        )
        in_flight: InFlightTasks = {}
        for task, content in self._load_contents(tasks):
            if self._stop_event.is_set():
                break
            if isinstance(content, UnreadableError):
                yield InputResult(task.input.id, load_error=content), {}
                continue
            future = self._executor.submit(self._annotate_content, task, content, options)
            in_flight[future] = task.input
            while self._is_at_capacity(in_flight) and not self._stop_event.is_set():
                yield from _collect_outcomes(in_flight)
        while in_flight and not self._stop_event.is_set():
            yield from _collect_outcomes(in_flight)

    def _is_at_capacity(self, in_flight: InFlightTasks) -> bool:
        content_size = sum(input.size for input in in_flight.values())
        return len(in_flight) >= self._settings.job_count or content_size > MAX_IN_FLIGHT_BYTES

    def _load_contents(
        self, tasks: Sequence[AnnotationTask]
    ) -> Iterator[tuple[AnnotationTask, bytes | str | UnreadableError]]:
        ordered_tasks = sorted(tasks, key=lambda task: (task.input.file, task.input.position))
        for file, group in groupby(ordered_tasks, key=lambda task: task.input.file):
            file_tasks = list(group)
            with self._cursors.open_cursor(file, file_tasks[0].input.position) as cursor:
                for task in file_tasks:
                    yield task, _load_content(cursor, task.input)

    def _annotate_content(
        self, task: AnnotationTask, content: bytes | str, options: AnnotateOptions
    ) -> RowsByTable:
        """Return the rows of a result or a failure. Raise errors that the input did not cause."""
        input, file = task.input, task.input.file
        origin = InputOrigin(
            input.id, input.source, file.source, file.stat_fingerprint, input.sha256
        )
        try:
            preprocessed = self._parsers.preprocess_document(content, input.name)
            document = annotate_preprocessed(self.annotator, preprocessed, **options)
            metadata = {**document.metadata, **task.metadata}
            return build_document_rows(origin, replace(document, metadata=metadata))
        except UnreadableError as error:
            return build_failure_rows(origin, error)
        except TooLargeError as error:
            return build_failure_rows(origin, UnreadableError(ErrorCode.TOO_LARGE, str(error)))
        except Exception as error:
            if isinstance(error, PeshkarError | OSError) and type(error) is not PeshkarError:
                raise
            # The message of an unexpected exception could quote the judgment.
            reason = error if isinstance(error, PeshkarError) else type(error).__name__
            message = f"annotation of {input.id!r} failed: {reason}"
            return build_failure_rows(origin, UnreadableError(ErrorCode.INTERNAL, message))


def _load_content(cursor: ItemCursor, input: ScannedInput) -> bytes | str | UnreadableError:
    cursor.seek(input.position)
    try:
        if isinstance(cursor.item, InputItem):
            content = cursor.item.load_content()
            if hash_content(content) == input.sha256:
                return content
        reason = "its content changed"
    except UnreadableError as error:
        reason = error.message
    message = f"{input.id} cannot be read again after its scan ({reason}): run the batch again"
    return UnreadableError(ErrorCode.MISSING, message)


def _collect_outcomes(in_flight: InFlightTasks) -> Iterator[tuple[InputResult, RowsByTable]]:
    """Remove and yield the tasks that finish within `POLL_INTERVAL_SECONDS`."""
    finished = wait(in_flight, POLL_INTERVAL_SECONDS, FIRST_COMPLETED).done
    for future in sorted(finished, key=lambda future: bool(future.exception())):
        id, rows = in_flight.pop(future).id, future.result()
        if "failures" in rows:
            yield InputResult(id, cause=rows["failures"][0]["cause"]), rows
        else:
            [document] = rows["documents"]
            yield InputResult(id, len(document["text"]), document["metadata"]), rows
