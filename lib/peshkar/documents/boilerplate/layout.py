"""Run the boilerplate detectors in order of decreasing precision."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from peshkar.documents.boilerplate import kanoon
from peshkar.documents.boilerplate.footnotes import Footnotes, find_footnotes
from peshkar.documents.boilerplate.identifiers import extract_identifiers, find_own_citation
from peshkar.documents.boilerplate.inline_headers import MIN_PAGE_COUNT, find_inline_headers
from peshkar.documents.boilerplate.law_reports import find_report_heads
from peshkar.documents.boilerplate.margin_letters import find_margin_letters
from peshkar.documents.boilerplate.page_numbers import (
    PAGE_LABEL_PATTERN,
    PROSE_PATTERN,
    PageNumber,
    compute_page_starts,
    find_numbered_lines,
    find_page_fractions,
    find_page_labels,
)
from peshkar.documents.boilerplate.running_headers import RunningHeaderDetector
from peshkar.documents.boilerplate.signatures import find_signatures
from peshkar.documents.boilerplate.stamps import (
    find_header_lines,
    find_stamps,
    find_watermark_fragments,
)
from peshkar.documents.extracted import SMALL_PRINT_SEPARATOR
from peshkar.legal.party_names import VERSUS_LINE_PATTERN, VERSUS_PATTERN
from peshkar.text.spans import OffsetRange, complement_spans, mask_spans, merge_spans, trim_span
from peshkar.text.whitespace import normalise_whitespace

COURT_PATTERN = re.compile(r"(?:high|supreme)\s+court|tribunal", re.IGNORECASE)
MAX_CAUSE_TITLE_OFFSET = 500


@dataclass(frozen=True, slots=True)
class PageLayout:
    """`boilerplate_spans` are sorted and disjoint. `page_starts` are (offset, page number)."""

    boilerplate_spans: list[OffsetRange]
    footnotes: Footnotes
    page_starts: list[tuple[int, int]]
    metadata: dict[str, str]


class MaskedText:
    """A text whose detected boilerplate is replaced by spaces, so later detectors ignore it."""

    def __init__(self, text: str) -> None:
        self.text = text.replace("\t", " ").replace("\f", "\n").replace(SMALL_PRINT_SEPARATOR, "\n")
        self.masked_spans: list[OffsetRange] = []
        self.inline_spans: list[OffsetRange] = []

    def mask_spans(self, spans: Iterable[OffsetRange]) -> list[OffsetRange]:
        new_spans = list(spans)
        self.masked_spans += new_spans
        self.text = mask_spans(self.text, new_spans)
        return new_spans

    def mask_inline_spans(self, spans: Iterable[OffsetRange]) -> None:
        """Mask boilerplate that is beside the body text, and is no evidence of a page break."""
        if new_spans := list(spans):
            self.inline_spans += new_spans
            self.text = mask_spans(self.text, new_spans)

    def mask_page_numbers(self, page_numbers: list[PageNumber]) -> list[PageNumber]:
        self.mask_spans((number.start, number.end) for number in page_numbers)
        return page_numbers


def detect_layout(
    text: str, *, is_paginated: bool = False, header_footer_text: str = ""
) -> PageLayout:
    """Detect the layout of `text`, which must have LF line endings.

    `is_paginated` means that every page break is a form feed, even if `text` has none.
    `header_footer_text` is searched for metadata only.
    """
    form_feeds = [match.span() for match in re.finditer("\f", text)]
    is_paginated = is_paginated or bool(form_feeds)
    masked = MaskedText(text)
    masked.mask_spans(kanoon.find_menus(masked.text))
    footers = masked.mask_page_numbers(kanoon.find_footers(masked.text))
    masked.mask_inline_spans(find_watermark_fragments(masked.text))
    masked.mask_spans([*find_stamps(masked.text), *find_signatures(masked.text)])
    report_heads = masked.mask_page_numbers(find_report_heads(masked.text))
    masked.mask_inline_spans(find_margin_letters(masked.text))
    citation_spans = masked.mask_spans(set(find_own_citation(masked.text)))
    # In an export from Indian Kanoon, the court's own page breaks are inside the pages.
    has_inner_pages = bool(footers) or not is_paginated
    page_numbers = _detect_page_numbers(masked, allow_ambiguous=has_inner_pages)
    if is_paginated and len(form_feeds) < MIN_PAGE_COUNT:
        pages = list(complement_spans(form_feeds, 0, len(text)))
        masked.mask_spans(find_page_fractions(masked.text, pages))
    header_spans: list[OffsetRange] = []
    if has_inner_pages and len(page_numbers) < MIN_PAGE_COUNT:
        page_numbers = masked.mask_page_numbers(find_inline_headers(masked.text)) or page_numbers
    if is_paginated or masked.masked_spans:
        page_boundaries = [(0, 0), *form_feeds, (len(text), len(text))]
        detector = RunningHeaderDetector(
            masked.text, merge_spans([*masked.masked_spans, *page_boundaries], masked.text)
        )
        header_spans += masked.mask_spans(detector.find_running_headers())
        page_numbers = page_numbers or sorted(
            detector.page_numbers.values(), key=lambda number: number.start
        )
    header_spans += masked.mask_spans(find_header_lines(masked.text))
    header_spans += [(number.start, number.end) for number in page_numbers]
    page_breaks = merge_spans([*masked.masked_spans, *form_feeds], masked.text)
    retained_spans = _find_cause_title(text, masked.text, header_spans)
    # A citation that occurs only once is part of the cause title, unless it is among other stamps.
    if len(citation_spans) == 1 and not _is_in_later_page_break(citation_spans[0], page_breaks):
        retained_spans.update(citation_spans)
    boilerplate_spans = {*masked.masked_spans, *masked.inline_spans} - retained_spans
    small_print_starts = [match.end() for match in re.finditer(SMALL_PRINT_SEPARATOR, text)]
    page_spans = complement_spans(page_breaks, 0, len(text))
    return PageLayout(
        boilerplate_spans=[trim_span(text, *span) for span in merge_spans(boilerplate_spans, text)],
        footnotes=find_footnotes(masked.text, page_spans, small_print_starts),
        page_starts=(
            [(0, 1), *((end, number) for number, (_, end) in enumerate(form_feeds, 2))]
            if is_paginated
            else compute_page_starts(footers or page_numbers, text) or _count_pages(report_heads)
        ),
        metadata=_extract_metadata(text, [*citation_spans, *header_spans], header_footer_text),
    )


def _is_in_later_page_break(span: OffsetRange, page_breaks: list[OffsetRange]) -> bool:
    return span[0] > MAX_CAUSE_TITLE_OFFSET and span not in page_breaks


def _count_pages(heads: list[PageNumber]) -> list[tuple[int, int]]:
    """Number from 1 the pages that `heads`, which have a law report's page numbers, start."""
    if not heads:
        return []
    has_first_page_number = heads[0].end - heads[0].start < 10
    first_number = heads[0].number - (not has_first_page_number)
    return [(0, 1), *((head.end, max(head.number - first_number + 1, 1)) for head in heads)]


def _find_cause_title(text: str, masked_text: str, headers: list[OffsetRange]) -> set[OffsetRange]:
    """Return the first page's `headers` if only they name the court or the parties."""
    if not headers or (first_start := min(headers)[0]) > MAX_CAUSE_TITLE_OFFSET:
        return set()
    nearby_spans = [span for span in headers if span[0] < first_start + 2 * MAX_CAUSE_TITLE_OFFSET]
    start, end = merge_spans(nearby_spans, masked_text)[0]
    if PROSE_PATTERN.search(masked_text[:start].rstrip().rpartition("\n")[2]):
        return set()
    header, following_text = text[start:end], normalise_whitespace(masked_text[end : end + 3000])
    has_only_parties = VERSUS_PATTERN.search(header) and not (
        VERSUS_PATTERN.search(following_text[:400])
        or VERSUS_LINE_PATTERN.search(masked_text[end : end + 3000])
    )
    has_only_court = COURT_PATTERN.search(header) and not COURT_PATTERN.search(following_text[:300])
    return {
        span
        for span in nearby_spans
        if (has_only_parties or has_only_court)
        and span[1] <= end
        and re.search("[A-Za-z]{2}", PAGE_LABEL_PATTERN.sub("", text[span[0] : span[1]]))
    }


def _detect_page_numbers(masked: MaskedText, *, allow_ambiguous: bool) -> list[PageNumber]:
    """Mask "Page 3 of 13" labels and numbered lines, and return the longer of the two lists."""
    labels = masked.mask_page_numbers(find_page_labels(masked.text))
    lines = find_numbered_lines(masked.text, allow_ambiguous=allow_ambiguous and len(labels) < 2)
    return max(
        labels, masked.mask_page_numbers(sorted(lines, key=lambda number: number.start)), key=len
    )


def _extract_metadata(
    text: str, header_spans: list[OffsetRange], header_footer_text: str
) -> dict[str, str]:
    headers = [header_footer_text, *(text[start:end] for start, end in header_spans)]
    metadata = extract_identifiers("\n".join(headers))
    if footer := kanoon.FOOTER_PATTERN.search(text):
        metadata["url"] = footer["url"]
    return metadata
