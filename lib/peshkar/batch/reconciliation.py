"""The last step of a run: correct the rows that no single input's plan could correct."""

from peshkar.batch.catalogue import Catalogue
from peshkar.batch.listing import IS_PRESENT_SQL, FileListing
from peshkar.batch.resume_index import IS_FILE_DOCUMENT_SQL, ResumeIndex, StoredInput
from peshkar.batch.store import InputStore

REPEATED_DOCUMENT_SQL = f"""
{IS_FILE_DOCUMENT_SQL} AND sha256 IN (
    SELECT sha256 FROM inputs INDEXED BY inputs_by_sha256 WHERE table_name = 'documents'
    GROUP BY sha256 HAVING count(*) > 1
) ORDER BY id
"""
DANGLING_DUPLICATE_SQL = """
document_id IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM inputs AS document INDEXED BY inputs_by_id WHERE document.id = inputs.document_id
    AND document.table_name = 'documents' AND document.sha256 = inputs.sha256
)
"""
MOVED_FAILURE_SQL = f"""
cause IS NOT NULL AND NOT {IS_PRESENT_SQL}
AND sha256 IN (
    SELECT sha256 FROM inputs
    WHERE sha256 IN (SELECT sha256 FROM inputs WHERE cause IS NOT NULL) AND {IS_PRESENT_SQL}
)
"""


def reconcile_rows(
    index: ResumeIndex, listing: FileListing, catalogue: Catalogue, store: InputStore
) -> None:
    _merge_repeated_documents(index, store)
    _repair_dangling_duplicates(index, store)
    for failure in index.select_inputs(MOVED_FAILURE_SQL):
        if listing.is_gone(failure):
            store.remove_row(failure)
    for stored in catalogue.list_outdated_candidates():
        store.add_metadata(stored, catalogue.find_fields(stored.source))


def _merge_repeated_documents(index: ResumeIndex, store: InputStore) -> None:
    """Concurrent shards and directories of format 1 can have several documents with one hash."""
    originals: dict[str | None, StoredInput] = {}
    for document in index.select_inputs(REPEATED_DOCUMENT_SQL):
        if (original := originals.setdefault(document.sha256, document)) is not document:
            store.merge_document(document, original)


def _repair_dangling_duplicates(index: ResumeIndex, store: InputStore) -> None:
    """Another shard may have renamed or removed the document that a new duplicate refers to."""
    for duplicate in index.select_inputs(DANGLING_DUPLICATE_SQL):
        if document := index.find_document(duplicate.sha256):
            store.update_row(duplicate, {"document_id": document.id})
        else:
            store.remove_row(duplicate)
