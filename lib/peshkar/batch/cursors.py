"""Keep containers open between tasks, so that a compressed file is decompressed only once."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from peshkar.batch.datasets import CaseMetadata
from peshkar.batch.inputs import is_container, read_items
from peshkar.batch.items import InputFile, InputItem
from peshkar.batch.storage import Storage

MAX_IDLE_CURSORS = 8


class ItemCursor:
    """Moves forward through the items of `file`. `item` is None at the end."""

    def __init__(self, file: InputFile, storage: Storage, start: int) -> None:
        self.file, self._items = file, read_items(file, storage, start)
        self.item: InputItem | CaseMetadata | None = next(self._items, None)

    def advance(self) -> None:
        self.item = next(self._items, None)

    def seek(self, position: int) -> None:
        """Advance to the first item at or after `position`."""
        while isinstance(self.item, InputItem) and self.item.position < position:
            self.advance()

    def can_continue(self, file: InputFile, start: int) -> bool:
        if file != self.file or not isinstance(self.item, InputItem):
            return False
        # A new cursor seeks in an uncompressed tar archive, which is faster than skipping members.
        return self.item.position <= start and not file.name.lower().endswith(".tar")

    def close(self) -> None:
        self._items.close()


class CursorPool:
    """Thread-safe. Tasks arrive in the order of the files, so most can continue a cursor."""

    def __init__(self, storage: Storage) -> None:
        self._storage, self._lock = storage, Lock()
        self._idle_cursors: list[ItemCursor] = []

    @contextmanager
    def open_cursor(self, file: InputFile, start: int) -> Iterator[ItemCursor]:
        cursor = self._take_cursor(file, start) or ItemCursor(file, self._storage, start)
        cursor.seek(start)
        yield cursor
        if cursor.item and is_container(file):
            with self._lock:
                self._idle_cursors.append(cursor)
                if len(self._idle_cursors) > MAX_IDLE_CURSORS:
                    self._idle_cursors.pop(0).close()

    def _take_cursor(self, file: InputFile, start: int) -> ItemCursor | None:
        with self._lock:
            for cursor in reversed(self._idle_cursors):
                if cursor.can_continue(file, start):
                    self._idle_cursors.remove(cursor)
                    return cursor
        return None

    def close(self) -> None:
        with self._lock:
            while self._idle_cursors:
                self._idle_cursors.pop().close()
