"""Read the members of tar and zip archives. A member's name is never used as a path."""

import stat
import tarfile
import zipfile
from collections.abc import Iterator
from functools import partial

from peshkar.batch.items import InputFile, InputItem, Loader, is_ignored_path, make_failing_loader
from peshkar.batch.storage import Storage, convert_read_error
from peshkar.documents import ErrorCode, UnreadableError
from peshkar.documents.limits import MAX_FILE_BYTES, check_file_size, read_bounded_stream
from peshkar.errors import UnavailableError
from peshkar.files.compression import (
    DECOMPRESSION_ERRORS,
    BoundedDecompressor,
    check_decompressed_size,
)

ZIP_ENCRYPTED_FLAG = 1


def read_tar_members(file: InputFile, storage: Storage, start: int) -> Iterator[InputItem]:
    """A member's position is the offset of its header, and `start` must be 0 or such an offset."""
    with storage.open_decompressed(file) as stream:
        stream.seek(start)
        archive = tarfile.TarFile(fileobj=stream, encoding="utf-8")
        while True:
            header_offset = archive.offset
            if not (member := archive.next()):
                break
            # TarFile caches every header, so its memory would grow with the archive.
            archive.members.clear()  # type: ignore[attr-defined]
            if member.isdir() or is_ignored_path(member.name):
                continue
            check_decompressed_size(file.id, file.size, member.offset_data + member.size)
            loader = (
                partial(_read_tar_member, archive, member)
                if member.isreg()
                else _make_link_loader(member.name)
            )
            name = member.name.removeprefix("./")
            yield file.make_member_item(name, loader, member.offset, stream.progress)
        _check_end_marker(stream, header_offset)


def _check_end_marker(stream: BoundedDecompressor, header_offset: int) -> None:
    """Raise `EOFError` unless the archive has a full block and only zeros from `header_offset`.

    tarfile treats a corrupt or missing header as the end, and would skip later members silently.
    """
    # tarfile has consumed that header, and seeking back would decompress the archive again.
    is_valid = stream.tell() == header_offset + tarfile.BLOCKSIZE
    while is_valid and (block := stream.read(1 << 16)):
        is_valid = not block.strip(b"\0")
    if not is_valid:
        raise EOFError(f"the tar header at offset {header_offset} is truncated or corrupt")


def _read_tar_member(archive: tarfile.TarFile, member: tarfile.TarInfo) -> bytes:
    check_file_size(member.size)
    stream = archive.extractfile(member)
    assert stream
    try:
        return read_bounded_stream(stream)
    except UnreadableError, UnavailableError:
        raise
    except Exception as error:  # tarfile and each decompressor raise their own types.
        raise convert_read_error(error, f"tar member {member.name!r}") from None


def read_zip_members(file: InputFile, storage: Storage, _start: int) -> Iterator[InputItem]:
    with storage.open_file(file) as stream, zipfile.ZipFile(stream) as archive:
        members = archive.infolist()
        # A member above MAX_FILE_BYTES fails individually and is never decompressed.
        sizes = (member.file_size for member in members if member.file_size <= MAX_FILE_BYTES)
        check_decompressed_size(file.id, file.size, sum(sizes))
        for member_number, member in enumerate(members, 1):
            if not (member.filename.endswith("/") or is_ignored_path(member.filename)):
                loader = (
                    _make_link_loader(member.filename)
                    if stat.S_ISLNK(member.external_attr >> 16)
                    else partial(_read_zip_member, archive, member)
                )
                progress = member_number / len(members)
                yield file.make_member_item(member.filename, loader, member_number, progress)


def _read_zip_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    check_file_size(member.file_size)
    if member.flag_bits & ZIP_ENCRYPTED_FLAG:
        raise UnreadableError(
            ErrorCode.ENCRYPTED, f"zip member {member.filename!r} is encrypted: remove its password"
        )
    # zipfile decompresses the other methods without a limit, whatever size the member declares.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UnreadableError(
            ErrorCode.UNKNOWN_FORMAT,
            f"zip member {member.filename!r} has the unsupported compression method "
            f"{member.compress_type}: create the archive with deflate",
        )
    try:
        with archive.open(member) as stream:
            return read_bounded_stream(stream)
    except (*DECOMPRESSION_ERRORS, zipfile.BadZipFile, NotImplementedError) as error:
        raise convert_read_error(error, f"zip member {member.filename!r}") from None


def _make_link_loader(name: str) -> Loader:
    return make_failing_loader(
        ErrorCode.LINK, f"archive member {name!r} is a link or a device, which is not followed"
    )
