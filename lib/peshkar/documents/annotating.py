"""Annotate a file or a preprocessed document with an `Annotator`, `Client` or `AsyncClient`."""

from collections.abc import Generator
from dataclasses import replace
from typing import Protocol, Unpack
lazy import asyncio

from peshkar.annotations import Document, Sentence
from peshkar.annotations.protocol import AnnotatorProtocol
from peshkar.annotations.request import AnnotateOptions
from peshkar.annotations.stream import SentenceStream, StreamState
from peshkar.documents.failures import UnreadableError
from peshkar.documents.files import FileSource, get_source_name, read_source_bytes
from peshkar.documents.mapping import SentenceMapper, map_document, map_record
from peshkar.documents.parser_pool import ParserProcessPool, get_shared_pool
from peshkar.documents.preprocessed import PreprocessedDocument


class StreamingAnnotator(Protocol):
    def annotate_stream(self, text: str, **options: Unpack[AnnotateOptions]) -> SentenceStream: ...


class AsyncAnnotator(Protocol):
    async def annotate(self, text: str, **options: Unpack[AnnotateOptions]) -> Document: ...


def read_file(
    path: FileSource, *, name: str | None = None, parsers: ParserProcessPool | None = None
) -> PreprocessedDocument:
    """Parse a path, bytes or a binary file in a child process, or raise `UnreadableError`.

    `name` defaults to the path or to the file's name. Error messages start with it, and its suffix
    marks HTML and unsupported files. `parsers` defaults to a pool that this process shares.
    """
    name = get_source_name(path, name)
    try:
        return (parsers or get_shared_pool()).preprocess_document(read_source_bytes(path), name)
    except UnreadableError as error:
        raise UnreadableError(error.cause, f"{name}: {error}" if name else str(error)) from None


def annotate_file(
    annotator: AnnotatorProtocol,
    path: FileSource,
    *,
    name: str | None = None,
    parsers: ParserProcessPool | None = None,
    **options: Unpack[AnnotateOptions],
) -> Document:
    """Annotate a PDF, DOCX, HTML or text file, or raise `UnreadableError`.

    `path`, `name` and `parsers` are passed to `read_file`, and `options` to `annotator.annotate`.
    The `id` of the result is `name`.
    """
    preprocessed = read_file(path, name=name, parsers=parsers)
    document = annotate_preprocessed(annotator, preprocessed, **options)
    return replace(document, id=get_source_name(path, name))


async def annotate_file_async(
    client: AsyncAnnotator,
    path: FileSource,
    *,
    name: str | None = None,
    parsers: ParserProcessPool | None = None,
    **options: Unpack[AnnotateOptions],
) -> Document:
    """`annotate_file` for an `AsyncClient`. Reading and parsing do not block the event loop."""
    preprocessed = await asyncio.to_thread(read_file, path, name=name, parsers=parsers)
    document = await client.annotate(preprocessed.clean_text, **options)
    document = await asyncio.to_thread(map_document, preprocessed, document)
    return replace(document, id=get_source_name(path, name))


class FileSentenceStream(SentenceStream):
    """A `SentenceStream` of a file. Offsets refer to `text`, which is available at once."""

    def __init__(self, stream: SentenceStream, preprocessed: PreprocessedDocument) -> None:
        super().__init__(self._generate_sentences(stream, preprocessed), StreamState())
        self.text = preprocessed.text
        self.metadata = preprocessed.metadata
        self.ocr_pages = preprocessed.ocr_pages

    def _generate_sentences(
        self, stream: SentenceStream, preprocessed: PreprocessedDocument
    ) -> Generator[Sentence]:
        with stream:
            for sentence in SentenceMapper(preprocessed).map_sentences(stream):
                self._state.model, self._state.model_version = stream.model, stream.model_version
                yield sentence
            self._state.record = map_record(preprocessed, stream.record)


def annotate_file_stream(
    annotator: StreamingAnnotator,
    path: FileSource,
    *,
    name: str | None = None,
    parsers: ParserProcessPool | None = None,
    **options: Unpack[AnnotateOptions],
) -> FileSentenceStream:
    """Parse a file, and return a stream of the sentences that `annotate_file` would return."""
    preprocessed = read_file(path, name=name, parsers=parsers)
    stream = annotator.annotate_stream(preprocessed.clean_text, **options)
    return FileSentenceStream(stream, preprocessed)


def annotate_preprocessed(
    annotator: AnnotatorProtocol,
    preprocessed: PreprocessedDocument,
    **options: Unpack[AnnotateOptions],
) -> Document:
    """Annotate `preprocessed.clean_text` and map the result's offsets to `preprocessed.text`."""
    return map_document(preprocessed, annotator.annotate(preprocessed.clean_text, **options))
