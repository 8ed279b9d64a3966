"""Scan files ahead of the planner, in parallel, and return the pages in the order of the files."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future

from peshkar.batch.items import InputFile
from peshkar.batch.pools import WorkerPool
from peshkar.batch.scanning import ScanPage
from peshkar.documents.limits import MIB

MIN_SCANS_AHEAD, MAX_SCANS_AHEAD = 2, 32
# Small files are scanned in groups.
MAX_GROUP_FILES, MAX_GROUP_BYTES = 256, 32 * MIB


class ScanQueue:
    def __init__(self, files: Iterator[InputFile], pool: WorkerPool) -> None:
        self._groups, self._pool = _group_files(files), pool
        self._scans: deque[Future[list[ScanPage]]] = deque()
        self._submit_scans()

    def is_exhausted(self) -> bool:
        return not self._scans

    def get_next_future(self) -> Future[list[ScanPage]]:
        return self._scans[0]

    def take_page(self) -> ScanPage | None:
        """Return the next page, or None if its scan has not ended."""
        if not (self._scans and self._scans[0].done()):
            return None
        page, *later_pages = self._scans.popleft().result()
        if later_pages:
            remainder: Future[list[ScanPage]] = Future()
            remainder.set_result(later_pages)
            self._scans.appendleft(remainder)
        if page.next_position is not None:
            self._scans.appendleft(self._pool.submit_scan([page.file], page.next_position))
        self._submit_scans()
        return page

    def _submit_scans(self) -> None:
        scan_limit = min(max(self._pool.get_slot_count(), MIN_SCANS_AHEAD), MAX_SCANS_AHEAD)
        while len(self._scans) < scan_limit and (files := next(self._groups, None)):
            self._scans.append(self._pool.submit_scan(files, 0))


def _group_files(files: Iterator[InputFile]) -> Iterator[list[InputFile]]:
    group: list[InputFile] = []
    group_size = 0
    for file in files:
        if group and (len(group) == MAX_GROUP_FILES or group_size + file.size > MAX_GROUP_BYTES):
            yield group
            group, group_size = [], 0
        group.append(file)
        group_size += file.size
    if group:
        yield group
