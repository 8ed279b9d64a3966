"""Change the stored inputs, in the tables and in the resume index together.

These rules hold at every commit: an id has one row in `documents`, `duplicates` or `failures`,
and a duplicate refers to a document with the same content.
"""

import json
from collections.abc import Callable

from peshkar.batch.resume_index import ORIGIN_COLUMNS, ResumeIndex, StoredInput
from peshkar.batch.tables import Row, encode_metadata
from peshkar.batch.transaction import Transaction


class InputStore:
    """`is_gone` tells whether the input of a stored row was moved or deleted."""

    def __init__(
        self, index: ResumeIndex, transaction: Transaction, is_gone: Callable[[StoredInput], bool]
    ) -> None:
        self._index, self._transaction, self._is_gone = index, transaction, is_gone

    def put_row(self, table: str, row: Row, part: str | None = None) -> None:
        """Store `row` in place of any row with its id. A worker has written it if `part` is set."""
        if previous := self._index.find_by_id(row["id"]):
            self._release_input(previous)
        self._index.add_input(table, part or self._transaction.add_row(table, row), row)

    def update_row(self, stored: StoredInput, values: Row) -> None:
        self._transaction.edit_row(stored.table, stored.part, stored.id, values)
        self._index.update_input(stored, values)

    def remove_row(self, stored: StoredInput) -> None:
        self._transaction.edit_row(stored.table, stored.part, stored.id, None)
        self._index.remove_input(stored)

    def add_metadata(self, stored: StoredInput, fields: dict[str, str]) -> None:
        metadata = _decode_metadata(stored)
        if metadata | fields != metadata:
            self.update_row(stored, {"metadata": encode_metadata(metadata | fields)})

    def merge_document(self, document: StoredInput, original: StoredInput) -> None:
        """Replace `document` with a duplicate of `original`, which has the same content."""
        self.remove_row(document)
        self._redirect_duplicates(document.id, original.id)
        row = _get_origin(document) | {"document_id": original.id, "metadata": "{}"}
        self._index.add_input("duplicates", self._transaction.add_row("duplicates", row), row)

    def _release_input(self, stored: StoredInput) -> None:
        """Remove `stored`, whose input has other content now.

        Its document stays only if another input that still exists has the old content.
        """
        if stored.table == "documents":
            self._release_document(stored)
            return
        self.remove_row(stored)
        document = self._index.find_by_id(stored.document_id) if stored.document_id else None
        if not document or document.sha256 != stored.sha256 or stored.is_row_duplicate:
            return
        if self._is_gone(document) and not self._find_successor(document):
            self._remove_document(document)

    def _release_document(self, document: StoredInput) -> None:
        if not (successor := self._find_successor(document)):
            self._remove_document(document)
            return
        self.remove_row(successor)
        self.add_metadata(document, _decode_metadata(successor))
        self.update_row(document, _get_origin(successor))
        self._redirect_duplicates(document.id, successor.id)

    def _find_successor(self, document: StoredInput) -> StoredInput | None:
        """Return a duplicate that can become the input of `document`."""
        duplicates = self._index.list_duplicates(document.id)
        return next(
            (row for row in duplicates if not (row.is_row_duplicate or self._is_gone(row))), None
        )

    def _remove_document(self, document: StoredInput) -> None:
        for stored in (document, *self._index.list_duplicates(document.id)):
            self.remove_row(stored)

    def _redirect_duplicates(self, old_id: str, new_id: str) -> None:
        for duplicate in self._index.list_duplicates(old_id):
            self.update_row(duplicate, {"document_id": new_id})


def _get_origin(stored: StoredInput) -> Row:
    return {name: getattr(stored, name) for name in ORIGIN_COLUMNS}


def _decode_metadata(stored: StoredInput) -> dict[str, str]:
    metadata: dict[str, str] = json.loads(stored.metadata or "{}")
    return metadata
