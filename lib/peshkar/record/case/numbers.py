"""Choose the judgment's own case numbers among those in the header."""

import re

from peshkar.legal.case_number_parser import CaseNumber, find_case_numbers
from peshkar.record.case.header import Header

# "In\n" before the number of the case in which an application was made, or of the lower court's.
_PARENT_PREFIX_PATTERN = re.compile(
    r"\b(?:(?<!\.)(?<!common order )in|(?<!matter )of|from|the|vide|against)\W*+$", re.IGNORECASE
)
_LIST_PREFIX_PATTERN = re.compile(
    r"""
    (?:
        ^ | \n | \b(?:with|a/w|c/w) | case\s*:                  # "\n(2) ", " with "
      | \d{4}\W* (?:\([^()]*\)\W*)? (?:and)?                    # "2023 (O&M) and "
    )
    [\W\d]*+$
    """,
    re.IGNORECASE | re.VERBOSE,
)
# "SLP (C) No. ", "Diary No. ": the petition out of which an appeal arises.
_ORIGIN_TYPE_PATTERN = re.compile(r"s\.?l\.?p|special|diary", re.IGNORECASE)
# "9412/Pun/2021" in a table of tax appeals, which has the case type in its heading.
_TABLE_NUMBER_PATTERN = re.compile(r"\b\d{1,5}/[A-Za-z.]{2,5}/\d{2,4}\b")
# "CIVIL APPELLATE JURISDICTION: " before the number, which a law report gives after its headnote.
_JURISDICTION_PATTERN = re.compile(r"JURISDICTI?ON\s{0,9}[:.;-]\W{0,9}")
_MAX_HEADNOTE_CHARACTERS, _MAX_NUMBER_CHARACTERS = 40_000, 120


def select_case_numbers(header: Header, heading_end: int) -> list[CaseNumber]:
    """Return the distinct numbers of this case and of its connected cases, in order.

    Numbers above `heading_end`, the end of the court's name, are in a page header and come last.
    An appeal that has no number yet gets those of the petitions out of which it arises.
    """
    text = header.text
    numbers = [number for number in header.case_numbers if number.start < header.prose_start]
    own_numbers = [number for number in numbers if not _is_other_case(header, number)]
    own_numbers.sort(key=lambda number: number.start < heading_end)
    # An address or a prayer can have numbers too, but they do not start a line.
    own_numbers[1:] = [
        number
        for number in own_numbers[1:]
        if _LIST_PREFIX_PATTERN.search(header.get_text_before(number.start, 100))
    ]
    origins = [
        number
        for number in numbers
        if _ORIGIN_TYPE_PATTERN.search(text, number.start, number.serial_start)
    ]
    number_by_serial: dict[tuple[int, ...], CaseNumber] = {}
    for number in (
        own_numbers or origins or _find_table_numbers(header) or _find_report_numbers(header)
    ):
        number_by_serial.setdefault(number.parse_serial(text), number)
    return list(number_by_serial.values())


def _is_other_case(header: Header, number: CaseNumber) -> bool:
    prefix = header.get_text_before(number.start, 100)
    return header.is_in_challenge(number.serial_start) or bool(
        _PARENT_PREFIX_PATTERN.search(prefix)
    )


def _find_table_numbers(header: Header) -> list[CaseNumber]:
    return [
        CaseNumber(match.start(), *match.span())
        for match in _TABLE_NUMBER_PATTERN.finditer(header.text, header.start, header.prose_start)
    ]


def _find_report_numbers(header: Header) -> list[CaseNumber]:
    caption = _JURISDICTION_PATTERN.search(header.text, header.start, _MAX_HEADNOTE_CHARACTERS)
    if not caption:
        return []
    numbers = find_case_numbers(header.text, caption.end(), caption.end() + _MAX_NUMBER_CHARACTERS)
    return [number for number in numbers if number.start == caption.end()]
