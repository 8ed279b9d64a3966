"""Split streamed text into overlapping chunks, independently of its fragment boundaries."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from io import StringIO

from peshkar.annotations import MAX_DOCUMENT_CHARACTERS, MAX_SENTENCE_CHARACTERS
from peshkar.annotations.predictions import Passage
from peshkar.annotations.request import Request, check_document_length
from peshkar.errors import InvalidInputError

# A chunk is a core with context on both sides. The cores partition the text.
CORE_CHARACTERS = 32_000
# The first core of a long text is short, to reduce the latency of the first sentences.
FIRST_CORE_CHARACTERS = 12_000
# The context is long enough that a sentence that starts in a core ends within its chunk.
CONTEXT_CHARACTERS = MAX_SENTENCE_CHARACTERS + 500


@dataclass(frozen=True, slots=True)
class Chunk:
    """A passage that starts at `offset` in the document. `last` is true for the final chunk.

    It provides the sentences that start before `core_end` and that no previous chunk provided.
    The field names are part of the queue protocol.
    """

    passage: Passage
    offset: int
    core_end: int
    last: bool

    @property
    def is_entire_document(self) -> bool:
        return self.last and self.offset == 0


class Chunker:
    """Call `feed_text` for each fragment, then `flush_last_chunk`.

    It buffers about one chunk and one fragment at a time.
    """

    def __init__(self, request: Request, max_characters: int = MAX_DOCUMENT_CHARACTERS) -> None:
        self.character_count = 0
        self._request, self._max_characters = request, max_characters
        self._spans = None if request.sentences is None else tuple(request.sentences)
        self._buffer, self._buffer_offset, self._core_start = StringIO(newline=""), 0, 0
        self._split_threshold = self._compute_split_threshold()

    def feed_text(self, fragment: str) -> Iterator[Chunk]:
        """Append `fragment` to the text, and yield the chunks that it completes."""
        self.character_count += len(fragment)
        check_document_length(self.character_count, self._max_characters)
        self._buffer.write(fragment)
        if self.character_count > self._split_threshold:
            text = self._buffer.getvalue()
            while self.character_count > self._split_threshold:
                core_length = CORE_CHARACTERS if self._core_start else FIRST_CORE_CHARACTERS
                yield self._create_chunk(text, self._find_core_end(core_length))
            next_offset = self._core_start - CONTEXT_CHARACTERS
            self._buffer = StringIO(newline="")
            self._buffer.write(text[next_offset - self._buffer_offset :])
            self._buffer_offset = next_offset

    def flush_last_chunk(self) -> Chunk:
        """Return the last chunk, whose passage is empty if the text is empty."""
        if self._spans and (span := self._spans[-1])[1] > self.character_count:
            raise InvalidInputError(
                f"sentences[{len(self._spans) - 1}]={span} ends after the text, which has "
                f"{self.character_count:,} characters: count offsets in Unicode code points"
            )
        return self._create_chunk(self._buffer.getvalue(), self.character_count)

    def _compute_split_threshold(self) -> int:
        """Return the text length up to which the remaining text fits in one chunk."""
        return self._find_core_end(CORE_CHARACTERS) + CONTEXT_CHARACTERS

    def _find_core_end(self, core_length: int) -> int:
        """Return the end of the next core, extended to the end of a caller-supplied sentence."""
        end = self._core_start + core_length
        if self._spans and (span_count := bisect_left(self._spans, (end, 0))):
            return max(end, self._spans[span_count - 1][1])
        return end

    def _create_chunk(self, buffered_text: str, core_end: int) -> Chunk:
        start = max(self._core_start - CONTEXT_CHARACTERS, 0)
        end = min(core_end + CONTEXT_CHARACTERS, self.character_count)
        passage = Passage(
            buffered_text[start - self._buffer_offset : end - self._buffer_offset],
            self._request.roles,
            self._request.entities,
            self._clip_spans(start, end),
        )
        self._core_start = core_end
        self._split_threshold = self._compute_split_threshold()
        return Chunk(passage, start, core_end, core_end == self.character_count)

    def _clip_spans(self, start: int, end: int) -> tuple[tuple[int, int], ...] | None:
        """Return the caller's spans clipped to [start, end), with offsets relative to `start`."""
        if self._spans is None:
            return None
        first_index = bisect_right(self._spans, start, key=lambda span: span[1])
        return tuple(
            (max(span_start, start) - start, min(span_end, end) - start)
            for span_start, span_end in self._spans[
                first_index : bisect_left(self._spans, (end, 0))
            ]
        )
