"""Load tables of statute names and short forms: the built-in table, and a user's CSV file."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path

from peshkar.annotations.request import StatuteTable
from peshkar.errors import InvalidInputError
from peshkar.legal.years import YEAR
from peshkar.text.whitespace import normalise_whitespace
lazy from peshkar.text.decoding import decode_text

BNS = "Bharatiya Nyaya Sanhita, 2023"
BNSS = "Bharatiya Nagarik Suraksha Sanhita, 2023"
BSA = "Bharatiya Sakshya Adhiniyam, 2023"
CONSTITUTION = "Constitution of India"
CPC = "Code of Civil Procedure, 1908"
CRPC = "Code of Criminal Procedure, 1973"
IPC = "Indian Penal Code, 1860"

_YEAR_SUFFIX_PATTERN = re.compile(rf"[ ,]*(?:of )?({YEAR})$")  # ", 1959" or " of 1959"
_WORD_PATTERN = re.compile(r"[^\W_]+")  # "Income" and "tax" in "Income-tax"
_IGNORED_PUNCTUATION_PATTERN = re.compile(r"['’.]")  # in "Cr.P.C." and "Workmen's"
_STOP_WORDS = frozenset({"the", "indian", "of", "and"})
_CANONICAL_SPELLINGS = {
    variant: word
    for word, variants in {
        "bharatiya": "bhartiya bharathiya bharatheeya bharathia bharatia bhartia bharthiya",
        "nyaya": "nyay nyaay nyaaya nyayaa nayay",
        "nagarik": "nagrik nagarika nagaraik naagrik nagarick",
        "suraksha": "surksha surakhsa surakshya suraksa surakhya",
        "sanhita": "sanhitha samhita samhitha sahita",
        "sakshya": "saksha sakshaya sakhya saakshya",
        "penal": "panel pinal",
        "procedure": "procedural",
        "securitisation": "securitization",
    }.items()
    for variant in variants.split()
}
_HEADER_KEYS = {"fullforms", "fullform", "shortforms", "shortform"}


@lru_cache(maxsize=4096)
def tokenise_title(title: str) -> tuple[str, ...]:
    """Return the words of `title` in lower case, without punctuation, plurals or stop words."""
    normalised_title = _IGNORED_PUNCTUATION_PATTERN.sub("", unicodedata.normalize("NFKC", title))
    return tuple(
        _CANONICAL_SPELLINGS.get(word) or (word.removesuffix("s") if len(word) > 4 else word)
        for word in _WORD_PATTERN.findall(normalised_title.lower())
        if word not in _STOP_WORDS
    )


@lru_cache(maxsize=4096)
def make_title_key(title: str) -> str:
    """Return the lookup key of `title`, which is equal for "Cr.P.C." and "CrPC"."""
    return "".join(tokenise_title(title))


@lru_cache(maxsize=4096)
def split_year(name: str) -> tuple[str, int | None]:
    """Split "Arms Act, 1959" into ("Arms Act", 1959). The year is None if `name` has none."""
    match = _YEAR_SUFFIX_PATTERN.search(name[-12:])
    return (name[: -len(match[0])], int(match[1])) if match else (name, None)


@cache
def load_builtin_statutes() -> StatuteTable:
    content = files("peshkar.record").joinpath("data/acts.csv").read_text("utf-8")
    return _build_table(_parse_entries(content, "acts.csv"))


def load_statutes(path: str | Path) -> StatuteTable:
    """Read a CSV file of full names and short forms, for the `statutes` option.

    The columns are `fullforms` and `shortforms`, in either order. Without a header, the full name
    comes first. A cell may contain several short forms, separated by semicolons.
    """
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise InvalidInputError(f"cannot read statute table {path}: {error.strerror}") from error
    return parse_statutes(content, str(path))


def parse_statutes(content: bytes | str, source_name: str) -> StatuteTable:
    """Parse the content of a file for `load_statutes`. `source_name` is for error messages."""
    try:
        text = content if isinstance(content, str) else decode_text(content)
    except InvalidInputError as error:
        raise InvalidInputError(f"cannot read statute table {source_name}: {error}") from error
    table = _build_table(_parse_entries(text.replace("\0", ""), source_name))
    if not table:
        raise InvalidInputError(
            f"statute table {source_name} has 0 entries: expected CSV columns fullforms,shortforms"
        )
    return table


def _build_table(entries: Iterable[tuple[str, list[str]]]) -> StatuteTable:
    table: dict[str, dict[str, None]] = defaultdict(dict)
    for name, short_forms in entries:
        for form in (name, *short_forms):
            key = make_title_key(split_year(form)[0])
            table[key][name] = None
            if len(key) > 3 and form.isalpha() and form.isupper():
                table[key + "act"][name] = None  # both "under TADA" and "the TADA Act"
    return {key: tuple(names) for key, names in table.items() if key}


def _parse_entries(content: str, path: str) -> Iterator[tuple[str, list[str]]]:
    """Yield (full name, short forms) for each data row of `content`. `path` is for errors."""
    try:
        rows = max((_split_rows(content, delimiter) for delimiter in ",;\t|"), key=_score_rows)
    except csv.Error as error:
        raise InvalidInputError(f"statute table {path} is not valid CSV: {error}") from error
    first_keys = {make_title_key(cell) for cell in rows[0]} if rows else set()
    if first_keys and first_keys <= {"shortforms", "shortform"}:
        raise InvalidInputError(
            f"{path}, row 1: the header is {rows[0]}, but needs both fullforms and shortforms"
        )
    data_start, *column_indices = _find_header(rows) or (0, 0, 1)
    column_count = len(rows[data_start - 1]) if data_start else 2
    for row_number, cells in enumerate(rows[data_start:], data_start + 1):
        if any(cells[column_count:]):
            raise InvalidInputError(
                f"{path}, row {row_number}: expected {column_count} cells, got {len(cells)}; "
                'quote a name that contains a comma, as in "Arms Act, 1959"'
            )
        name, short_forms = (cells[index] if index < len(cells) else "" for index in column_indices)
        if short_forms and not name:
            raise InvalidInputError(
                f"{path}, row {row_number}: shortforms is {short_forms!r}, but fullforms is empty"
            )
        if name and (data_start or short_forms) and make_title_key(name) not in _HEADER_KEYS:
            yield name, [form.strip() for form in short_forms.split(";")]


def _split_rows(content: str, delimiter: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(content, newline=""), delimiter=delimiter, skipinitialspace=True)
    return [[normalise_whitespace(cell) for cell in row] for row in rows]


def _score_rows(rows: list[list[str]]) -> tuple[bool, int]:
    """Score a delimiter by whether its `rows` have a header, then by their two-cell rows.

    A row whose second cell is a year does not count: it is a name that was split at its comma.
    """
    pair_count = sum(len(cells) == 2 and not cells[1][:4].isdigit() for cells in rows)
    return _find_header(rows) is not None, pair_count


def _find_header(rows: list[list[str]]) -> tuple[int, int, int] | None:
    """Return the indices of the first data row and of the `fullforms` and `shortforms` columns."""
    for row_number, cells in enumerate(rows[:20], 1):
        keys = [make_title_key(cell).removesuffix("s") for cell in cells]
        if "fullform" in keys and "shortform" in keys:
            return row_number, keys.index("fullform"), keys.index("shortform")
    return None
