"""Expand a file into its items. A container is an archive or a table."""

import tarfile
import zipfile
from collections.abc import Callable, Generator, Iterator

from peshkar.batch.archives import read_tar_members, read_zip_members
from peshkar.batch.datasets import INDEX_SUFFIX, CaseMetadata, is_in_metadata_directory
from peshkar.batch.items import InputFile, InputItem
from peshkar.batch.rows.csv_rows import read_csv_rows
from peshkar.batch.rows.json_rows import read_json_rows, read_jsonl_rows
from peshkar.batch.rows.parquet_rows import read_parquet_rows
from peshkar.batch.storage import Storage, convert_read_error
from peshkar.documents import ErrorCode, UnreadableError
from peshkar.errors import TooLargeError
from peshkar.files.compression import DECOMPRESSION_ERRORS

# The last parameter is a position. A reader may skip the items before it.
type ContainerReader = Callable[[InputFile, Storage, int], Iterator[InputItem | CaseMetadata]]

COMPRESSION_SUFFIXES = ("", ".gz", ".bz2", ".xz", ".zst", ".zstd")
CONTAINER_READERS: dict[str, ContainerReader] = {
    **dict.fromkeys((".tgz", ".tbz2", ".txz", ".tzst"), read_tar_members),
    ".zip": read_zip_members,
    ".parquet": read_parquet_rows,
    **{
        suffix + compression_suffix: reader
        for suffix, reader in {
            ".tar": read_tar_members,
            ".jsonl": read_jsonl_rows,
            ".ndjson": read_jsonl_rows,
            ".json": read_json_rows,
            ".csv": read_csv_rows,
            ".tsv": read_csv_rows,
        }.items()
        for compression_suffix in COMPRESSION_SUFFIXES
    },
}
CONTAINER_SUFFIXES = tuple(CONTAINER_READERS)
READ_ERRORS = (
    *DECOMPRESSION_ERRORS,
    ValueError,
    NotImplementedError,
    TooLargeError,
    tarfile.TarError,
    zipfile.BadZipFile,
)


def is_container(file: InputFile) -> bool:
    return file.name.lower().endswith(CONTAINER_SUFFIXES)


def read_items(
    file: InputFile, storage: Storage, start: int = 0
) -> Generator[InputItem | CaseMetadata]:
    """Yield the items of `file`, at least those from the position `start`."""
    if file.name.endswith(INDEX_SUFFIX):
        return
    if file.size and is_container(file):
        suffix = next(filter(file.name.lower().endswith, CONTAINER_SUFFIXES))
        yield from _read_container(file, CONTAINER_READERS[suffix](file, storage, start))
    else:
        yield storage.make_file_item(file)


def _read_container(
    file: InputFile, items: Iterator[InputItem | CaseMetadata]
) -> Iterator[InputItem | CaseMetadata]:
    """Yield the readable items. An unreadable remainder is one failure with the id of `file`."""
    try:
        if first_item := next(items, None):
            yield first_item
            yield from items
        elif not is_in_metadata_directory(file.source):
            raise UnreadableError(ErrorCode.EMPTY, f"{file.id} contains no documents")
    except READ_ERRORS as error:
        if not isinstance(failure := error, UnreadableError):
            failure = convert_read_error(error, file.id)
        yield file.make_failed_item(failure.cause, failure.message)
