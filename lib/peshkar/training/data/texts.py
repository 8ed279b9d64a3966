"""Read and truncate unlabelled judgments."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from peshkar.errors import InvalidInputError
from peshkar.files.compression import DECOMPRESSION_ERRORS, open_decompressed


@dataclass(frozen=True)
class _TextRow:
    text: str


def read_texts(paths: Sequence[Path]) -> list[str]:
    """Return the distinct non-blank `text` values in JSON Lines files, plain or compressed."""
    texts = dict.fromkeys(text for path in paths for text in _iterate_texts(path) if text.strip())
    if not texts:
        raise InvalidInputError(f'no line of {", ".join(map(str, paths))} has a non-blank "text"')
    return list(texts)


def truncate_middle(text: str, max_characters: int | None) -> str:
    """Shorten `text` to `max_characters`, keeping its start (the header) and end (the ruling)."""
    if max_characters is None or len(text) <= max_characters:
        return text
    head, tail = text[: max_characters * 2 // 3], text[len(text) - max_characters // 3 :]
    # Truncate both parts at a sentence boundary, if they contain one.
    return "".join(head.rpartition(". ")[:2] if ". " in head else head) + tail.split(". ", 1)[-1]


def _iterate_texts(path: Path) -> Iterator[str]:
    line_number = 0
    try:
        with open_decompressed(path) as stream, io.TextIOWrapper(stream, "utf-8-sig") as lines:
            for line in lines:
                line_number += 1
                if line.strip():
                    yield msgspec.json.decode(line, type=_TextRow).text
    except msgspec.MsgspecError as error:
        raise InvalidInputError(
            f'{path}, line {line_number}: {error}; each line must be a JSON object with a "text"'
        ) from error
    except (*DECOMPRESSION_ERRORS, UnicodeError) as error:
        raise InvalidInputError(f"cannot read {path} as JSON Lines in UTF-8: {error}") from error
