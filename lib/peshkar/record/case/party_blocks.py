"""Find the names in the block of one side of a cause title."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from peshkar.legal.reference_data import SEAT_BY_SPELLING
from peshkar.record.case.header import Header
from peshkar.record.case.party_text import (
    DESIGNATION,
    NOT_A_NAME_PATTERN,
    find_name_end,
    get_party_entity,
    is_address,
    is_bare_office,
)
from peshkar.text.spans import OffsetRange

# A line, or a part of one between wide gaps, with its list number or its caption.
_CELL_PATTERN = re.compile(
    r"""
    [^\w(\[]*+
    (?P<caption>                                                # "Between:", "In the matter of"
        (?i:
            b[ ]?e[ ]?t[ ]?w[ ]?e[ ]?e[ ]?n | in\s+the\s+matter\s+(?:of|between)
          | in[\s-]+re(?:ference)?(?:\s+of)? | parties'?\s+names?
          | (?:petitioner|plaintiff|respondent|defendant)s? (?=[ ](?:s?h?ri|smt|mr|m/s|1\.)\b)
        )\b
        [^\w(\[]*+
    )?
    (?:                                                         # "1. ", "(2) ", "1- ", "1. (a) "
        [(\[]? (?P<number>\d{1,3}) (?:[ ]?(?:[.):\]]++|-(?!\w\b))\s*+ | [ \t]++)
        (?:\([a-z]\)[.\s]*+)? (?=[A-Za-z])
    )?
    (?P<body>\S*+ (?:[ ]{1,2}(?!1\.[ ][A-Z])\S++)*+)
    """,
    re.VERBOSE,
)
# A cell that belongs to the header above the parties.
_HEADING_PATTERN = re.compile(
    r"""
    \b(?:
        jurisdiction | coram | hon(?:\W{0,2}ble|\.) | honou?rable | reportable | whether
      | (?:reserved|pronounced|delivered|decided|heard)\b | date\s+of | dated?\s*[:\d] | day\s+of
      | two\s+thousand | assess?\s?m\s?ent | block\s+period
      | asstt?\.?\s*year | a\.\s?y\. | neutral\s+citation
      | (?:judicial|accountant|administrative|technical)\s+member | member\s*[(\[]
      | (?:appellate|original|civil)\s+side | court\s+no | forum\s*: | bench\b
      | s\.?c\.?r\b | insc\b
    )
    | \bJJ?\.?\]?$ | ^(?:with|along\s?with|in|present|before|judge?ment|order|n?afr|yes|no)\W*$
    | ^justice\b(?!.*retd) | ^(?:in|before)\s+the\s+(?:high\s+)?court | \d{4}:[A-Z]
    | ^[a-z.]+[ ]\d+[ ]of[ ]\d+$
    """,
    re.IGNORECASE | re.VERBOSE,
)
# A line of a trial court's form: "FIR No. : 94/12", "PS   Kotwali", "U/s : 379 IPC".
_FORM_LINE_PATTERN = re.compile(
    r"""
    \W*+
    (?:
        (?:fir|(?:unique\s+)?(?:case\s+)?i\.?\s?d\.?|cnr|cis|challan|vehicle) \s*+ n(?:o|umber)\b
      | (?:p\.?\s?s\.?|police\s+station|circle) (?:\s*+:|[ ]{3}) | u/s\b | under\s+sections?\s*+:
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_RULE_PATTERN = re.compile(r"\n[ \t]*[-=_*]{4,}[ \t]*\n")
# The end of a block: "... Respondents".
_DESIGNATION_PATTERN = re.compile(
    rf"(?:\.\.|…|--|\s\s|^)[\s.]*+{DESIGNATION}(?!s?\s+in\b)", re.IGNORECASE | re.MULTILINE
)
# The words after a name that show it to be a party's.
_DESCRIBED_PATTERN = re.compile(
    rf"\W*+(?:[sdw]/o|son\s+of|aged?\b|(?:and\s+)?(?:ors|anr|others|another)|{DESIGNATION})",
    re.IGNORECASE,
)
# "Through its Director,", "S/o": a cell after which a name is not a party's.
_REPRESENTATIVE_PATTERN = re.compile(r"through|\bby\b|[sdw]/o\W*$", re.IGNORECASE)
_MAX_CELL_COUNT = 400


@dataclass(frozen=True, slots=True)
class Cell:
    """`text` is the cell without its list `number` and its caption, and starts at `start`."""

    start: int
    end: int
    text: str
    number: int | None
    has_caption: bool
    is_heading: bool


def split_cells(header: Header, start: int, end: int) -> list[Cell]:
    number_spans = [(number.start, number.end) for number in header.get_heading_numbers(start, end)]
    excluded_spans = [*number_spans, *header.challenges]
    return [
        Cell(
            *match.span("body"),
            match["body"],
            int(match["number"]) if match["number"] else None,
            bool(match["caption"]),
            bool(_HEADING_PATTERN.search(match["body"]))
            or bool(
                _FORM_LINE_PATTERN.match(header.text, header.get_line_start(match.start("body")))
            )
            or any(
                left < match.end() and match.start("body") < right for left, right in excluded_spans
            ),
        )
        for match in islice(_CELL_PATTERN.finditer(header.text, start, end), _MAX_CELL_COUNT)
        if match["body"]
    ]


def can_start_name(cell: Cell) -> bool:
    """A city alone is the last line of the heading or of an address, or a tribunal's stamp."""
    if cell.text.lower().strip(".,") in SEAT_BY_SPELLING:
        return False
    return (
        not cell.is_heading and cell.text[0] not in "([" and not NOT_A_NAME_PATTERN.match(cell.text)
    )


def find_first_petitioner(header: Header, cells: list[Cell]) -> int | None:
    """Return the index of the first party's cell, where `cells` end at "Versus".

    Headings, stamps and page headers can precede that cell, so the best-scoring cell is chosen.
    """
    scores, penalty = dict[int, float](), 0.0
    for index in reversed(range(len(cells))):
        cell = cells[index]
        if can_start_name(cell):
            scores[index] = _score_first_cell(header, cells, index) - penalty
        # The parties are below the headings and the caption.
        penalty += 3 if cell.has_caption else 1.5 if cell.is_heading else 0
    return max(reversed(scores), key=scores.__getitem__, default=None)


def _score_first_cell(header: Header, cells: list[Cell], index: int) -> float:
    cell, previous = cells[index], cells[index - 1] if index else None
    name_end = find_name_end(header, cell.start, cells[-1].end)
    entity = get_party_entity(header, cell.start)
    is_described = cell.text.lower() == "state" or bool(
        _DESCRIBED_PATTERN.match(header.text, name_end)
    )
    follows_heading = (
        not previous
        or previous.is_heading
        or bool(_RULE_PATTERN.search(header.text, previous.end, cell.start))
    )
    return (
        3 * cell.has_caption
        + {None: 0, 1: 3}.get(cell.number, -3)
        + 2 * follows_heading
        + 2.5 * bool(entity and entity.start >= cell.start - 6)
        + 1.5 * is_described
        - 2 * bool(previous and not previous.is_heading and previous.text.endswith(","))
        - 1.5 * is_address(header.text[cell.start : name_end])
        - 2 * cell.text[0].islower()
        - (1 if entity else 2) * (" " not in cell.text and not is_described)
    )


def find_first_name(header: Header, cells: list[Cell]) -> int | None:
    """Return the index of the first party's cell, where `cells` start at "Versus" or a caption."""
    candidates = [
        index for index, cell in enumerate(cells[:12]) if can_start_name(cell) or cell.number == 1
    ]
    is_numbered = any(cells[index].number == 1 for index in candidates[:3])
    # One word alone can be a part of a stamp in the margin.
    likely_candidates = [
        index
        for index in candidates[:4]
        if cells[index].number == 1
        or (cells[index].text[0].isupper() and " " in cells[index].text)
        or (not is_numbered and get_party_entity(header, cells[index].start))
        or _DESCRIBED_PATTERN.match(header.text, cells[index].end)
        or cells[index].text.endswith(",")
        or is_bare_office(cells[index].text)
    ]
    return next(iter(likely_candidates or candidates), None)


def list_names(header: Header, cells: list[Cell], end: int) -> Iterator[OffsetRange]:
    """Yield the name in `cells[0]`, and those of the later parties up to `end`.

    In a numbered list, those have the next numbers. In any other, the model has tagged them.
    """
    number, name_end = cells[0].number, 0
    is_numbered = number is not None or any(cell.number == 2 for cell in cells)
    number = number or 1
    for index, cell in enumerate(cells):
        if index:
            if cell.start < name_end or cell.is_heading or NOT_A_NAME_PATTERN.match(cell.text):
                continue
            if is_numbered:
                if cell.number not in (number + 1, number + 2):
                    continue
                number = cell.number or number
            elif not _is_unnumbered_party(header, cells, index):
                continue
        name_end = find_name_end(header, cell.start, end)
        yield cell.start, name_end


def _is_unnumbered_party(header: Header, cells: list[Cell], index: int) -> bool:
    cell, entity = cells[index], get_party_entity(header, cells[index].start)
    return (
        bool(entity and entity.start >= cell.start)
        and not is_address(cell.text.partition(",")[0])
        and not _REPRESENTATIVE_PATTERN.search(cells[index - 1].text)
        and not _DESIGNATION_PATTERN.search(header.text, cells[0].start, cell.start)
    )
