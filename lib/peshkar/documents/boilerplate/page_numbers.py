"""Find page numbers in a text that may have no form feeds.

A line's template is the line without whitespace and with one number replaced by "#".
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from peshkar.documents.sequences import backtrack_sequence
from peshkar.legal.case_numbers import RUNNING_HEADER_CASE_NUMBER_PATTERN
from peshkar.text.spans import OffsetRange
from peshkar.text.whitespace import normalise_whitespace

NUMBER_PATTERN = re.compile(r"(?<![0-9])[0-9]{1,9}")
PAGE_LABEL_PATTERN = re.compile(
    r"""
    P(?:age|AGE) \s{0,3} (?:No\.?[ ]?\#?[ ]?)? (?P<page>\d{1,4})
    (?: \s{1,3}(?:of|OF)\s{1,3} | [ ]?/[ ]? )       # "Page 3 of 13" or "Page No.# 3/13"
    (?P<total>\d{1,4}) \b (?![ ]vs[ ])              # Indian Kanoon can take a label for a party.
    """,
    re.VERBOSE,
)
REFERENCE_PREFIX_PATTERN = re.compile(
    r"\b(?:at|on|in|to|of|from|see|and|vide)[ (]+\Z", re.IGNORECASE
)
# The templates of "- 3 -", "::3::", "//3//", "..3..", "Page No. 3" and "3 | Page".
CERTAIN_TEMPLATE_PATTERN = re.compile(
    r"[-–]+#[-–]+|:+#:+|//#//|\.\.+#\.\.+|Page(?:No\.?|[|:-])?#|#\|Page", re.IGNORECASE
)
# The templates of "3/13" and "(3 of 13)", which can also be fractions.
LIKELY_TEMPLATE_PATTERN = re.compile(r"\(?#(?:/|of)\d{1,3}\)?")
FRACTION_LINE_PATTERN = re.compile(
    r"^ *+(?:[A-Za-z.]{2,20} +)?(?P<page>\d)(?: of | ?/ ?)(?P<total>\d) *$", re.MULTILINE
)
PROSE_PATTERN = re.compile(r"\b[a-z]{2,} +[a-z]{2,} +[a-z]{2,}\b")
SHORT_LINE_PATTERN = re.compile(r"\n *+([^\n\d]{0,60}+\d[^\n]{0,150}+)(?![^\n])")
# A line that can have a certain or likely template, whose only words are "Page No." and "of".
NUMBER_LINE_PATTERN = re.compile(r"\n *+([-–:/.|()\dPAGENOFpagenof ]{2,200}+)(?![^\n])")
MIN_PAGE_CHARACTERS, MAX_PAGE_CHARACTERS = 150, 9000


@dataclass(frozen=True, slots=True)
class PageNumber:
    """A page number, and the span of the header or footer that contains it."""

    start: int
    end: int
    number: int


def generate_line_templates(line: str) -> Iterator[tuple[str, int]]:
    """Yield (template, number) for each number of up to four digits in `line`."""
    for match in NUMBER_PATTERN.finditer(line):
        if len(match[0]) <= 4:
            yield "".join(f"{line[: match.start()]}#{line[match.end() :]}".split()), int(match[0])


def find_page_labels(text: str) -> list[PageNumber]:
    """Find each "Page 3 of 13" that no sentence refers to, with any header on the same line."""
    matches = list(PAGE_LABEL_PATTERN.finditer(text))
    total_counts = Counter(total for _, total in {match.groups() for match in matches})
    matches = [match for match in matches if not _is_page_reference(text, match, total_counts)]
    line_spans = [_find_line_span(text, match) for match in matches]
    remainders = [
        normalise_whitespace(f"{text[start : match.start()]} {text[match.end() : end]}")
        for match, (start, end) in zip(matches, line_spans, strict=True)
    ]
    counts = Counter(remainders)
    return [
        PageNumber(
            *(span if counts[remainder] > 1 or _is_case_header(remainder) else match.span()),
            int(match["page"]),
        )
        for match, span, remainder in zip(matches, line_spans, remainders, strict=True)
    ]


def find_page_fractions(text: str, page_spans: Sequence[OffsetRange]) -> Iterator[OffsetRange]:
    """Find "2 of 3" on page 2 of 3, alone on its line or after the typist's name."""
    for number, span in enumerate(page_spans, 1):
        for match in FRACTION_LINE_PATTERN.finditer(text, *span):
            if (int(match["page"]), int(match["total"])) == (number, len(page_spans)):
                yield match.span()


def _is_page_reference(text: str, match: re.Match[str], total_counts: Counter[str]) -> bool:
    """Whether `match` is part of a sentence. `total_counts` counts distinct labels by total."""
    prefix = text[max(match.start() - 12, 0) : match.start()]
    suffix = text[match.end() : match.end() + 200].partition("\n")[0]
    has_preposition = bool(REFERENCE_PREFIX_PATTERN.search(prefix))
    # If labels exist for most pages of this total, they number this text: require more evidence.
    if total_counts[match["total"]] > max(int(match["total"]) / 2, 1):
        return has_preposition and suffix.startswith((",", ".", " of "))
    return has_preposition or suffix.startswith((",", ")", ".", " of "))


def _find_line_span(text: str, match: re.Match[str]) -> OffsetRange:
    """Extend `match` to each end of its line that is within 300 characters."""
    start = text.rfind("\n", max(match.start() - 300, 0), match.start()) + 1
    end = text.find("\n", match.end(), match.end() + 300)
    if end < 0:
        end = len(text) if len(text) - match.end() < 300 else match.end()
    return start if match.start() - start <= 300 else match.start(), end


def _is_case_header(line: str) -> bool:
    return (
        bool(RUNNING_HEADER_CASE_NUMBER_PATTERN.search(line))
        and not PROSE_PATTERN.search(line)
        and len(line) < 120
    )


def find_numbered_lines(text: str, *, allow_ambiguous: bool) -> list[PageNumber]:
    """Find lines with one template whose numbers increase at page-sized intervals.

    `allow_ambiguous` includes bare numbers and numbers beside a case number. Those need more
    evidence, because paragraphs, footnotes and table rows are numbered in the same way.
    """
    certain_lines: list[PageNumber] = []
    sequences: list[list[PageNumber]] = []
    for template, lines in _group_lines_by_template(text, allow_ambiguous).items():
        if CERTAIN_TEMPLATE_PATTERN.fullmatch(template):
            certain_lines += lines
        elif len(lines) > 1 and LIKELY_TEMPLATE_PATTERN.fullmatch(template):
            sequences.append(select_page_sequence(text, lines))
        elif len(lines) > 1 and allow_ambiguous and _is_header_template(template):
            sequence = select_page_sequence(text, lines)
            if sequence and _is_page_sequence(text, sequence):
                sequences.append(sequence)
    return certain_lines or max(sequences, key=len, default=[])


def _group_lines_by_template(text: str, includes_headers: bool) -> dict[str, list[PageNumber]]:
    groups = defaultdict(list)
    for match in (SHORT_LINE_PATTERN if includes_headers else NUMBER_LINE_PATTERN).finditer(
        "\n" + text
    ):
        line = match[1].rstrip()
        if not PROSE_PATTERN.search(line) and len(NUMBER_PATTERN.findall(line)) < 9:
            start = match.start(1) - 1
            for template, number in generate_line_templates(line):
                groups[template].append(PageNumber(start, start + len(line), number))
    return groups


def _is_header_template(template: str) -> bool:
    has_case_number = re.search(r"[A-Za-z]", template) and re.search(r"\d{3}", template)
    return template == "#" or bool(has_case_number and not template.startswith(("#.", "(#)", "#)")))


def select_page_sequence(text: str, lines: Sequence[PageNumber]) -> list[PageNumber]:
    """Return the best sequence of two or more numbers that starts at 1 to 3 and steps by 1 or 2."""
    scores: dict[PageNumber, float] = {}
    predecessors: dict[PageNumber, PageNumber | None] = {}
    lines_by_number: dict[int, list[PageNumber]] = defaultdict(list)
    for line in lines:
        candidates = [
            candidate
            for step in (1, 2)
            for candidate in lines_by_number[line.number - step][-4:]
            if MIN_PAGE_CHARACTERS < line.start - candidate.end < step * MAX_PAGE_CHARACTERS
        ]
        if candidates or 0 < line.number <= 3:
            predecessors[line] = best = max(candidates, key=scores.__getitem__, default=None)
            score = 0.05 + interrupts_sentence(text, line) + _has_adjacent_blank_line(text, line)
            scores[line] = (scores[best] if best else 0) + score
            lines_by_number[line.number].append(line)
    sequence = backtrack_sequence(max(scores, key=scores.__getitem__, default=None), predecessors)
    return sequence if len(sequence) > 1 else []


def _get_context(text: str, line: PageNumber) -> tuple[str, str]:
    return text[max(line.start - 400, 0) : line.start], text[line.end : line.end + 400]


def _has_adjacent_blank_line(text: str, line: PageNumber) -> bool:
    """Whether a blank line precedes or follows `line`, as extractors emit between pages."""
    prefix, suffix = _get_context(text, line)
    return "\n\n" in prefix[len(prefix.rstrip()) :] + "." + suffix[: -len(suffix.lstrip()) or None]


def _covers_text(text: str, sequence: Sequence[PageNumber]) -> bool:
    first, last = sequence[0], sequence[-1]
    page_length = (last.start - first.start) / (last.number - first.number)
    return (
        first.start < 3 * page_length * first.number
        and len(text) - last.end < 4 * page_length + 3000
    )


def interrupts_sentence(text: str, line: PageNumber) -> bool:
    prefix, suffix = _get_context(text, line)
    return prefix.rstrip()[-1:].islower() or suffix.lstrip()[:1].islower()


def _is_page_sequence(text: str, sequence: Sequence[PageNumber]) -> bool:
    """Unlike paragraphs, pages have similar lengths and often end in mid-sentence."""
    lengths = [following.start - previous.end for previous, following in pairwise(sequence)]
    is_uniform = len(lengths) > 2 and 700 < max(lengths) < 2 * min(lengths)
    interruption_rate = sum(interrupts_sentence(text, line) for line in sequence) / len(sequence)
    return (interruption_rate >= 0.5 and len(sequence) > 3) or (
        _covers_text(text, sequence) and (is_uniform or interruption_rate >= 0.25)
    )


def compute_page_starts(page_numbers: Sequence[PageNumber], text: str) -> list[tuple[int, int]]:
    """Return (offset, page number) for each page. `page_numbers` are headers or footers."""
    if not page_numbers:
        return []
    first, last = page_numbers[0], page_numbers[-1]
    starts_with_header = first.number == 1 and len(text[: first.start].split()) < 30
    may_be_footer = first.number == 1 or len(text[last.end :].split()) < 10
    is_footer = may_be_footer and not starts_with_header
    page_starts = [(line.end, line.number + is_footer) for line in page_numbers]
    return [(0, max(page_starts[0][1] - 1, 1)), *page_starts]
