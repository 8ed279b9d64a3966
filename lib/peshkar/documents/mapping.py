"""Map annotations of the clean text to a file's `text`, and add pages and paragraph numbers."""

import heapq
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass, replace
from itertools import accumulate, pairwise
from operator import attrgetter, itemgetter
from typing import Any

from peshkar.annotations import Document, Entity, Record, Sentence, Span
from peshkar.annotations.record import Fact
from peshkar.documents.paragraphs import find_paragraph_starts
from peshkar.documents.preprocessed import PreprocessedDocument
from peshkar.text.footnotes import SUPERSCRIPT_DIGITS
from peshkar.text.spans import OffsetRange, drop_overlaps, trim_span

MARKER_CHARACTERS = SUPERSCRIPT_DIGITS + " \n"


def map_document(preprocessed: PreprocessedDocument, document: Document) -> Document:
    """Map `document`, which annotates `preprocessed.clean_text`, to `preprocessed.text`."""
    return replace(
        document,
        text=preprocessed.text,
        sentences=tuple(SentenceMapper(preprocessed).map_sentences(document.sentences)),
        record=map_record(preprocessed, document.record),
        metadata=preprocessed.metadata,
        ocr_pages=preprocessed.ocr_pages,
        omitted=tuple(Span(*span) for span in preprocessed.omitted),
        footnotes=preprocessed.footnotes,
    )


def map_record(preprocessed: PreprocessedDocument, record: Record | None) -> Record | None:
    if record is None:
        return None
    if preprocessed.text != preprocessed.clean_text:
        record = SpanMapper(preprocessed).map_record_node(record)
    return _add_header_citation(preprocessed, record)


def _add_header_citation(preprocessed: PreprocessedDocument, record: Record) -> Record:
    """Default to the headers' neutral citation. Its span is (0, 0) if it is not in `text`."""
    citation = preprocessed.metadata.get("neutral_citation")
    if not citation or record.case.neutral_citation:
        return record
    start = preprocessed.text.find(citation)
    fact = Fact(citation, start, start + len(citation)) if start >= 0 else Fact(citation, 0, 0)
    return replace(record, case=replace(record.case, neutral_citation=fact))


class SpanMapper:
    """Maps spans of the clean text to the source of a plain text, in which footnotes stay."""

    def __init__(self, preprocessed: PreprocessedDocument) -> None:
        self._preprocessed = preprocessed
        self._boundaries = [offset for span in preprocessed.footnote_spans for offset in span]

    def map_span(self, start: int, end: int) -> OffsetRange:
        """Map a span. One that crosses a footnote boundary keeps the side on which it starts."""
        preprocessed = self._preprocessed
        assert preprocessed.normalised_to_source
        if boundaries := self._get_inner_boundaries(start, end):
            if self._is_in_footnote(start):
                end = boundaries[0]
            elif self._is_in_footnote(end - 1):
                end = self._find_body_end(boundaries)
        span = preprocessed.clean_to_normalised.map_span(
            trim_span(preprocessed.clean_text, start, end)
        )
        return preprocessed.normalised_to_source.map_span(span)

    def map_record_node(self, node: Any) -> Any:
        """Recursively map every `start` and `end` field in `node`."""
        if isinstance(node, tuple):
            return tuple(map(self.map_record_node, node))
        if not is_dataclass(node) or isinstance(node, type):
            return node
        values = {
            field.name: self.map_record_node(getattr(node, field.name)) for field in fields(node)
        }
        if values.get("start") is not None:
            values["start"], values["end"] = self.map_span(values["start"], values["end"])
        return replace(node, **values)

    def _find_body_end(self, boundaries: list[int]) -> int:
        """Return the start of the last run of footnotes. `boundaries` end with a footnote start."""
        index, text = len(boundaries) - 1, self._preprocessed.clean_text
        while index >= 2 and not text[boundaries[index - 1] : boundaries[index]].strip():
            index -= 2
        return boundaries[index]

    def _get_inner_boundaries(self, start: int, end: int) -> list[int]:
        """Return the footnote boundaries strictly between `start` and `end`."""
        boundaries = self._boundaries
        return boundaries[bisect_right(boundaries, start) : bisect_left(boundaries, end)]

    def _is_in_footnote(self, offset: int) -> bool:
        return bisect_right(self._boundaries, offset) % 2 == 1


class SentenceMapper(SpanMapper):
    """Maps sentences incrementally, so that a stream and a whole document give the same result."""

    def __init__(self, preprocessed: PreprocessedDocument) -> None:
        super().__init__(preprocessed)
        self._paragraphs = find_paragraph_starts(
            preprocessed.clean_text, preprocessed.footnote_spans
        )

    def map_sentences(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        parts = (
            self._add_position(part)
            for sentence in sentences
            for part in self._split_sentence(sentence)
        )
        if self._preprocessed.text == self._preprocessed.clean_text:
            return parts
        return self._map_in_source_order(parts)

    def _split_sentence(self, sentence: Sentence) -> Iterator[Sentence]:
        """Split at footnote boundaries, which the model misses if a footnote has no full stop."""
        text = self._preprocessed.clean_text
        boundaries = self._get_inner_boundaries(sentence.start, sentence.end)
        if not (boundaries or self._boundaries):
            yield sentence
            return
        for span in pairwise([sentence.start, *boundaries, sentence.end]):
            start, end = trim_span(text, *span)
            entities = [
                _strip_markers(entity, text, min(entity.end, end))
                for entity in sentence.entities
                if start <= entity.start < end
            ]
            if start < end:
                entities = [entity for entity in entities if entity.text]
                yield _replace_span(replace(sentence, entities=tuple(entities)), text, start, end)

    def _add_position(self, sentence: Sentence) -> Sentence:
        page_starts = self._preprocessed.page_starts
        offset = self._preprocessed.clean_to_normalised.map_start(sentence.start)
        page_count = bisect_right(page_starts, offset, key=itemgetter(0))
        # A heading without a full stop is often merged with the next paragraph's first sentence.
        midpoint = (sentence.start + sentence.end) // 2
        paragraph_count = bisect_right(self._paragraphs, midpoint, key=attrgetter("offset"))
        has_paragraph = paragraph_count and not self._is_in_footnote(sentence.start)
        return replace(
            sentence,
            page=page_starts[page_count - 1][1] if page_count else None,
            paragraph=self._paragraphs[paragraph_count - 1].label if has_paragraph else None,
        )

    def _map_in_source_order(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        """Buffer each mapped sentence until no later one can start before it ends."""
        offset_map = self._preprocessed.clean_to_normalised
        to_source = self._preprocessed.normalised_to_source
        assert to_source
        source_length = len(self._preprocessed.text)
        starts = [to_source.map_start(start) for start, _ in reversed(offset_map.source_spans)]
        min_later_starts = [*accumulate(starts, min, initial=source_length)][::-1]
        pending: list[tuple[int, int, Sentence]] = []
        for sentence in sentences:
            mapped = self._map_sentence(sentence)
            heapq.heappush(pending, (mapped.start, sentence.start, mapped))
            next_segment = bisect_left(offset_map.output_starts, sentence.end)
            yield from _pop_sentences(pending, min(mapped.end, min_later_starts[next_segment]))
        yield from _pop_sentences(pending, source_length)

    def _map_sentence(self, sentence: Sentence) -> Sentence:
        text, omitted = self._preprocessed.text, self._preprocessed.omitted
        start, end = self.map_span(sentence.start, sentence.end)
        first, last = (bisect_left(omitted, (offset, 0)) for offset in (start, end))
        return replace(
            _replace_span(sentence, text, start, end),
            entities=tuple(
                _replace_span(entity, text, *self.map_span(entity.start, entity.end))
                for entity in sentence.entities
            ),
            omitted=tuple(Span(span[0], min(span[1], end)) for span in omitted[first:last]),
        )


def _pop_sentences(pending: list[tuple[int, int, Sentence]], max_end: int) -> Iterator[Sentence]:
    """Pop the sentences that end by `max_end`, each merged with the footnotes inside its span."""
    while pending and pending[0][2].end <= max_end:
        sentence = heapq.heappop(pending)[2]
        while pending and pending[0][0] < sentence.end:
            entities = sentence.entities + heapq.heappop(pending)[2].entities
            sentence = replace(sentence, entities=_remove_overlaps(entities))
        yield sentence


def _strip_markers(entity: Entity, text: str, end: int) -> Entity:
    """Truncate `entity` at `end`, and exclude a footnote marker or label at either of its ends."""
    segment = text[entity.start : end]
    start = end - len(segment.lstrip(MARKER_CHARACTERS))
    return _replace_span(entity, text, start, start + len(segment.strip(MARKER_CHARACTERS)))


def _remove_overlaps(entities: tuple[Entity, ...]) -> tuple[Entity, ...]:
    """Sort `entities`, and drop those of a footnote inside an entity that crosses a page break."""
    return tuple(drop_overlaps(entities))


def _replace_span[T: (Sentence, Entity)](annotation: T, text: str, start: int, end: int) -> T:
    return replace(annotation, start=start, end=end, text=text[start:end])
