"""Read the rows of a Parquet file, which are documents or the metadata of a data set."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from peshkar.batch import datasets
from peshkar.batch.datasets import CaseMetadata
from peshkar.batch.items import InputFile, InputItem
from peshkar.batch.rows.cells import normalise_column, parse_row
from peshkar.batch.storage import Storage
from peshkar.batch.tables import Row
from peshkar.documents import ErrorCode, UnreadableError
from peshkar.documents.limits import MIB
from peshkar.files.compression import check_decompressed_size

DOCUMENT_BATCH_ROWS, METADATA_BATCH_ROWS = 16, 4096


def read_parquet_rows(
    file: InputFile, storage: Storage, _start: int
) -> Iterator[InputItem | CaseMetadata]:
    with storage.open_file(file) as stream:
        table = pq.ParquetFile(stream, buffer_size=MIB, pre_buffer=False)
        row_groups = map(table.metadata.row_group, range(table.num_row_groups))
        decompressed_size = sum(group.total_byte_size for group in row_groups)
        check_decompressed_size(file.id, file.size, decompressed_size)
        names = table.schema_arrow.names
        if datasets.is_metadata(names, file.source):
            yield from _read_metadata_rows(table, file.source)
            return
        columns = [name for name in names if normalise_column(name) in ("id", "text")]
        if sorted(map(normalise_column, columns)) != ["id", "text"]:
            raise UnreadableError(
                ErrorCode.INVALID_ROW,
                f"{file.id} must have one column id and one column text, but has {names}",
            )
        for row_number, row in enumerate(_read_rows(table, columns, DOCUMENT_BATCH_ROWS), 1):
            yield parse_row(file, row_number, row, row_number / table.metadata.num_rows)


def _read_metadata_rows(table: pq.ParquetFile, source: str) -> Iterator[CaseMetadata]:
    """Yield nothing for a table that names no judgment's file."""
    columns = [name for name in table.schema_arrow.names if name in datasets.METADATA_COLUMNS]
    if any(name in columns for name in datasets.NAME_COLUMNS):
        for row in _read_rows(table, columns, METADATA_BATCH_ROWS):
            yield datasets.parse_metadata_row(row, source)


def _read_rows(table: pq.ParquetFile, columns: list[str], batch_size: int) -> Iterator[Row]:
    try:
        for batch in table.iter_batches(batch_size, columns=columns, use_threads=False):
            yield from batch.to_pylist()
    except pa.ArrowException as error:
        raise ValueError(error) from None
