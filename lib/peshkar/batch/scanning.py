"""Scan a file: read its items, and return their names and hashes without their content."""

from dataclasses import dataclass, field
from threading import Event
from typing import NamedTuple

from peshkar.batch.cursors import ItemCursor
from peshkar.batch.datasets import INDEX_SUFFIX, CaseMetadata, parse_metadata_file
from peshkar.batch.items import END_POSITION, InputFile, InputItem, Shard, hash_content
from peshkar.documents import UnreadableError

# A longer file is scanned in pages, which bounds the driver's memory and the time to start.
MAX_PAGE_ITEMS, MAX_PAGE_BYTES = 20_000, 2 << 30


class ScannedInput(NamedTuple):
    """An `InputItem` of `file`. It has a `sha256` if it is readable and in the shard.

    `size` is the length of the content, and `input_bytes` is its share of the size of `file`.
    """

    file: InputFile
    id: str
    source: str
    name: str
    position: int
    row_suffix: str | None = None
    input_bytes: float = 0
    size: int = 0
    sha256: str | None = None
    error: UnreadableError | None = None
    is_repeated_row: bool = False
    """Set by the planner: an earlier row of `file` has the same id."""
    document_id: str | None = None
    """Set by the planner: the input is a row with the id and the text of this document."""


@dataclass(slots=True)
class ScanPage:
    """Consecutive items of `file`. The next page, if there is one, starts at `next_position`."""

    file: InputFile
    inputs: list[ScannedInput] = field(default_factory=list)
    metadata: list[CaseMetadata] = field(default_factory=list)
    next_position: int | None = None


def scan_page(cursor: ItemCursor, start: int, shard: Shard, stop_event: Event) -> ScanPage:
    page, byte_count = ScanPage(cursor.file), 0
    # The first item of a later page gets no share: the driver accounts for the remainder.
    progress = cursor.item.progress if start and isinstance(cursor.item, InputItem) else 0.0
    while item := cursor.item:
        if isinstance(item, CaseMetadata):
            page.metadata.append(item)
        else:
            item_count = len(page.inputs) + len(page.metadata)
            is_full = item_count >= MAX_PAGE_ITEMS or byte_count >= MAX_PAGE_BYTES
            if (is_full or stop_event.is_set()) and item.position != END_POSITION:
                page.next_position = item.position
                break
            byte_count += _scan_item(page, item, shard, (item.progress - progress) * page.file.size)
            progress = item.progress
        cursor.advance()
    return page


def _scan_item(page: ScanPage, item: InputItem, shard: Shard, input_bytes: float) -> int:
    """Add `item` to `page`, unless it is an index file. Return the length of its content."""
    is_json = item.name.endswith(".json") and not item.row_suffix
    if is_json and item.name.endswith(INDEX_SUFFIX):
        return 0
    content, error = None, None
    if (is_in_shard := item.name in shard) or is_json:
        try:
            content = item.load_content()
        except UnreadableError as load_error:
            error = load_error.with_traceback(None)
    size = len(content or "")
    if is_json and content and (metadata := parse_metadata_file(content, item.source)):
        page.metadata.append(metadata)
        return size
    digest = hash_content(content) if is_in_shard and content is not None else None
    names = item.id, item.source, item.name, item.position, item.row_suffix
    page.inputs.append(ScannedInput(page.file, *names, input_bytes, size, digest, error))
    return size
