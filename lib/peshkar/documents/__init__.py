"""Extract the text of PDF, DOCX, HTML and text files, and remove its page boilerplate."""

from peshkar.documents.annotating import (
    FileSentenceStream,
    annotate_file,
    annotate_file_async,
    annotate_file_stream,
    annotate_preprocessed,
    read_file,
)
from peshkar.documents.failures import ErrorCode, UnreadableError
from peshkar.documents.files import preprocess_document
from peshkar.documents.mapping import map_document
from peshkar.documents.parser_pool import ParserProcessPool
from peshkar.documents.preprocessed import PreprocessedDocument

__all__ = [
    "ErrorCode",
    "FileSentenceStream",
    "ParserProcessPool",
    "PreprocessedDocument",
    "UnreadableError",
    "annotate_file",
    "annotate_file_async",
    "annotate_file_stream",
    "annotate_preprocessed",
    "map_document",
    "preprocess_document",
    "read_file",
]
