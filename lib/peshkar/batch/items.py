"""The inputs of a batch. An item is a file, an archive member or a table row."""

import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from typing import NamedTuple, Self

from peshkar.documents import ErrorCode, UnreadableError
from peshkar.errors import InvalidInputError

type Loader = Callable[[], bytes | str]

# The position of the failure that stands for the unreadable remainder of a file.
END_POSITION = sys.maxsize
IGNORED_NAME_PATTERN = re.compile(
    r"""
    \.DS_Store | __MACOSX | \._.*                     # Finder: "._a.pdf"
    | Thumbs\.db | desktop\.ini                       # Explorer
    | ~\$.* | \.~lock\..*                             # Word and LibreOffice: "~$a.docx"
    | \.git (?: attributes | ignore | keep | modules )?
    """,
    re.VERBOSE,
)
# The escape of a byte that is not UTF-8, such as \xe9, or of a backslash.
ESCAPE_PATTERN = re.compile(rb"\\(x(?:[89a-f][0-9a-f]|5c))")


class InputItem(NamedTuple):
    id: str
    """The name that users see in the tables."""
    source: str
    """An absolute name."""
    name: str
    """A name that is the same on every machine. It selects the shard."""
    load_content: Loader
    """Returns the content or raises `UnreadableError`. Valid until the next item is requested."""
    position: int = 0
    """Increases with each item of the file: an offset, a member index or a row number."""
    progress: float = 1.0
    """The fraction of the file that has been read, for the progress bar."""
    row_suffix: str | None = None
    """Such as ":17", for a row with its own id. It names the row if that id is repeated."""


class InputFile(NamedTuple):
    """A local file or an S3 object. The names are escaped with `escape_path`."""

    id: str
    """The path as the user wrote it."""
    source: str
    """The absolute path or the URL."""
    name: str
    """The path relative to the input directory."""
    size: int = 0
    stat_fingerprint: str = ""
    """Changes whenever the content may have changed. Empty if the file cannot be accessed."""

    def make_item(self, loader: Loader, position: int = 0) -> InputItem:
        return InputItem(self.id, self.source, self.name, loader, position)

    def make_failed_item(self, code: ErrorCode, message: str) -> InputItem:
        return self.make_item(make_failing_loader(code, message), END_POSITION)

    def make_member_item(
        self, name: str, loader: Loader, position: int, progress: float
    ) -> InputItem:
        name = escape_path(name)
        id, source = f"{self.id}/{name}", f"{self.source}/{name}"
        return InputItem(id, source, name, loader, position, progress)

    def make_row_item(
        self, row_number: int, id: str | None, loader: Loader, progress: float
    ) -> InputItem:
        """If `id` is None, the item is named after the file and `row_number`."""
        suffix = f":{row_number}"
        if id is None:
            id, source = self.id + suffix, self.source + suffix
            return InputItem(id, source, suffix, loader, row_number, progress)
        return InputItem(id, f"{self.source}#{id}", id, loader, row_number, progress, suffix)


def make_failing_loader(code: ErrorCode, message: str) -> Loader:
    def raise_error() -> bytes:
        raise UnreadableError(code, message)

    return raise_error


def hash_content(content: bytes | str) -> str:
    return sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def escape_path(path: str) -> str:
    """Return `path` as valid Unicode, with a backslash escape for each byte that is not UTF-8.

    Where `path` already contains such an escape, its backslash is escaped, so no two paths collide.
    """
    if path.isascii() and "\\" not in path:
        return path
    return ESCAPE_PATTERN.sub(rb"\\x5c\1", os.fsencode(path)).decode(errors="backslashreplace")


def unescape_path(path: str) -> str:
    return os.fsdecode(
        ESCAPE_PATTERN.sub(lambda match: bytes([int(match[1][1:], 16)]), path.encode())
    )


def is_ignored_path(path: str) -> bool:
    return any(map(IGNORED_NAME_PATTERN.fullmatch, path.split("/")))


@dataclass(frozen=True, slots=True)
class Shard:
    """Shard `index` of `count`. "0/N" equals "N/N", so users can count from 0 or from 1."""

    index: int = 0
    count: int = 1

    @classmethod
    def from_string(cls, text: str) -> Self:
        index, _, count = text.strip().partition("/")
        if not (index.isdecimal() and count.isdecimal() and int(index) <= int(count) > 0):
            raise InvalidInputError(
                f"--shard must be I/N with I from 1 to N, such as 2/4, not {text!r}"
            )
        return cls(int(index) % int(count), int(count))

    def __contains__(self, name: str) -> bool:
        if self.count == 1:
            return True
        return int.from_bytes(sha256(name.encode()).digest()[:8]) % self.count == self.index

    def __str__(self) -> str:
        return f"{self.index or self.count}/{self.count}"
