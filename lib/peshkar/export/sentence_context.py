"""The opinion of each sentence, and whether the court quotes it."""

from bisect import bisect_left, bisect_right
from operator import attrgetter
from typing import NamedTuple

from peshkar.annotations import Document, Record, Sentence
from peshkar.annotations.record import Opinion, Quotation


class SentenceContext(NamedTuple):
    sentence: Sentence
    opinion: Opinion | None
    is_quoted: bool
    newline_count: int  # Between the previous sentence and this one.


def build_sentence_contexts(document: Document) -> list[SentenceContext]:
    record = document.record or Record()
    opinions = sorted(record.opinions, key=attrgetter("start"))
    quotations = sorted(record.quotations, key=attrgetter("start"))
    previous_ends = [0, *(sentence.end for sentence in document.sentences)]
    return [
        SentenceContext(
            sentence,
            _find_opinion(sentence, opinions),
            _is_quoted(sentence, quotations),
            document.text.count("\n", previous_end, sentence.start),
        )
        for sentence, previous_end in zip(document.sentences, previous_ends, strict=False)
    ]


def _find_opinion(sentence: Sentence, opinions: list[Opinion]) -> Opinion | None:
    """Return the opinion that contains the last character of `sentence`.

    The line that names an opinion's author is often merged with the sentence before it.
    """
    index = bisect_left(opinions, sentence.end, key=attrgetter("start")) - 1
    return opinions[index] if index >= 0 and sentence.start < opinions[index].end else None


def _is_quoted(sentence: Sentence, quotations: list[Quotation]) -> bool:
    """Return whether `quotations` cover more than half of `sentence`."""
    first = bisect_right(quotations, sentence.start, key=attrgetter("end"))
    last = bisect_left(quotations, sentence.end, key=attrgetter("start"))
    overlap = sum(
        min(quotation.end, sentence.end) - max(quotation.start, sentence.start)
        for quotation in quotations[first:last]
    )
    return 2 * overlap > sentence.end - sentence.start
