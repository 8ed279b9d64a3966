"""The `text` format: each sentence with its role and entities, followed by the record."""

import os
import shutil
import textwrap
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TextIO

from peshkar.annotations import Document, Record, Sentence
from peshkar.annotations.record import Link, Precedent, Provision
from peshkar.export.encoding import format_single_line
from peshkar.export.legend import ROLE_STYLES, format_counterparts, format_opinion, get_case_fields
from peshkar.export.sentence_text import get_visible_text

_CAPTION_WIDTH = 17
_MAX_LINE_WIDTH = 110


def write_documents(documents: Iterable[Document], output: TextIO) -> None:
    renderer = _TerminalRenderer(output.isatty())
    for index, document in enumerate(documents):
        output.write("\n" * bool(index) + "\n".join(renderer.render_document(document)) + "\n")
        output.flush()


class _TerminalRenderer:
    def __init__(self, is_terminal: bool) -> None:
        self._use_colour = is_terminal and not os.environ.get("NO_COLOR")
        columns = shutil.get_terminal_size().columns if is_terminal else 100
        self._width = max(min(columns, _MAX_LINE_WIDTH), 2 * _CAPTION_WIDTH)

    def render_document(self, document: Document) -> Iterator[str]:
        counts = f"{len(document.sentences)} sentences, {len(document.entities)} entities"
        title = f"{format_single_line(document.id)}: " if document.id else ""
        yield self._apply_style(f"{title}{counts}, model {format_single_line(document.model)}", "1")
        if document.ocr_pages:
            yield f"Read by OCR: pages {', '.join(map(str, document.ocr_pages))}"
        for role, sentences in groupby(document.sentences, lambda sentence: sentence.role):
            yield ""
            style = f"1;38;5;{ROLE_STYLES[role].ansi_colour}" if role else "1"
            for sentence in sentences:
                yield from self._render_sentence(sentence, style)
        # The record is printed last, so that it does not scroll off the screen.
        if document.record and document.sentences:
            yield from self._render_record(document.record)

    def _render_sentence(self, sentence: Sentence, style: str) -> Iterator[str]:
        yield from self._render_entry(sentence.role or "-", [get_visible_text(sentence)], style)
        if sentence.entities:
            entity_list = "  ".join(
                f"[{format_single_line(entity.text)} | {entity.label}]"
                for entity in sentence.entities
            )
            yield from (
                " " * _CAPTION_WIDTH + self._apply_style(line, "36")
                for line in self._wrap_line(entity_list)
            )

    def _render_record(self, record: Record) -> Iterator[str]:
        yield from self._render_heading("Brief")
        for heading, excerpts in groupby(record.brief, lambda excerpt: excerpt.heading):
            yield from self._render_entry(
                heading.capitalize(), [excerpt.text for excerpt in excerpts]
            )
        yield from self._render_heading("Record")
        for caption, facts in get_case_fields(record.case).items():
            yield from self._render_entry(
                caption, ["; ".join(fact.value for fact in facts) or "unknown"]
            )
        yield from self._render_entry("Statutes", [statute.name for statute in record.statutes])
        yield from self._render_entry("Provisions", map(_format_provision, record.provisions))
        yield from self._render_entry("Precedents", map(_format_precedent, record.precedents))
        yield from self._render_entry("Opinions", map(format_opinion, record.opinions))
        yield from self._render_entry("Bail", [record.bail.value] if record.bail else [])
        outcome = record.outcome
        quotation = f": {outcome.text}" if outcome.text else ""
        yield from self._render_entry("Outcome", [outcome.label + quotation])

    def _render_heading(self, title: str) -> Iterator[str]:
        yield ""
        yield self._apply_style(f"{title} ".ljust(self._width, "-"), "1")

    def _render_entry(self, caption: str, items: Iterable[str], style: str = "1") -> Iterator[str]:
        prefix = self._apply_style(caption.ljust(_CAPTION_WIDTH), style)
        for item in items:
            for line in self._wrap_line(format_single_line(item)):
                yield prefix + line
                prefix = " " * _CAPTION_WIDTH

    def _wrap_line(self, line: str) -> list[str]:
        width = self._width - _CAPTION_WIDTH
        return [line] if len(line) <= width else textwrap.wrap(line, width, break_on_hyphens=False)

    def _apply_style(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self._use_colour else text


def _format_provision(provision: Provision) -> str:
    notes = [
        "inferred" if provision.link is Link.INFERRED else "",
        f"in {', '.join(provision.occurs_in)}" if provision.occurs_in else "",
        f"compare {format_counterparts(provision)}" if provision.counterparts else "",
    ]
    name = f"{provision.provision}, {provision.statute or 'statute unknown'}"
    return f"{name} ({'; '.join(filter(None, notes))})" if any(notes) else name


def _format_precedent(precedent: Precedent) -> str:
    name = ", ".join(filter(None, [precedent.name, " : ".join(precedent.citations)]))
    return f"{name} (in {', '.join(precedent.occurs_in)})" if precedent.occurs_in else name
