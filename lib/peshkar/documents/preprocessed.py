"""The model's input text for a file, with the data that maps its offsets to the file's text."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from peshkar.annotations import Footnote, Span
from peshkar.documents.boilerplate import detect_layout
from peshkar.documents.characters import normalise_characters
from peshkar.documents.cleaning import build_clean_text
from peshkar.documents.extracted import ExtractedText
from peshkar.text.spans import OffsetMap, OffsetRange, merge_spans


@dataclass(frozen=True, slots=True)
class PreprocessedDocument:
    """A document in three coordinate systems: source, normalised and clean.

    The source is the extracted text, and the normalised text is that of `normalise_characters`.
    `clean_text`, the model's input, has no boilerplate. Result offsets refer to `text`, which is
    the source for plain text, and otherwise `clean_text` (`normalised_to_source` is then None).

    `page_starts` (offset, page number) refer to the normalised text, `footnote_spans` (sorted) to
    `clean_text`, and `footnotes` and `omitted` to `text`.
    """

    text: str
    clean_text: str
    clean_to_normalised: OffsetMap
    normalised_to_source: OffsetMap | None
    page_starts: list[tuple[int, int]]
    footnote_spans: list[OffsetRange]
    footnotes: tuple[Footnote, ...]
    omitted: list[OffsetRange]
    metadata: Mapping[str, str]
    ocr_pages: tuple[int, ...]

    @classmethod
    def from_extracted_text(cls, extracted: ExtractedText) -> Self:
        normalised_text, normalised_to_source = normalise_characters(extracted.text)
        layout = detect_layout(
            normalised_text,
            is_paginated=extracted.is_paginated,
            header_footer_text=extracted.header_footer_text,
        )
        clean = build_clean_text(normalised_text, layout)
        is_plain_text = extracted.is_plain_text
        map_span = normalised_to_source.map_span if is_plain_text else clean.locate_span
        notes = layout.footnotes.notes
        footnote_spans = [
            span
            for note in notes
            for span in (
                map(clean.locate_span, note.parts)
                if is_plain_text
                else [(clean.locate_span(note.parts[0])[0], clean.locate_span(note.parts[-1])[1])]
            )
        ]
        removed_spans = merge_spans(
            [*layout.boilerplate_spans, *layout.footnotes.markers], normalised_text
        )
        return cls(
            text=extracted.text if is_plain_text else clean.text,
            clean_text=clean.text,
            clean_to_normalised=clean.offset_map,
            normalised_to_source=normalised_to_source if is_plain_text else None,
            page_starts=layout.page_starts,
            footnote_spans=sorted(footnote_spans),
            footnotes=tuple(
                Footnote(
                    note.number,
                    note.marker and Span(*map_span(note.marker)),
                    tuple(Span(*map_span(part)) for part in note.parts),
                )
                for note in notes
            ),
            omitted=[*map(map_span, removed_spans)] if is_plain_text else [],
            metadata={**layout.metadata, **extracted.metadata},
            ocr_pages=extracted.ocr_pages,
        )
