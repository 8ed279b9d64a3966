"""The CNR, court and decision date that the metadata files of a data set give for each judgment."""

from collections.abc import Iterable

from peshkar.batch.datasets import METADATA_FIELDS, CaseMetadata, get_judgment_name, get_partition
from peshkar.batch.resume_index import ResumeIndex, StoredInput
from peshkar.batch.transaction import Transaction

COLUMNS = ("id", "partition", *METADATA_FIELDS, "revision")
CREATE_TABLE_SQL = """
CREATE TABLE catalogue (
    name, directory, cnr, court, decision_date, revision, PRIMARY KEY (name, directory)
) WITHOUT ROWID
"""
UPSERT_SQL = """
INSERT INTO catalogue VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
SET (cnr, court, decision_date, revision) =
    (excluded.cnr, excluded.court, excluded.decision_date, excluded.revision)
WHERE excluded.revision > revision
"""
MAY_BE_OUTDATED_SQL = """
table_name != 'failures' AND EXISTS (
    SELECT 1 FROM catalogue WHERE name = get_judgment_name(source) AND (
        cnr != coalesce(metadata ->> 'cnr', '') OR court != coalesce(metadata ->> 'court', '')
        OR decision_date != coalesce(metadata ->> 'decision_date', '')
    )
)
"""


class Catalogue:
    """It is stored as a table, so a resumed run does not read unchanged metadata files."""

    def __init__(self, index: ResumeIndex, transaction: Transaction) -> None:
        self._index, self._database, self._transaction = index, index.database, transaction
        self._database.execute(CREATE_TABLE_SQL)
        self._database.create_function("get_judgment_name", 1, get_judgment_name)
        self._is_empty = True

    def load_entries(self) -> None:
        """The caller must hold `lock_tables`."""
        rows = (row[1:] for row in self._index.read_table_rows("catalogue", COLUMNS))
        self._is_empty = not self._database.executemany(UPSERT_SQL, rows).rowcount

    def add_entries(self, entries: Iterable[CaseMetadata]) -> None:
        """An entry replaces the values that it has, and keeps the other stored values."""
        query = "SELECT * FROM catalogue WHERE name = ? AND directory = ?"
        for entry in entries:
            stored_row = self._database.execute(query, entry[:2]).fetchone()
            *stored_values, revision = stored_row or (*entry[:2], None, None, None, 0)
            values = [new or old for new, old in zip(entry, stored_values, strict=True)]
            if values != stored_values:
                self._is_empty = False
                self._database.execute(UPSERT_SQL, row := [*values, revision + 1])
                self._transaction.add_row("catalogue", dict(zip(COLUMNS, row, strict=True)))

    def find_fields(self, source: str) -> dict[str, str]:
        """Return the values for the input `source`, unless they are missing or ambiguous."""
        if self._is_empty:
            return {}
        query = "SELECT * FROM catalogue WHERE name = ?"
        rows = self._database.execute(query, [get_judgment_name(source)])
        entries, partition = [CaseMetadata(*row[:-1]) for row in rows], get_partition(source)
        # Files that were copied out of the data set's layout have no partition.
        matches = [entry for entry in entries if entry.partition == partition] or [
            entry for entry in entries if not (entry.partition and partition)
        ]
        distinct_values = {entry[2:] for entry in matches}
        return matches[0].get_fields() if len(distinct_values) == 1 else {}

    def list_outdated_candidates(self) -> list[StoredInput]:
        """Return the stored inputs whose metadata differs from an entry with their name."""
        return [] if self._is_empty else self._index.select_inputs(MAY_BE_OUTDATED_SQL)
