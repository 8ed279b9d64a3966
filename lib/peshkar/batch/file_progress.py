"""Follow the inputs of each file, and mark the file as finished when all of them are stored."""

from collections.abc import Callable
from dataclasses import dataclass

from peshkar.batch.items import END_POSITION, InputFile
from peshkar.batch.listing import FileListing
from peshkar.batch.scanning import ScannedInput, ScanPage
from peshkar.batch.store import InputStore
from peshkar.batch.summary import BatchSummary
from peshkar.documents import UnreadableError


@dataclass(slots=True)
class FileProgress:
    """`pending_count` counts the inputs without an outcome, and the scan until it has ended."""

    file: InputFile
    unscanned_bytes: float
    pending_count: int = 1
    done_count: int = 0
    failure_count: int = 0
    is_corrupt: bool = False
    read_error: UnreadableError | None = None


class FileTracker:
    """`add_input` plans an input that the scan did not return."""

    def __init__(
        self,
        listing: FileListing,
        store: InputStore,
        summary: BatchSummary,
        add_input: Callable[[ScannedInput], None],
    ) -> None:
        self._listing, self._store, self._summary = listing, store, summary
        self._add_input = add_input
        self._files: dict[str, FileProgress] = {}

    def start_page(self, page: ScanPage) -> None:
        file = page.file
        if file.source not in self._files:
            self._files[file.source] = FileProgress(file, file.size)
            self._listing.mark_unfinished(file)
        progress = self._files[file.source]
        progress.unscanned_bytes -= sum(input.input_bytes for input in page.inputs)
        last_input = page.inputs[-1] if page.inputs else None
        if last_input and last_input.position == END_POSITION:
            self._mark_corrupt(progress)

    def end_page(self, page: ScanPage) -> None:
        if page.next_position is None:
            progress = self._files[page.file.source]
            self._summary.skipped_bytes += progress.unscanned_bytes
            self._decrement_pending_count(progress)

    def is_corrupt(self, file: InputFile) -> bool:
        return self._files[file.source].is_corrupt

    def start_input(self, input: ScannedInput) -> None:
        self._files[input.file.source].pending_count += 1

    def report_read_error(self, input: ScannedInput) -> None:
        """Make sure that the file of `input` gets a failure, since `input` keeps its result."""
        self._files[input.file.source].read_error = input.error

    def finish_input(self, input: ScannedInput, *, is_failure: bool, is_processed: bool) -> None:
        if is_processed:
            self._summary.processed_bytes += input.input_bytes
        else:
            self._summary.skipped_bytes += input.input_bytes
        progress = self._files[input.file.source]
        progress.failure_count += is_failure
        progress.done_count += not is_failure
        self._decrement_pending_count(progress)

    def _mark_corrupt(self, progress: FileProgress) -> None:
        progress.is_corrupt = True
        self._listing.mark_corrupt(progress.file)

    def _decrement_pending_count(self, progress: FileProgress) -> None:
        progress.pending_count -= 1
        if progress.pending_count:
            return
        if progress.read_error and not progress.is_corrupt:
            self._add_read_failure(progress, progress.read_error)
        else:
            self._finish_file(self._files.pop(progress.file.source))

    def _add_read_failure(self, progress: FileProgress, error: UnreadableError) -> None:
        self._mark_corrupt(progress)
        file, progress.pending_count = progress.file, 1
        error = UnreadableError(error.cause, f"{error.message}. Its stored result is kept")
        self._add_input(ScannedInput(file, file.id, file.source, file.name, 0, error=error))
        self._decrement_pending_count(progress)

    def _finish_file(self, progress: FileProgress) -> None:
        """Remove the failures that the file no longer has. Results of removed items stay."""
        removed_sources = []
        for stored in (
            [] if progress.is_corrupt else self._listing.list_unseen_inputs(progress.file)
        ):
            if stored.table == "failures" or stored.is_row_duplicate:
                self._store.remove_row(stored)
            else:
                removed_sources.append(stored.source)
        self._listing.mark_finished(
            progress.file, removed_sources, progress.done_count, progress.failure_count
        )
