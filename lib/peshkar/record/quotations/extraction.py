"""Combine marked and introduced quotations."""

from peshkar.annotations.record import Quotation
from peshkar.record.judgment import Judgment
from peshkar.record.quotations.blocks import find_introduced_blocks
from peshkar.record.quotations.marks import pair_quotation_marks
from peshkar.record.quotations.paragraphs import find_paragraph_starts
from peshkar.text.spans import merge_spans

_MIN_PHRASE_WORDS = 7
_MIN_SENTENCE_WORDS = 3


def find_quotations(judgment: Judgment) -> tuple[Quotation, ...]:
    """Return the outermost quoted passages in order, with their quotation marks."""
    text = judgment.text
    paragraph_starts = find_paragraph_starts(text, judgment.body_start)
    paired_spans = merge_spans(pair_quotation_marks(text, paragraph_starts), text)
    blocks = find_introduced_blocks(judgment, paragraph_starts, paired_spans)
    return tuple(
        Quotation(start, end)
        for start, end in merge_spans([*paired_spans, *blocks], text)
        if _is_passage(text[start:end])
    )


def _is_passage(quoted_text: str) -> bool:
    """Return whether `quoted_text` is a sentence or a long phrase, and not a term or a title."""
    word_count = len(quoted_text.split(maxsplit=_MIN_PHRASE_WORDS))
    return word_count >= (_MIN_SENTENCE_WORDS if "." in quoted_text[-3:] else _MIN_PHRASE_WORDS)
