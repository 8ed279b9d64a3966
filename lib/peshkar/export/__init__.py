"""Write annotated judgments in each output format."""

from collections.abc import Iterable
from importlib import import_module
from typing import TextIO

from peshkar.annotations import Document
from peshkar.errors import InvalidInputError
from peshkar.export.passages import DEFAULT_PASSAGE_CHARACTERS, RetrievalPassage, split_passages

# A format's module and its dependencies are imported on first use.
_FORMAT_MODULES = {
    "text": "terminal",
    "json": "json_lines",
    "html": "page",
    "csv": "spreadsheet",
    "passages": "passages",
    "label-studio": "label_studio",
    "opennyai": "opennyai",
}
FORMATS = tuple(_FORMAT_MODULES)

__all__ = [
    "DEFAULT_PASSAGE_CHARACTERS",
    "FORMATS",
    "RetrievalPassage",
    "split_passages",
    "write_documents",
]


def write_documents(
    documents: Iterable[Document],
    output_format: str,
    output: TextIO,
    *,
    passage_characters: int = DEFAULT_PASSAGE_CHARACTERS,
) -> None:
    """Write each document to `output` as soon as `documents` yields it.

    `passage_characters` is the maximum length of a passage in the `passages` format.
    """
    if output_format not in _FORMAT_MODULES:
        raise InvalidInputError(
            f"output_format must be one of {', '.join(FORMATS)}, but is {output_format!r}"
        )
    options = {"max_characters": passage_characters} if output_format == "passages" else {}
    module = import_module(f"{__name__}.{_FORMAT_MODULES[output_format]}")
    module.write_documents(documents, output, **options)
