"""The `passages` format: runs of whole sentences for retrieval, as JSON Lines."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TextIO
lazy import hashlib

from peshkar.annotations import Document, Record, Role
from peshkar.annotations.record import Opinion, Precedent, Provision
from peshkar.errors import InvalidInputError
lazy from peshkar.export.citation import get_case_name, get_citation
lazy from peshkar.export.encoding import encode_json, format_single_line
lazy from peshkar.export.passage_boundaries import partition_sentences
lazy from peshkar.export.sentence_context import SentenceContext, build_sentence_contexts
lazy from peshkar.export.sentence_text import get_visible_text

DEFAULT_PASSAGE_CHARACTERS = 2_000


@dataclass(frozen=True, slots=True)
class PassageSentence:
    start: int
    end: int
    role: Role | None
    quoted: bool


@dataclass(frozen=True, slots=True)
class PassageProvision:
    provision: str
    statute: str | None


@dataclass(frozen=True, slots=True)
class PassagePrecedent:
    key: str
    name: str | None


@dataclass(frozen=True, slots=True)
class RetrievalPassage:
    """Consecutive sentences. `id` depends only on the document's text and on `start` and `end`.

    `text` has no page boilerplate and no repeated whitespace. `role` and `quoted` are the values
    that cover most of it.
    """

    id: str
    document_id: str
    start: int
    end: int
    text: str
    role: Role | None
    quoted: bool
    opinion: Opinion | None
    pages: tuple[int, ...]
    paragraphs: tuple[str, ...]
    case_name: str | None
    citation: str | None
    provisions: tuple[PassageProvision, ...]
    precedents: tuple[PassagePrecedent, ...]
    sentences: tuple[PassageSentence, ...]


def split_passages(
    document: Document, max_characters: int = DEFAULT_PASSAGE_CHARACTERS
) -> list[RetrievalPassage]:
    """Partition the sentences of `document`. Only a single sentence exceeds `max_characters`."""
    if max_characters < 1:
        raise InvalidInputError(f"max_characters must be at least 1, but is {max_characters}")
    contexts = build_sentence_contexts(document)
    texts = [format_single_line(get_visible_text(sentence)) for sentence in document.sentences]
    builder = _PassageBuilder(document)
    return [
        builder.build_passage(contexts[indices], texts[indices])
        for indices in partition_sentences(contexts, [*map(len, texts)], max_characters)
    ]


def write_documents(documents: Iterable[Document], output: TextIO, max_characters: int) -> None:
    for document in documents:
        passages = split_passages(document, max_characters)
        output.writelines(encode_json(passage) + "\n" for passage in passages)
        output.flush()


class _MentionIndex[T: (Provision, Precedent)]:
    def __init__(self, items: Sequence[T]) -> None:
        self._items: Sequence[T] = items
        self._mentions = sorted(
            (mention.start, index) for index, item in enumerate(items) for mention in item.mentions
        )

    def find_items(self, start: int, end: int) -> list[T]:
        """Return the items with a mention that starts in [`start`, `end`), in that order."""
        first, last = (bisect_left(self._mentions, (offset, 0)) for offset in (start, end))
        indices = _get_unique_values(index for _, index in self._mentions[first:last])
        return [self._items[index] for index in indices]


class _PassageBuilder:
    def __init__(self, document: Document) -> None:
        record = document.record or Record()
        self._document_id = document.id
        self._text_hash = hashlib.sha256(document.text.encode()).hexdigest()[:16]
        self._case_name, self._citation = get_case_name(record.case), get_citation(record.case)
        self._provisions = _MentionIndex(record.provisions)
        self._precedents = _MentionIndex(record.precedents)

    def build_passage(
        self, contexts: Sequence[SentenceContext], texts: Sequence[str]
    ) -> RetrievalPassage:
        sentences = [context.sentence for context in contexts]
        start, end = sentences[0].start, sentences[-1].end
        return RetrievalPassage(
            id=f"{self._text_hash}-{start}-{end}",
            document_id=self._document_id,
            start=start,
            end=end,
            text=" ".join(texts),
            role=_get_main_value((sentence.role for sentence in sentences), texts),
            quoted=_get_main_value((context.is_quoted for context in contexts), texts),
            opinion=contexts[0].opinion,
            pages=_get_unique_values(sentence.page for sentence in sentences),
            paragraphs=_get_unique_values(sentence.paragraph for sentence in sentences),
            case_name=self._case_name,
            citation=self._citation,
            provisions=tuple(
                PassageProvision(item.provision, item.statute)
                for item in self._provisions.find_items(start, end)
            ),
            precedents=tuple(
                PassagePrecedent(item.key, item.name)
                for item in self._precedents.find_items(start, end)
            ),
            sentences=tuple(
                PassageSentence(sentence.start, sentence.end, sentence.role, context.is_quoted)
                for sentence, context in zip(sentences, contexts, strict=True)
            ),
        )


def _get_main_value[T: Hashable](values: Iterable[T], texts: Sequence[str]) -> T:
    """Return the value whose `texts` are longest in total."""
    lengths: Counter[T] = Counter()
    for value, text in zip(values, texts, strict=True):
        lengths[value] += len(text)
    return lengths.most_common(1)[0][0]


def _get_unique_values[T: Hashable](values: Iterable[T | None]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(value for value in values if value is not None))
