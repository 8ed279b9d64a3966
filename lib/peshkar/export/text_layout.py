"""The judgment's text as HTML: blocks of one role, rows of one page and paragraph number."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from markupsafe import Markup, escape

from peshkar.annotations import Document, Role, Sentence
from peshkar.annotations.record import Opinion
from peshkar.export.sentence_context import SentenceContext, build_sentence_contexts

# Examples: "12.", "(iv)", "a)".
_LIST_NUMBER_PATTERN = re.compile(r"\(? (?: \d{1,3} | [ivx]{1,4} | [a-z] ) [.)]", re.VERBOSE)
# A line break inside prose. Example: "...learned counsel for the\npetitioner".
_WRAPPED_LINE_PATTERN = re.compile(r"\n (?<= [^\n]{40} \n ) (?= [a-z] )", re.VERBOSE)


@dataclass(slots=True)
class TextParagraph:
    """`is_continuation` is true if the source has no paragraph break before the first sentence."""

    is_quoted: bool
    is_continuation: bool
    sentences: list[Markup] = field(default_factory=list)


@dataclass(slots=True)
class TextRow:
    """Consecutive sentences with the same page and paragraph number, which label the row."""

    page: int | None
    paragraph: str | None
    paragraphs: list[TextParagraph] = field(default_factory=list)


@dataclass(slots=True)
class RoleBlock:
    """Consecutive sentences of one role, within one opinion."""

    role: Role | None
    opinion: Opinion | None
    rows: list[TextRow] = field(default_factory=list)


def generate_blocks(
    document: Document, id_prefix: str, anchor_offsets: Sequence[int]
) -> Iterator[RoleBlock]:
    """`anchor_offsets`, in ascending order, get empty elements between which ranges are made."""
    block: RoleBlock | None = None
    previous_paragraph = None
    for context in build_sentence_contexts(document):
        sentence = context.sentence
        if not block or (block.role, block.opinion) != (sentence.role, context.opinion):
            if block:
                yield block
            block = RoleBlock(sentence.role, context.opinion)
        rows = block.rows
        if not rows or (rows[-1].page, rows[-1].paragraph) != (sentence.page, sentence.paragraph):
            rows.append(TextRow(sentence.page, sentence.paragraph))
        paragraphs = rows[-1].paragraphs
        has_break = sentence.paragraph != previous_paragraph or _starts_paragraph(context)
        if has_break or not paragraphs or paragraphs[-1].is_quoted != context.is_quoted:
            paragraphs.append(TextParagraph(context.is_quoted, not has_break))
        paragraphs[-1].sentences.append(_render_sentence(sentence, id_prefix, anchor_offsets))
        previous_paragraph = sentence.paragraph
    if block:
        yield block


def _starts_paragraph(context: SentenceContext) -> bool:
    sentence = context.sentence
    if context.newline_count != 1:
        return context.newline_count > 1
    return sentence.role in (Role.PREAMBLE, Role.NONE) or bool(
        _LIST_NUMBER_PATTERN.match(sentence.text)
    )


def _render_sentence(sentence: Sentence, id_prefix: str, anchor_offsets: Sequence[int]) -> Markup:
    """Return HTML for `sentence`, with its text escaped and tags for its annotations."""
    first = bisect_left(anchor_offsets, sentence.start)
    last = bisect_left(anchor_offsets, sentence.end + 1, first)
    # Each tag is (offset, rank, markup). At one offset: closing tags, anchors, opening tags.
    tags = [(offset, 1, f'<i data-at="{offset}"></i>') for offset in anchor_offsets[first:last]]
    for entity in sentence.entities:
        tags += [(entity.start, 2, f'<mark class="{entity.label}">'), (entity.end, 0, "</mark>")]
    for span in sentence.omitted:
        if span.start < span.end:
            tags += [(span.start, 3, "<small>"), (span.end, -1, "</small>")]
    fragments = [f'<span id="{id_prefix}-{sentence.start}"{_format_tooltip(sentence)}>']
    sentence_text, previous_offset = _WRAPPED_LINE_PATTERN.sub(" ", sentence.text), sentence.start
    for offset, _, tag in [*sorted(tags), (sentence.end, 0, "</span>")]:
        text = sentence_text[previous_offset - sentence.start : offset - sentence.start]
        fragments += [str(escape(_remove_blank_lines(text))), tag]
        previous_offset = offset
    return Markup("".join(fragments))


def _remove_blank_lines(text: str) -> str:
    """Remove inner blank lines, which `white-space: pre-line` would show in the cause title."""
    lines = text.split("\n")
    return "\n".join([lines[0], *filter(str.strip, lines[1:-1]), lines[-1]]) if lines[2:] else text


def _format_tooltip(sentence: Sentence) -> str:
    if not sentence.role or sentence.confidence is None:
        return ""
    runner_up = f", else {sentence.runner_up}" if sentence.runner_up else ""
    return f' title="{sentence.role} {sentence.confidence:.0%}{runner_up}"'
