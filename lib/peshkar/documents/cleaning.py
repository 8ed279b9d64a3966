"""Build the model's input: remove boilerplate, and move footnotes to the next sentence end."""

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator

from peshkar.documents.boilerplate import PageLayout
from peshkar.documents.boilerplate.footnotes import DetectedFootnote
from peshkar.documents.extracted import SMALL_PRINT_SEPARATOR
from peshkar.legal.party_names import VERSUS_PATTERN
from peshkar.text.footnotes import SUPERSCRIPT_DIGITS, TO_SUPERSCRIPT
from peshkar.text.spans import (
    OffsetRange,
    complement_spans,
    concatenate_spans,
    merge_spans,
    trim_span,
)
lazy from peshkar.legal.citation_parser import find_citations

SENTENCE_END_PATTERN = re.compile(
    rf"""
    # Terminal punctuation after a word that is not an abbreviation, a year, a bracket or a quote.
    (?: \b[a-z]{{2,}}(?<!\bvs)(?<!\bno)(?<!\bviz) | [A-Za-z]{{6}} | \d{{4}} | \bAct | \bCourt
      | [)\]”’"{SUPERSCRIPT_DIGITS}] )
    [.?!] [”’")\]{SUPERSCRIPT_DIGITS}]* (?= \s+[A-Z0-9“"(•] | \s*\Z )
    # Punctuation at the end of a line that is followed by a numbered paragraph.
    | [.:;] [-”’"]* (?= [ ]*\n\s*\d+\.\s )
    """,
    re.VERBOSE,
)
MAX_CITATION_FOOTNOTE_CHARACTERS = 300


class CleanText:
    """The clean text, and `offset_map` from it to the text that it was built from."""

    def __init__(self, source: str, parts: Iterable[OffsetRange | str]) -> None:
        text, self.offset_map = concatenate_spans(source, parts)
        # The training data has neither of these separators.
        self.text = text.replace("\f", "\n").replace(SMALL_PRINT_SEPARATOR, "\n")
        self._segments = sorted(
            zip(self.offset_map.source_spans, self.offset_map.output_starts, strict=True)
        )

    def locate_span(self, span: OffsetRange) -> OffsetRange:
        """Map a span of the source to the clean text. A removed span becomes an empty one."""
        return self._locate_offset(span[0], span[0] + 1), self._locate_offset(span[1], span[1])

    def _locate_offset(self, offset: int, limit: int) -> int:
        """Map `offset` through the last segment that starts before `limit` in the source."""
        index = max(bisect_left(self._segments, ((limit, 0), 0)) - 1, 0)
        (start, end), output_start = self._segments[index]
        return output_start + min(offset, end) - start


def build_clean_text(text: str, layout: PageLayout) -> CleanText:
    """Build the clean text, with footnotes in the form that `peshkar.text.footnotes` describes."""
    notes = layout.footnotes.notes
    retained_markers = {
        note.marker for note in notes if note.marker and _is_bare_citation(text, note)
    }
    text = _convert_to_superscript(text, sorted([*retained_markers, *(n.label for n in notes)]))
    removed_markers = [span for span in layout.footnotes.markers if span not in retained_markers]
    return CleanText(text, _generate_parts(text, layout, removed_markers))


def _is_bare_citation(text: str, note: DetectedFootnote) -> bool:
    """Whether `note` has a citation before any case name, so that the name is at its marker."""
    start = note.label[1]
    content = text[start : min(note.parts[0][1], start + MAX_CITATION_FOOTNOTE_CHARACTERS)]
    versus = VERSUS_PATTERN.search(content)
    return bool(find_citations(content[: versus.start()] if versus else content))


def _convert_to_superscript(text: str, spans: list[OffsetRange]) -> str:
    segments: list[str] = []
    offset = 0
    for start, end in spans:
        segments += text[offset:start], text[start:end].translate(TO_SUPERSCRIPT)
        offset = end
    return "".join(segments) + text[offset:]


def _generate_parts(
    text: str, layout: PageLayout, markers: list[OffsetRange]
) -> Iterator[OffsetRange | str]:
    """Yield the spans of `text` and the separators that make up the clean text, in order."""
    remaining_notes, deferred_notes = deque(layout.footnotes.notes), list[DetectedFootnote]()
    note_spans = [part for note in remaining_notes for part in note.parts]
    removed_spans = merge_spans([*layout.boilerplate_spans, *markers, *note_spans], text)
    if not removed_spans:
        yield 0, len(text)
        return
    body_spans = [trim_span(text, *span) for span in complement_spans(removed_spans, 0, len(text))]
    for (start, end), next_span in zip(body_spans, [*body_spans[1:], None], strict=True):
        if deferred_notes and (sentence_end := _find_sentence_end(text, start, end)):
            yield start, sentence_end
            yield from _generate_footnote_parts(deferred_notes, markers)
            start, deferred_notes = trim_span(text, sentence_end, end)[0], []
        yield start, end
        while remaining_notes and (not next_span or remaining_notes[0].label[0] < next_span[0]):
            deferred_notes.append(remaining_notes.popleft())
        if deferred_notes and (not next_span or _ends_sentence(text, (start, end), next_span)):
            yield from _generate_footnote_parts(deferred_notes, markers)
            deferred_notes = []
        elif next_span and start < end and next_span[0] < next_span[1]:
            yield _choose_separator(text, end, next_span[0], layout.boilerplate_spans)


def _find_sentence_end(text: str, start: int, end: int) -> int | None:
    """Return the offset of the first sentence end after `start`, if it is less than `end`."""
    match = SENTENCE_END_PATTERN.search(text, start, end)
    return match.end() if match and match.end() < end else None


def _ends_sentence(text: str, span: OffsetRange, next_span: OffsetRange) -> bool:
    suffix = text[max(span[0], span[1] - 30) : span[1]]
    context = f"{suffix}\n{text[next_span[0] : min(next_span[0] + 10, next_span[1])]}"
    return any(match.end() == len(suffix) for match in SENTENCE_END_PATTERN.finditer(context))


def _choose_separator(text: str, start: int, end: int, boilerplate_spans: list[OffsetRange]) -> str:
    """Return the whitespace that replaces the removed span [`start`, `end`)."""
    removed_text = text[start:end]
    if text[end] in ".,;:)]”’":
        return ""
    if any(separator in removed_text for separator in ("\n", "\f", SMALL_PRINT_SEPARATOR)):
        return "\n"
    index = bisect_left(boilerplate_spans, (start, start))
    is_marker = index == len(boilerplate_spans) or boilerplate_spans[index][0] >= end
    return (
        ""
        if is_marker
        and removed_text == removed_text.strip()
        and not (text[end].isalpha() or text[end].isdecimal())
        else " "
    )


def _generate_footnote_parts(
    notes: list[DetectedFootnote], markers: list[OffsetRange]
) -> Iterator[OffsetRange | str]:
    """Yield each of `notes` as a separate paragraph, without `markers`."""
    for note in notes:
        for index, (start, end) in enumerate(note.parts):
            yield "\n" if index else "\n\n"
            nested = markers[bisect_left(markers, (start, 0)) : bisect_left(markers, (end, 0))]
            yield from complement_spans(nested, start, end)
    yield "\n\n"
