"""The options of an annotation call, and the input validation that all interfaces share."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypedDict

from peshkar.annotations.limits import MAX_DOCUMENT_CHARACTERS, MAX_SENTENCE_SPAN_CHARACTERS
from peshkar.errors import InvalidInputError, TooLargeError

# A complete text, or its consecutive fragments.
type TextSource = str | Iterable[str]
# Maps the lookup key of a title or a short form to the statutes that it can refer to.
StatuteTable = Mapping[str, tuple[str, ...]]


class AnnotateOptions(TypedDict, total=False):
    """The keyword options of `annotate` and `annotate_stream`: the fields of `Request`."""

    model: str
    roles: bool
    entities: bool
    record: bool
    sentences: Iterable[tuple[int, int]] | None
    model_version: str
    bulk: bool
    statutes: StatuteTable | None
    brief: int | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """The validated options of a call.

    `sentences` are caller-supplied (start, end) spans, each of which produces one sentence.
    `model_version` requires that version of the model, and `bulk` selects the bulk queue.

    `statutes` (from `load_statutes`) and `brief` (a sentence count) configure the record, and
    either one makes `record` true. Otherwise `record` is false without both `roles` and `entities`.
    """

    model: str = ""
    roles: bool = True
    entities: bool = True
    record: bool = True
    sentences: Iterable[tuple[int, int]] | None = None
    model_version: str = ""
    bulk: bool = False
    statutes: StatuteTable | None = None
    brief: int | None = None

    def __post_init__(self) -> None:
        if not (self.roles or self.entities):
            raise InvalidInputError(
                f"roles={self.roles!r} and entities={self.entities!r}: at least one must be true"
            )
        if self.brief is not None and self.brief < 0:
            raise InvalidInputError(f"brief must be at least 0, got {self.brief} sentences")
        has_record_options = bool(self.statutes) or self.brief is not None
        object.__setattr__(
            self, "record", has_record_options or (self.record and self.roles and self.entities)
        )
        if self.sentences is not None:
            object.__setattr__(self, "sentences", tuple(_validate_spans(self.sentences)))


def _validate_spans(spans: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    previous_end = 0
    for index, (start, end) in enumerate(spans):
        description = f"sentences[{index}]=({start}, {end})"
        if start < 0 or end <= start:
            raise InvalidInputError(f"{description} must have 0 <= start < end")
        if start < previous_end:
            raise InvalidInputError(
                f"{description} starts before the previous span ends, at {previous_end}: "
                "sort the spans and remove overlaps"
            )
        if end - start > MAX_SENTENCE_SPAN_CHARACTERS:
            raise InvalidInputError(
                f"{description} is longer than {MAX_SENTENCE_SPAN_CHARACTERS:,} characters: "
                "split it"
            )
        previous_end = end
        yield int(start), int(end)


def check_document_length(length: int, max_characters: int = MAX_DOCUMENT_CHARACTERS) -> None:
    """Raise TooLargeError if `length`, the number of characters so far, exceeds the limit."""
    if length > max_characters:
        raise TooLargeError(
            f"text has at least {length:,} characters, which exceeds the limit of "
            f"{max_characters:,} characters: split the document"
        )


def iterate_fragments(text: TextSource, max_characters: int) -> Iterator[str]:
    """Yield `text` as validated, non-empty fragments of at most `max_characters`."""
    offset = 0
    for fragment in [text] if isinstance(text, str | bytes | bytearray) else text:
        yield from split_fragment(fragment, max_characters, offset)
        offset += len(fragment)


def split_fragment(fragment: object, max_characters: int, offset: int) -> Iterator[str]:
    """Validate `fragment`, which starts at `offset` in the text, and split it to size."""
    if not isinstance(fragment, str):
        raise InvalidInputError(
            f"text must be a str or an iterable of str, got {type(fragment).__name__}: "
            "decode it first"
        )
    check_document_length(offset + len(fragment))
    for start in range(0, len(fragment), max_characters):
        part = fragment[start : start + max_characters]
        try:
            part.encode()
        except UnicodeEncodeError as error:
            raise InvalidInputError(
                f"text has a lone surrogate at offset {offset + start + error.start}: "
                "check the encoding that it was decoded with"
            ) from None
        yield part
