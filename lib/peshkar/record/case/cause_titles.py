"""Divide a header into cause titles, and each of those into the blocks of its two sides.

A cause title has one of these layouts. docs/record.md shows an example of each.

    stacked     the petitioners, a line with "Versus" (or "And", after "Between"), the respondents
    captioned   "Petitioner :- A", then "Respondent :- B"; or only "In the matter of: A"
    columns     the two sides next to each other, above the labels "Appellant  Respondent"
    table       rows of a case number and two parties, below the same labels
    inline      "A v. B" on one line
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

from peshkar.legal.party_names import PETITIONER_DESIGNATION, RESPONDENT_DESIGNATION
from peshkar.record.case.header import Header
from peshkar.text.spans import OffsetRange

_VERSUS_PATTERN = re.compile(
    r"""
    (?=[vVc]) (?<![A-Za-z0-9])
    (?: (?i:v[ ]{0,2}e?[ ]{0,2}r[ ]{0,2}s[ ]{0,2}[ue][ ]{0,2}s | vrs | vs | v[ ]?/[ ]?s) | v
      | cuke                                                    # Hindi in the Kruti Dev font
      | (?<!\.) V (?=\.?[ \t]*$ | \.[ ](?i:state|union|the)\b) )
    (?![A-Za-z0-9] | /\w) [ ]?[.:]?
    """,
    re.MULTILINE | re.VERBOSE,
)
# "AND:", alone on a line or before the first respondent's number.
_AND_PATTERN = re.compile(
    r"^[^\w\n]*+(?:A[ ]?N[ ]?D|[Aa]nd)\b[ :-]*+(?=[^\w\n]*$|1[.)]|\.\.|…)", re.MULTILINE
)
# "Asha Dhote ... Petitioner\nState of Goa ... Respondent": two sides without "Versus".
_LABEL_SEPARATOR_PATTERN = re.compile(
    rf"""
    (?<!for[ ])(?<!the[ ]) \b{PETITIONER_DESIGNATION} [^\w\n]*+ (?P<separator>\n)
    (?s:.{{10,400}}?) (?<!for[ ])(?<!the[ ]) \b{RESPONDENT_DESIGNATION} (?=[ ]{{3}}|[^\w\n]*+$)
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# "Between", "B E T W E E N"
_BETWEEN_PATTERN = re.compile(" ?".join("between"), re.IGNORECASE)
_AND_CONTEXT_PATTERN = re.compile(
    f"{_BETWEEN_PATTERN.pattern}|{PETITIONER_DESIGNATION}|informant", re.IGNORECASE
)
# "... Petitioner(s) " before "Versus" on the same line.
_DESIGNATION_END_PATTERN = re.compile(
    rf"{PETITIONER_DESIGNATION}(?:\W{{0,2}}s\b)?\W*+$", re.IGNORECASE
)
# "(Asha Dhote Vs State of Goa)"
_BRACKETED_TITLE_PATTERN = re.compile(r"\s*+\((?P<title>(?:[^()]|\([^()]*\))*+)\)")
_WORD_PATTERN = re.compile(r"[A-Za-z]{3}")
# "(S)/ACCUSED NO. 2 :-" in "PETITIONER(S)/ACCUSED NO. 2 :-"
_CAPTION_END = r"""
    (?:[ ]?\(s\)|/s\b)? (?:[ ]?/[^\n:]{1,70}+)?
    (?:\s{0,60}:[ ]?-* | [ \t]*+\n\s*+-{3,} | [ \t]++-(?=[ \t]++[A-Z]))
"""
_PETITIONER_CAPTION_PATTERN = re.compile(
    rf"""
    ^[^\w\n]*+ (?:name[ ]of[ ](?:the[ ])?)? (?:(?:revision|review|writ)[ ])?
    {PETITIONER_DESIGNATION} {_CAPTION_END}
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_RESPONDENT_CAPTION_PATTERN = re.compile(
    rf"""
    ^[^\w\n]*+ (?:name[ ]of[ ](?:the[ ])?)?
    (?:{RESPONDENT_DESIGNATION}|accused|public[ ]authority) {_CAPTION_END}
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# "In the matter of : " before a name, and not before "An application for bail".
_SINGLE_SIDED_CAPTION_PATTERN = re.compile(
    r"\bin\s+(?:the\s+matter\s+of|re)\b[\s.:-]*+(?!an?\s)", re.IGNORECASE
)
# "(Appellant) .. (Respondent)". After a row of dots, the labels are those of a stacked title.
_COLUMN_LABELS_PATTERN = re.compile(
    rf"""
    \b{PETITIONER_DESIGNATION} (?:\(s\))?
    (?: \s++ (?:\S{{1,12}}@)? | [ ]{{3}}[ ]*+/ | [ ]?\) \W{{0,120}}? [(/] [ /]*+ )
    {RESPONDENT_DESIGNATION}\b (?![ ]*(?:no|by)\b)
    | \b(?:revenue|assessee) [ ]?\) \W{{0,120}}? [(/] [ /]*+ (?:revenue|assessee) [ ]?\)
    """,
    re.IGNORECASE | re.VERBOSE,
)
# "Sr. No.  I.T.A. No. & A.Y. " before the labels of a table.
_TABLE_HEADING_PATTERN = re.compile(r"\b(?:no|year|a\.?y)\b[^\n]{0,30}$", re.IGNORECASE)
# "2. 9413/Pun/2021" at the start of a table's row.
_ROW_START_PATTERN = re.compile(r"^[^a-z\n]{0,40}?\d/[A-Za-z.]{2,5}/\d", re.MULTILINE)
# The first line after the last respondent.
_BLOCK_END_PATTERN = re.compile(
    r"""
    (?:^|[ ]{3}) [^\w\n]*+
    (?:
        coram | before\b | present\b | appearances? | prayer | with\s*$ | along\s?with
      | hon\W{0,2}ble
      | j\s?u\s?d\s?g\s?e?\s?m\s?e\s?n\s?t | o\s?r\s?d\s?e\s?r\b
      | date\s+of | bench\s?: | relevant | supreme[ ]court[ ]of[ ]india\s*\n\s*\d
      | (?:counsel|advocates?)\s+for | for\s+(?:the\s+)?(?:petition|appell|appli|respond)
      | this\s+(?:writ|crim|petit|appeal|civil|bail) | \w+\s+by\s*:
    )
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_MAX_TITLE_COUNT, _MAX_BLOCK_CHARACTERS, _MAX_COLUMN_CHARACTERS = 50, 6000, 700


class CauseTitleLayout(Enum):
    STACKED = auto()
    CAPTIONED = auto()
    COLUMNS = auto()
    TABLE = auto()
    INLINE = auto()


@dataclass(frozen=True, slots=True)
class CauseTitle:
    """The spans in which to look for each side's names.

    A stacked title's first span can start with other parts of the header. With COLUMNS and TABLE,
    both sides are within the first span.
    """

    layout: CauseTitleLayout
    petitioners: OffsetRange
    respondents: OffsetRange

    @property
    def has_columns(self) -> bool:
        return self.layout in (CauseTitleLayout.COLUMNS, CauseTitleLayout.TABLE)


def find_cause_titles(header: Header, heading_end: int) -> list[CauseTitle]:
    """Return the cause title, then those of connected cases.

    `heading_end` is the end of the court's name. A title above it is usually a page header, so it
    is used only if there is no other.
    """
    for start in dict.fromkeys((max(heading_end, header.start), header.start)):
        if titles := _find_titles_from(header, start):
            return titles
    return []


def find_versus(text: str, start: int, end: int) -> re.Match[str] | None:
    return _VERSUS_PATTERN.search(text, start, end)


def _find_titles_from(header: Header, start: int) -> list[CauseTitle]:
    separators = [
        match.span()
        for match in _VERSUS_PATTERN.finditer(header.text, start, header.end)
        if not header.is_in_challenge(match.start())
    ]
    stacked = [span for span in separators if _is_stacked(header, *span)][:_MAX_TITLE_COUNT]
    stacked_start = stacked[0][0] if stacked else header.end
    captioned = list(_find_captioned_titles(header, start))
    # Captions below an inline title list those who attended the hearing.
    inline_starts = [
        end for _, end in separators if _WORD_PATTERN.search(header.get_line_suffix(end))
    ]
    if captioned and captioned[0].petitioners[0] < min([stacked_start, *inline_starts]):
        return captioned
    if columns := _find_column_titles(header, start, stacked_start):
        return columns[:_MAX_TITLE_COUNT]
    if not stacked and (single := _find_single_sided_title(header, start)):
        return [single]
    stacked[:0] = _find_and_separator(header, start, stacked_start)
    stacked = _find_label_separator(header, start, stacked + separators) or stacked
    if stacked:
        return list(_split_stacked_titles(header, start, stacked))
    is_inline = separators and separators[0][0] < header.prose_start
    return [_make_inline_title(header, start, *separators[0])] if is_inline else []


def _is_stacked(header: Header, start: int, end: int) -> bool:
    """Return whether the "Versus" at [`start`, `end`) is between two blocks of lines."""
    prefix = header.get_line_prefix(start)
    ends_line = not _WORD_PATTERN.search(header.get_line_suffix(end))
    if start > header.prose_start and not ends_line:
        return False
    return (
        not _WORD_PATTERN.search(prefix)
        or bool(_DESIGNATION_END_PATTERN.search(prefix))
        or (ends_line and prefix.endswith(" " * 6))
    )


def _find_single_sided_title(header: Header, start: int) -> CauseTitle | None:
    """Return the title of a case that names no respondent."""
    text = header.text
    caption = _SINGLE_SIDED_CAPTION_PATTERN.search(text, start, header.prose_start)
    if not caption or find_versus(text, start, header.prose_start):
        return None
    end = _find_block_end(header, caption.end(), header.end)
    if _AND_PATTERN.search(text, caption.end(), end):
        return None
    return CauseTitle(CauseTitleLayout.CAPTIONED, (caption.end(), end), (end, end))


def _find_and_separator(header: Header, start: int, stacked_start: int) -> list[OffsetRange]:
    """Return the span of an "And" that replaces "Versus", in a list, or an empty list.

    "And" also joins connected cases, so with a "Versus" in the header it must follow "Between".
    """
    has_versus = stacked_start < header.prose_start
    pattern = _BETWEEN_PATTERN if has_versus else _AND_CONTEXT_PATTERN
    context = pattern.search(header.text, start, stacked_start)
    separator = _AND_PATTERN.search(header.text, context.end(), stacked_start) if context else None
    return [separator.span()] if separator else []


def _find_label_separator(
    header: Header, start: int, separators: list[OffsetRange]
) -> list[OffsetRange]:
    """Return the line break after the petitioners' label, in a list, or an empty list.

    A PDF can have both labels above "Versus", so the title must end before all `separators`.
    """
    labels = _LABEL_SEPARATOR_PATTERN.search(header.text, start, header.prose_start)
    # A label that starts its line can be a caption above the names.
    if not labels or not _WORD_PATTERN.search(header.get_line_prefix(labels.start())):
        return []
    end = _find_block_end(header, labels.end(), header.prose_start)
    return [] if any(span[0] < end for span in separators) else [labels.span("separator")]


def _split_stacked_titles(
    header: Header, start: int, separators: list[OffsetRange]
) -> Iterator[CauseTitle]:
    next_starts = [separator[0] for separator in separators[1:]] + [header.end]
    for (separator_start, separator_end), next_start in zip(separators, next_starts, strict=True):
        end = _find_block_end(header, separator_end, next_start)
        if end == next_start < header.end:
            end = _find_connected_case_start(header, separator_end, next_start)
        yield CauseTitle(CauseTitleLayout.STACKED, (start, separator_start), (separator_end, end))
        start = end


def _find_connected_case_start(header: Header, start: int, end: int) -> int:
    """Return the start of the last case number in [`start`, `end`) that is no label, or `end`."""
    starts = [number.start for number in header.get_heading_numbers(start, end)]
    return starts[-1] if starts else end


def _find_block_end(header: Header, start: int, max_end: int) -> int:
    """Return the end of the respondents' block: the next caption, or `max_end`."""
    max_end = min(max_end, start + _MAX_BLOCK_CHARACTERS)
    stop = _BLOCK_END_PATTERN.search(header.text, start, max_end)
    return stop.start() if stop else max_end


def _find_captioned_titles(header: Header, start: int) -> Iterator[CauseTitle]:
    text = header.text
    for _ in range(_MAX_TITLE_COUNT):
        petitioner = _PETITIONER_CAPTION_PATTERN.search(text, start, header.end)
        respondent = petitioner and _RESPONDENT_CAPTION_PATTERN.search(
            text, petitioner.end(), header.end
        )
        if not petitioner or not respondent:
            return
        start = _find_block_end(header, respondent.end(), header.end)
        yield CauseTitle(
            CauseTitleLayout.CAPTIONED,
            (petitioner.end(), respondent.start()),
            (respondent.end(), start),
        )


def _find_column_titles(header: Header, start: int, stacked_start: int) -> list[CauseTitle]:
    """Return the titles whose two sides share the lines above or below their labels."""
    text = header.text
    labels = [
        label
        for label in _COLUMN_LABELS_PATTERN.finditer(text, start, header.prose_start)
        if not header.get_line_prefix(label.start()).rstrip().endswith(("..", "…"))
    ]
    if not labels or labels[0].end() > stacked_start + _MAX_COLUMN_CHARACTERS:
        return []
    labels_start, labels_end = labels[0].span()
    is_heading = _TABLE_HEADING_PATTERN.search(header.get_line_prefix(labels_start)) or (
        not find_versus(text, start, labels_start)
        and find_versus(text, labels_end, labels_end + 200)
    )
    if is_heading:
        end = _find_block_end(header, labels_end, header.end)
        row_starts = [row.start() for row in _ROW_START_PATTERN.finditer(text, labels_end, end)]
        rows = pairwise([labels_end, *row_starts[1:], end])
        return [CauseTitle(CauseTitleLayout.TABLE, row, row) for row in rows]
    starts = [start, *(label.end() for label in labels)]
    spans = zip(starts, (label.start() for label in labels), strict=False)
    return [CauseTitle(CauseTitleLayout.COLUMNS, span, span) for span in spans]


def _make_inline_title(
    header: Header, start: int, versus_start: int, versus_end: int
) -> CauseTitle:
    line_start = max(header.get_line_start(versus_start), start)
    end = _find_block_end(header, versus_end, min(versus_end + 300, header.end))
    bracketed = _BRACKETED_TITLE_PATTERN.match(header.text, line_start, end)
    if bracketed and bracketed.end() > versus_end:
        line_start, end = bracketed.span("title")
    return CauseTitle(CauseTitleLayout.INLINE, (line_start, versus_start), (versus_end, end))
