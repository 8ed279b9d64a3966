"""Find running headers and footers: lines that recur next to page breaks."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from peshkar.documents.boilerplate.page_numbers import (
    CERTAIN_TEMPLATE_PATTERN,
    LIKELY_TEMPLATE_PATTERN,
    PageNumber,
    generate_line_templates,
)
from peshkar.legal.case_numbers import RUNNING_HEADER_CASE_NUMBER_PATTERN
from peshkar.text.spans import OffsetRange
from peshkar.text.whitespace import normalise_whitespace

LINE_PATTERN = re.compile(r"\S(?:[^\n]{0,400}\S)?")
WORD_PATTERN = re.compile(r"\S+")
LOWER_CASE_WORD_PATTERN = re.compile(r"(?<!\S)[a-z]++[.,;:]*+(?!\S)")
# The Supreme Court's headers name the part of the judgment ("PART B"), which may be one page long.
PART_HEADER_PATTERN = re.compile(r"PART ?[A-Z]{1,4}(?: ?[&,] ?[A-Z])*")
OUTER_NUMBER_PATTERN = re.compile(r"\A\d{2,4}(?= \D)|(?<=\D )\d{2,4}\Z")  # "594 INDIAN LAW REPORTS"
# "August 11, 2015" ends each order in a file of several, and may be the only date in it.
WRITTEN_DATE_PATTERN = re.compile(r"(?:[A-Za-z]{3,9} \d\d?|\d\d?\w{0,2} [A-Za-z]{3,9}),? ?\d{4}\.?")
MIN_REPORT_PAGE_OFFSET = 10
MAX_HEADER_LINES = 8


@dataclass(frozen=True, slots=True)
class BoundaryLine:
    """A line next to a page break: after it if `direction` is 1, and before it if -1."""

    break_index: int
    direction: int
    start: int
    end: int
    text: str


type _NumberedLine = tuple[BoundaryLine, int]


def _is_prose(line: str) -> bool:
    """Whether `line` resembles a sentence, which is never removed even if it recurs."""
    word_count = len(LOWER_CASE_WORD_PATTERN.findall(line))
    ends_sentence = line.endswith((".", ":")) and not RUNNING_HEADER_CASE_NUMBER_PATTERN.match(line)
    return word_count >= (3 if ends_sentence else 6)


class RunningHeaderDetector:
    """Extends each page break by one line at a time, while that line recurs at other breaks.

    `page_numbers` collects the page numbers found, keyed by (break index, direction).
    """

    def __init__(self, text: str, page_breaks: Sequence[OffsetRange]) -> None:
        self._text = text
        self._reversed_text = text[::-1]
        self._page_breaks = [list(span) for span in page_breaks]
        self._min_occurrences = 2 if len(page_breaks) <= 5 else 3
        self._candidates: dict[OffsetRange, BoundaryLine] = {}
        self._headers: dict[OffsetRange, str] = {}
        self.page_numbers: dict[tuple[int, int], PageNumber] = {}

    def find_running_headers(self) -> list[OffsetRange]:
        """Return the spans of the headers, footers and page numbers, in no particular order."""
        for _ in range(MAX_HEADER_LINES):
            lines = [line for line in self._find_boundary_lines() if not _is_prose(line.text)]
            self._candidates.update({(line.start, line.end): line for line in lines})
            repeated, numbers = self._find_repeated_lines(), self._find_page_numbers()
            consumed_lines = [line for line in lines if self._consume_line(line, repeated, numbers)]
            if not consumed_lines:
                break
        number_spans = [(number.start, number.end) for number in self.page_numbers.values()]
        return [*self._headers, *number_spans, *self._find_inline_headers()]

    def _find_boundary_lines(self) -> Iterator[BoundaryLine]:
        length = len(self._text)
        for index, (start, end) in enumerate(self._page_breaks):
            if match := LINE_PATTERN.search(self._reversed_text, length - start):
                text = normalise_whitespace(match[0][::-1])
                yield BoundaryLine(index, -1, length - match.end(), length - match.start(), text)
            if match := LINE_PATTERN.search(self._text, end):
                yield BoundaryLine(index, 1, *match.span(), normalise_whitespace(match[0]))

    def _consume_line(
        self, line: BoundaryLine, repeated_lines: set[str], numbers: dict[OffsetRange, int]
    ) -> bool:
        """If `line` is boilerplate, record it, extend its page break over it and return True."""
        span = line.start, line.end
        if span in numbers and (line.break_index, line.direction) not in self.page_numbers:
            self.page_numbers[line.break_index, line.direction] = PageNumber(*span, numbers[span])
        elif line.text in repeated_lines or self._is_unrepeated_header(line):
            self._headers[span] = line.text
        else:
            return False
        self._page_breaks[line.break_index][line.direction > 0] = span[line.direction > 0]
        return True

    @cached_property
    def _line_counts(self) -> Counter[str]:
        return Counter(map(normalise_whitespace, self._text.split("\n")))

    def _find_repeated_lines(self) -> set[str]:
        """Return the lines that recur at nearby breaks, and more often at breaks than elsewhere."""
        break_indices = defaultdict(list)
        for line in self._candidates.values():
            break_indices[line.text].append(line.break_index)
        return {
            text
            for text, indices in break_indices.items()
            if len(set(indices)) >= self._min_occurrences
            and 4 * len(indices) > max(indices) - min(indices)
            and not WRITTEN_DATE_PATTERN.fullmatch(text)
            and 2 * len(indices) > self._line_counts[text]
            and re.search(r"[^\W\d]{2}|\d[-/]\d|[A-Z]\.[A-Z]|[_=-]{5}|\A&\Z", text)
        }

    def _find_page_numbers(self) -> dict[OffsetRange, int]:
        """Map the span of each line that has a number increasing across breaks to that number."""
        groups: dict[str, list[_NumberedLine]] = defaultdict(list)
        for line in self._candidates.values():
            for template, number in generate_line_templates(line.text):
                groups[template].append((line, number))
        return self._find_report_page_numbers() | {
            (line.start, line.end): number
            for template, lines in groups.items()
            for line, number in self._select_sequence(template, lines)
        }

    def _find_report_page_numbers(self) -> dict[OffsetRange, int]:
        """Find heads that differ on even and odd pages, but whose outer number counts the pages."""
        groups: dict[int, dict[OffsetRange, int]] = defaultdict(dict)
        for line in self._candidates.values():
            for number in map(int, OUTER_NUMBER_PATTERN.findall(line.text)):
                if line.direction > 0 and number > line.break_index + MIN_REPORT_PAGE_OFFSET:
                    groups[number - line.break_index][line.start, line.end] = number
        numbers = max(groups.values(), key=len, default={})
        is_on_most_pages = len(numbers) >= max(2, 0.7 * (len(self._page_breaks) - 1))
        has_titles = any(not self._candidates[span].text[-1].isdigit() for span in numbers)
        return numbers if is_on_most_pages and has_titles else {}

    def _select_sequence(self, template: str, lines: list[_NumberedLine]) -> list[_NumberedLine]:
        """Return those of `lines`, which share `template`, that are page numbers."""
        if CERTAIN_TEMPLATE_PATTERN.fullmatch(template):
            return lines
        # A numbered paragraph also starts with "2.", but does not repeat on the next page.
        if template.startswith("#.") and not re.search("[A-Za-z]{12}", template):
            return []
        occurrences = {(line.break_index, number) for line, number in lines}
        steps = [
            (sign * break_step, sign * number_step)
            for sign in (1, -1)
            for break_step in (1, 2, 3)
            for number_step in (1, 2)
        ]
        sequence = [
            (line, number)
            for line, number in lines
            if any(
                (line.break_index + break_step, number + number_step) in occurrences
                for break_step, number_step in steps
            )
        ]
        if len(sequence) >= max(self._min_occurrences, len(self._page_breaks) / 4):
            return sequence
        is_bare_number = template == "#" or LIKELY_TEMPLATE_PATTERN.fullmatch(template)
        return [
            (line, number)
            for line, number in lines
            if is_bare_number and number == line.break_index + (line.direction > 0) and number <= 2
        ]

    def _is_unrepeated_header(self, line: BoundaryLine) -> bool:
        """Whether `line` is a part header, or repeats the case number on page 2 of 2."""
        if PART_HEADER_PATTERN.fullmatch(line.text):
            return any(map(PART_HEADER_PATTERN.fullmatch, self._headers.values()))
        if (
            len(self._page_breaks) > 3
            or line.break_index != 1
            or not RUNNING_HEADER_CASE_NUMBER_PATTERN.fullmatch(line.text)
        ):
            return False
        serial_number = re.findall(r"\d+", line.text)[0]
        return serial_number in re.findall(r"\d+", self._text[: min(line.start, 1500)])

    def _find_inline_headers(self) -> Iterator[OffsetRange]:
        """Find headers reflowed into paragraphs: the same case number next to several breaks."""
        known_headers = {tuple(header.split()) for header in self._headers.values()}
        for direction in (1, -1):
            word_spans = [self._find_adjacent_words(span, direction) for span in self._page_breaks]
            phrases = [tuple(self._text[start:end] for start, end in spans) for spans in word_spans]
            prefix_counts = Counter(
                phrase[:length] for phrase in phrases for length in range(2, len(phrase) + 1)
            )
            for spans, phrase in zip(word_spans, phrases, strict=True):
                for length in range(len(phrase), 1, -1):
                    header = phrase[:length][::direction]
                    is_repeated = header in known_headers or (
                        prefix_counts[phrase[:length]] > 2 and not phrase[length - 1].islower()
                    )
                    if is_repeated and RUNNING_HEADER_CASE_NUMBER_PATTERN.search(" ".join(header)):
                        yield min(spans[:length])[0], max(spans[:length])[1]
                        break

    def _find_adjacent_words(self, page_break: list[int], direction: int) -> list[OffsetRange]:
        """Return up to 20 word spans, nearest first, if text shares a line with `page_break`."""
        left, right = page_break
        start, end = (right, right + 200) if direction > 0 else (max(left - 200, 0), left)
        if not self._text[start:end][::direction].partition("\n")[0].strip():
            return []
        return [word.span() for word in WORD_PATTERN.finditer(self._text, start, end)][::direction][
            :20
        ]
