"""Merge the predictions of chunks into one sequence of sentences, without gaps or overlaps."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from unicodedata import category

from peshkar.annotations import LABELS, ROLES, Entity, Sentence
from peshkar.annotations.predictions import Predictions, SentencePrediction
from peshkar.chunks.chunker import Chunk


class ChunkMerger:
    """Merges chunks in order. At a chunk boundary, the earlier chunk takes precedence."""

    def __init__(self) -> None:
        self._emitted_end = 0

    def add_chunk(self, chunk: Chunk, predictions: Predictions) -> list[Sentence]:
        """Return the new sentences of `chunk`, with document offsets."""
        start, end = self._emitted_end - chunk.offset, chunk.core_end - chunk.offset
        return self.add_sentences(
            _build_sentence(chunk, prediction)
            for prediction in predictions
            if prediction.end > start and prediction.start < end
        )

    def add_sentences(self, sentences: Iterable[Sentence]) -> list[Sentence]:
        """Return the parts of `sentences` that follow all previously returned sentences."""
        new_sentences = list(_clip_sentences(sentences, self._emitted_end))
        if new_sentences:
            self._emitted_end = new_sentences[-1].end
        return new_sentences


def merge_chunks(results: Iterable[tuple[Chunk, Predictions]]) -> tuple[str, list[Sentence]]:
    """Return a document's text and sentences, given the `results` of all its chunks in order."""
    merger, cores, sentences, core_start = ChunkMerger(), [], [], 0
    for chunk, predictions in results:
        cores.append(chunk.passage.text[core_start - chunk.offset : chunk.core_end - chunk.offset])
        sentences += merger.add_chunk(chunk, predictions)
        core_start = chunk.core_end
    return "".join(cores), sentences


def _clip_sentences(sentences: Iterable[Sentence], min_offset: int) -> Iterator[Sentence]:
    for sentence in sentences:
        if sentence.start >= min_offset:
            yield sentence
        elif text := _strip_leading_invisible(sentence.text[min_offset - sentence.start :]):
            start = sentence.end - len(text)
            entities = tuple(entity for entity in sentence.entities if entity.start >= start)
            yield replace(sentence, start=start, text=text, entities=entities)


def _strip_leading_invisible(text: str) -> str:
    for offset, character in enumerate(text):
        if not character.isspace() and category(character) not in ("Cc", "Cf"):
            return text[offset:]
    return ""


def _build_sentence(chunk: Chunk, prediction: SentencePrediction) -> Sentence:
    text, offset = chunk.passage.text, chunk.offset
    return Sentence(
        offset + prediction.start,
        offset + prediction.end,
        text[prediction.start : prediction.end],
        None if prediction.role is None else ROLES[prediction.role],
        prediction.confidence,
        None if prediction.runner_up is None else ROLES[prediction.runner_up],
        tuple(
            Entity(offset + start, offset + end, LABELS[label], text[start:end], confidence)
            for start, end, label, confidence in prediction.entities
        ),
    )
