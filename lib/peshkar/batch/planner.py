"""Decide for each scanned input whether it is done, a duplicate, a failure or a task, and its id.

New inputs are planned in the order of the listing, so the same inputs always give the same tables.
A changed input, or one whose id is in use, is deferred until every file has been scanned: only then
is it known which stored inputs were moved or deleted.
"""

from collections import Counter, deque

from peshkar.batch.catalogue import Catalogue
from peshkar.batch.file_progress import FileTracker
from peshkar.batch.items import Shard
from peshkar.batch.listing import FileListing
from peshkar.batch.resume_index import ResumeIndex, StoredInput
from peshkar.batch.scanning import ScannedInput, ScanPage
from peshkar.batch.store import InputStore
from peshkar.batch.summary import BatchSummary
from peshkar.batch.tables import Row, encode_metadata
from peshkar.batch.worker import AnnotationTask, InputResult
from peshkar.documents import ErrorCode, UnreadableError

# These errors are caused by the file, and say nothing about the content of an input in it.
READ_ERROR_CODES = (ErrorCode.CORRUPT, ErrorCode.MISSING)


class TaskPlanner:
    """Appends the inputs that need annotation to `tasks`, and stores every other outcome."""

    def __init__(
        self,
        index: ResumeIndex,
        listing: FileListing,
        catalogue: Catalogue,
        store: InputStore,
        summary: BatchSummary,
        *,
        shard: Shard,
        retry_failed: bool,
    ) -> None:
        self.tasks: deque[AnnotationTask] = deque()
        self._index, self._listing, self._catalogue, self._store = index, listing, catalogue, store
        self._summary, self._shard, self._retry_failed = summary, shard, retry_failed
        self._files = FileTracker(listing, store, summary, self._add_input)
        self._name_counts: Counter[str] = Counter()
        # The tasks by id, each followed by the inputs that wait for its outcome.
        self._pending_inputs: dict[str, list[ScannedInput]] = {}
        self._pending_ids_by_hash: dict[str | None, str] = {}
        self._failed_hashes: set[str | None] = set()
        self._changed_inputs: list[ScannedInput] = []
        self._conflicting_inputs: list[ScannedInput] = []
        self._has_all_scans = False

    def plan_page(self, page: ScanPage) -> None:
        self._files.start_page(page)
        self._catalogue.add_entries(page.metadata)
        for input in page.inputs:
            self._add_input(input)
        self._files.end_page(page)

    def plan_deferred_inputs(self) -> None:
        """Call this once, after the last page."""
        self._has_all_scans = True
        for input in (*self._changed_inputs, *self._conflicting_inputs):
            self._plan_input(input)

    def record_outcome(self, outcome: InputResult, part: str) -> None:
        """Store the `outcome` of a task, whose rows are in `part`."""
        input, *waiting_inputs = self._pending_inputs.pop(outcome.id)
        if self._pending_ids_by_hash.get(input.sha256) == input.id:
            del self._pending_ids_by_hash[input.sha256]
        if outcome.load_error:
            self._plan_input(input._replace(sha256=None, error=outcome.load_error))
        else:
            row = _get_origin(input) | {"metadata": outcome.metadata, "cause": outcome.cause}
            self._store.put_row("failures" if outcome.cause else "documents", row, part)
            self._summary.count_annotation(outcome.cause, outcome.character_count)
            if outcome.cause:
                self._failed_hashes.add(input.sha256)
            self._files.finish_input(input, is_failure=bool(outcome.cause), is_processed=True)
        for waiting_input in waiting_inputs:
            self._plan_input(waiting_input)

    def _add_input(self, input: ScannedInput) -> None:
        if input.name not in self._shard:
            self._mark_foreign_input(input)
            return
        self._files.start_input(input)
        if not self._index.mark_seen(input.source):
            if input.row_suffix:
                self._conflicting_inputs.append(input._replace(is_repeated_row=True))
                return
            input = self._make_unique_name(input)
        self._plan_input(input)

    def _mark_foreign_input(self, input: ScannedInput) -> None:
        """Record that `input` exists, under each source that its own shard may have given it."""
        self._summary.skipped_bytes += input.input_bytes
        self._summary.has_foreign_inputs = True
        if input.row_suffix:
            self._index.mark_seen(input.file.source + input.row_suffix)
        if not self._index.mark_seen(input.source) and not input.row_suffix:
            self._make_unique_name(input)

    def _make_unique_name(self, input: ScannedInput) -> ScannedInput:
        """Append "#2" to the second input with the same source, "#3" to the third, and so on."""
        while True:
            self._name_counts[input.source] += 1
            suffix = f"#{self._name_counts[input.source] + 1}"
            if self._index.mark_seen(input.source + suffix):
                return input._replace(id=input.id + suffix, source=input.source + suffix)

    def _plan_input(self, input: ScannedInput) -> None:
        stored = None if input.is_repeated_row else self._index.find_by_source(input.source)
        if stored:
            self._plan_stored_input(input._replace(id=stored.id), stored)
        elif input.id in self._pending_inputs:
            self._pending_inputs[input.id].append(input)
        elif holder := self._index.find_by_id(input.id):
            self._plan_conflicting_input(input, holder)
        elif input.is_repeated_row:
            self._plan_repeated_row(input, None)
        else:
            self._process_input(input)

    def _plan_stored_input(self, input: ScannedInput, stored: StoredInput) -> None:
        if self._is_reusable(stored, input):
            self._reuse_outcome(input, stored)
        elif stored.table == "failures":
            self._process_input(input)
        elif input.error and input.error.cause in READ_ERROR_CODES and not stored.is_row_duplicate:
            self._files.report_read_error(input)
            self._count_reused_outcome(input, stored)
        elif not self._has_all_scans:
            self._changed_inputs.append(input)
        elif self._files.is_corrupt(input.file) and not stored.is_row_duplicate:
            # A corrupt compressed stream can yield wrong content before the error is detected.
            self._count_reused_outcome(input, stored)
        else:
            self._process_input(input)

    def _plan_conflicting_input(self, input: ScannedInput, holder: StoredInput) -> None:
        """Plan `input`, whose id belongs to `holder`, the stored row of another input."""
        listing = self._listing
        is_reusable = self._is_reusable(holder, input) and not input.is_repeated_row
        if not self._has_all_scans and not (is_reusable and not listing.is_listed(holder.file)):
            self._conflicting_inputs.append(input)
        elif input.is_repeated_row:
            self._plan_repeated_row(input, holder)
        elif is_reusable and not listing.is_present(holder):
            self._reuse_outcome(input, holder)
        elif listing.is_gone(holder) or self._is_moved_failure(holder, input):
            self._process_input(input)
        elif input.row_suffix:
            self._plan_repeated_row(input, holder)
        else:
            id = f"{input.id}#2" if input.id.startswith(input.source) else input.source
            self._plan_input(input._replace(id=id))

    def _is_moved_failure(self, holder: StoredInput, input: ScannedInput) -> bool:
        is_same_failure = holder.table == "failures" and holder.sha256 == input.sha256
        return is_same_failure and not self._listing.is_present(holder)

    def _plan_repeated_row(self, input: ScannedInput, holder: StoredInput | None) -> None:
        """Name `input` after its file and row number. It is a duplicate if its text is the same."""
        file, suffix = input.file, input.row_suffix or ""
        if not holder or holder.file != file.source:
            # The outcome depends on another file, so this one must be scanned by every run.
            file = file._replace(stat_fingerprint="")
        renamed_input = input._replace(
            file=file,
            id=file.id + suffix,
            source=file.source + suffix,
            row_suffix=None,
            is_repeated_row=False,
        )
        if holder and holder.table == "documents" and holder.sha256 == input.sha256:
            renamed_input = renamed_input._replace(document_id=holder.id)
        else:
            message = f"another input already has the id {input.id!r}"
            error = UnreadableError(ErrorCode.DUPLICATE_ID, message)
            renamed_input = renamed_input._replace(sha256=None, error=error)
        self._index.mark_seen(renamed_input.source)
        self._plan_input(renamed_input)

    def _is_reusable(self, stored: StoredInput, input: ScannedInput) -> bool:
        return (
            stored.sha256 == input.sha256
            and (not input.error or stored.cause == input.error.cause)
            and input.document_id in (None, stored.document_id)
            and not (stored.cause and self._retry_failed)
        )

    def _reuse_outcome(self, input: ScannedInput, stored: StoredInput) -> None:
        origin = _get_origin(input)
        # A new fingerprint alone is not worth rewriting a part of `documents`.
        if stored.source != input.source or (
            stored.file_stamp != origin["file_stamp"] and (input.error or input.document_id)
        ):
            del origin["id"]
            message = {"message": input.error.message} if input.error else {}
            self._store.update_row(stored, origin | message)
        self._count_reused_outcome(input, stored)

    def _count_reused_outcome(self, input: ScannedInput, stored: StoredInput) -> None:
        self._summary.skipped_failure_count += bool(stored.cause)
        self._summary.skipped_count += not stored.cause
        self._files.finish_input(input, is_failure=bool(stored.cause), is_processed=False)

    def _process_input(self, input: ScannedInput) -> None:
        """Store or request a new outcome for `input`, whose id is final."""
        if input.error:
            self._store_failure(input, input.error)
        elif input.document_id:
            self._store_duplicate(input, input.document_id)
        elif input.row_suffix:
            self._add_task(input)
        elif document := self._index.find_document(input.sha256):
            self._store_duplicate(input, document.id)
        elif pending_id := self._pending_ids_by_hash.get(input.sha256):
            self._pending_inputs[pending_id].append(input)
        else:
            # Content that has failed will fail again, so its copies need not wait for each other.
            if input.sha256 not in self._failed_hashes:
                self._pending_ids_by_hash[input.sha256] = input.id
            self._add_task(input)

    def _store_failure(self, input: ScannedInput, error: UnreadableError) -> None:
        row = _get_origin(input) | {"cause": error.cause.value, "message": error.message}
        self._store.put_row("failures", row)
        self._summary.failure_counts[error.cause.value] += 1
        self._files.finish_input(input, is_failure=True, is_processed=False)

    def _store_duplicate(self, input: ScannedInput, document_id: str) -> None:
        metadata = encode_metadata(self._catalogue.find_fields(input.source))
        row = _get_origin(input) | {"document_id": document_id, "metadata": metadata}
        self._store.put_row("duplicates", row)
        self._summary.duplicate_count += 1
        self._files.finish_input(input, is_failure=False, is_processed=False)

    def _add_task(self, input: ScannedInput) -> None:
        self._pending_inputs[input.id] = [input]
        self.tasks.append(AnnotationTask(input, self._catalogue.find_fields(input.source)))


def _get_origin(input: ScannedInput) -> Row:
    # A file that cannot be opened is tried again by every run.
    is_missing = input.error and input.error.cause is ErrorCode.MISSING
    return {
        "id": input.id,
        "source": input.source,
        "file": input.file.source,
        "file_stamp": "" if is_missing else input.file.stat_fingerprint,
        "sha256": input.sha256,
    }
