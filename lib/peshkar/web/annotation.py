"""Annotate one parsed upload through the gateway, and send the response."""

import asyncio
from collections.abc import Iterator
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial
from itertools import tee

from peshkar.annotations import Document, Sentence
from peshkar.annotations.request import AnnotateOptions
from peshkar.client import AsyncClient
from peshkar.documents import PreprocessedDocument, map_document
from peshkar.documents.mapping import SentenceMapper
from peshkar.web.events import Event, build_sentence_event, encode_event
from peshkar.web.exchange import HttpExchange
from peshkar.web.outputs import JSON_LINES_MEDIA_TYPE, build_output_headers, render_document
from peshkar.web.parameters import Parameters
from peshkar.web.threads import transform_in_thread


@dataclass(frozen=True)
class AnnotationJob:
    """`source` is a `str` if the caller supplied sentence offsets, which preprocessing would move.

    Mapping and rendering run in threads, so that a long document does not block other requests.
    """

    client: AsyncClient
    source: PreprocessedDocument | str
    document_id: str
    parameters: Parameters
    options: AnnotateOptions

    @property
    def text(self) -> str:
        return self.source if isinstance(self.source, str) else self.source.text

    @property
    def clean_text(self) -> str:
        return self.source if isinstance(self.source, str) else self.source.clean_text

    async def send_document(self, exchange: HttpExchange) -> None:
        (output_format,) = self.parameters.format
        annotated = await self.client.annotate(
            self.clean_text, timeout=self.parameters.timeout, **self.options
        )

        def render_body() -> bytes:
            document = self._map_document(annotated)
            return render_document(document, output_format, self.parameters).encode()

        body = await asyncio.to_thread(render_body)
        headers = build_output_headers(self.document_id, output_format)
        await exchange.start_response(200, headers | {"Content-Length": str(len(body))})
        await exchange.send_body(body)

    async def send_stream(self, exchange: HttpExchange) -> None:
        async def send_event(event: Event) -> None:
            await exchange.send_lines(encode_event(event))

        # nginx buffers a response unless it has this header.
        headers = {"Content-Type": JSON_LINES_MEDIA_TYPE, "X-Accel-Buffering": "no"}
        await exchange.start_response(200, headers)
        text = self.text
        await send_event(
            {"event": "start", "id": self.document_id, "characters": len(text), "text": text}
        )
        annotated = await self._stream_sentences(exchange)
        document = await asyncio.to_thread(self._map_document, annotated)
        for name in self.parameters.format:
            content = await asyncio.to_thread(render_document, document, name, self.parameters)
            await send_event({"event": "output", "format": name, "content": content})
        await send_event(
            {
                "event": "end",
                "model": document.model,
                "model_version": document.model_version,
                "record": document.record,
            }
        )

    async def _stream_sentences(self, exchange: HttpExchange) -> Document:
        """Send each sentence as it arrives, and return the document of `clean_text`."""
        sentences: list[Sentence] = []
        async with (
            self.client.annotate_stream(
                self.clean_text, timeout=self.parameters.timeout, **self.options
            ) as stream,
            aclosing(
                transform_in_thread(stream, partial(self._encode_sentences, sentences))
            ) as lines,
        ):
            async for batch in lines:
                await exchange.send_lines(b"".join(batch))
        return Document(
            self.clean_text, tuple(sentences), stream.model, stream.model_version, stream.record
        )

    def _encode_sentences(
        self, received: list[Sentence], sentences: Iterator[Sentence]
    ) -> Iterator[bytes]:
        """Yield the event of each mapped sentence, then extend `received` with `sentences`."""
        sentences, copies = tee(sentences)
        if not isinstance(self.source, str):
            sentences = SentenceMapper(self.source).map_sentences(sentences)
        yield from (encode_event(build_sentence_event(sentence)) for sentence in sentences)
        received += copies

    def _map_document(self, annotated: Document) -> Document:
        if not isinstance(self.source, str):
            annotated = map_document(self.source, annotated)
        return replace(annotated, id=self.document_id)
