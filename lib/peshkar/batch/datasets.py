"""Recognise the index and metadata files of the open High Court and Supreme Court data sets.

A judgment and its metadata have the same partition and file name:

    data/tar/year=2024/court=7_26/bench=dhcdb/data.tar                NAME.pdf
    metadata/tar/year=2024/court=7_26/bench=dhcdb/metadata.tar.gz     NAME.json
    metadata/parquet/year=2024/court=7_26/bench=dhcdb/metadata.parquet
    metadata/parquet_case_details/court=7_26/bench=dhcdb/case_details-mobile.parquet

The last one describes cases and names no file. The Supreme Court's partitions have only a year,
and its PDFs are named NAME_EN.pdf.
"""

import json
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import date
from html import unescape
from typing import Any, NamedTuple

from peshkar.legal.court_names import SUPREME_COURT

INDEX_SUFFIX = ".index.json"
METADATA_FIELDS = ("cnr", "court", "decision_date")
# `pdf_link` names a High Court's PDF, and `path` the Supreme Court's.
NAME_COLUMNS = ("pdf_link", "path")
METADATA_COLUMNS = (*NAME_COLUMNS, *METADATA_FIELDS)
SUPREME_COURT_KEYS = frozenset({"raw_html", "cnr", "nc_display", "citation_year"})

PARTITION_PATTERN = re.compile(r"(?<=/)(?:year|court|bench)=[^/]*")  # /year=2024
METADATA_DIRECTORY_PATTERN = re.compile(r"/metadata/\w+/(?:year|court)=")  # /metadata/tar/year=
JUDGMENT_SUFFIX_PATTERN = re.compile(r"(?:_EN)?\.(?i:pdf|json)$")  # _EN.pdf
DATA_LOCATION_PATTERN = re.compile(
    r"""
    (?P<root> (?:.*/)? )
    data/ (?: tar | zip | pdf )
    (?P<partition> (?: / (?: year | court | bench ) = [^/]* )* )  # /year=2024/court=7_26
    (?: /.* )?
    """,
    re.VERBOSE,
)
# `raw_html` is a search result of the courts' portal. Its fields follow the judgment's summary.
_LABEL_END = r"\s* : \s* </span> \s* <font[^>]*> \s*"
HTML_FIELD_PATTERNS = {
    "cnr": re.compile(
        rf"""
        (?: CNR {_LABEL_END}                     # CNR :</span><font> DLHC010000012024
        | \b id=['"]cnr['"] \s+ value=['"]?      # id='cnr' value=ESCR010000012024
        ) (\w+)
        """,
        re.VERBOSE,
    ),
    # <span>Court : High Court of Delhi</span>
    "court": re.compile(r"<span[^<>]*> \s* Court \s* : ([^<]+)", re.VERBOSE),
    # Decision Date :</span><font> 31-01-2024
    "decision_date": re.compile(rf"Decision\ Date {_LABEL_END} ([\d-]+)", re.VERBOSE),
}


class CaseMetadata(NamedTuple):
    """What a metadata file says about the judgment `name`. `decision_date` is in ISO format."""

    name: str
    partition: str
    cnr: str | None
    court: str | None
    decision_date: str | None

    def get_fields(self) -> dict[str, str]:
        return {field: value for field in METADATA_FIELDS if (value := getattr(self, field))}


def get_judgment_name(path: str) -> str:
    return JUDGMENT_SUFFIX_PATTERN.sub("", path.rpartition("/")[2])


def get_partition(path: str) -> str:
    return "/".join(PARTITION_PATTERN.findall(path))


def may_be_metadata(name: str) -> bool:
    return name.endswith(".json") or "metadata" in name


def get_metadata_location(location: str) -> str | None:
    """Return where a data set keeps the Parquet metadata for `location`, a part of its `data`."""
    match = DATA_LOCATION_PATTERN.fullmatch(location)
    return match and f"{match['root']}metadata/parquet{match['partition']}"


def is_in_metadata_directory(source: str) -> bool:
    return bool(METADATA_DIRECTORY_PATTERN.search(source))


def is_metadata(keys: Collection[str], source: str) -> bool:
    """Return whether the JSON object or Parquet file `source`, with `keys`, is metadata."""
    return "text" not in keys and (
        is_in_metadata_directory(source) or "pdf_link" in keys or _is_supreme_court_metadata(keys)
    )


def parse_metadata_file(content: bytes | str, source: str) -> CaseMetadata | None:
    """Return None unless `content`, from the JSON file `source`, is a judgment's metadata."""
    try:
        fields = json.loads(content)
    except ValueError, RecursionError:
        return None
    if not (isinstance(fields, dict) and is_metadata(fields, source)):
        return None
    court = SUPREME_COURT if _is_supreme_court_metadata(fields) else fields.get("court_name")
    defaults = {"court": court}
    for field, pattern in HTML_FIELD_PATTERNS.items():
        if match := pattern.search(str(fields.get("raw_html"))):
            defaults[field] = unescape(match[1])
    return _build_metadata(source, source, defaults | _remove_empty_values(fields))


def parse_metadata_row(row: Mapping[str, Any], source: str) -> CaseMetadata:
    """Convert a `row` of the Parquet file `source`, with some of the `METADATA_COLUMNS`."""
    # A link can end with the viewer's parameters: "a.pdf#page=&search=".
    path = str(row.get("pdf_link") or row.get("path") or "").partition("#")[0]
    return _build_metadata(path, source, row)


def _is_supreme_court_metadata(keys: Collection[str]) -> bool:
    return "path" in keys and "pdf_link" not in keys and not SUPREME_COURT_KEYS.isdisjoint(keys)


def _remove_empty_values(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}


def _build_metadata(path: str, source: str, fields: Mapping[str, Any]) -> CaseMetadata:
    cnr, court, decision_date = (
        str(fields.get(field) or "").encode(errors="replace").decode().strip() or None
        for field in METADATA_FIELDS
    )
    return CaseMetadata(
        get_judgment_name(path), get_partition(source), cnr, court, _parse_date(decision_date or "")
    )


def _parse_date(text: str) -> str | None:
    """Accept the portal's "31-01-2024", an ISO date and an ISO timestamp."""
    for date_format in ("%d-%m-%Y", "%Y-%m-%d"):
        with suppress(ValueError):
            return date.strptime(text[:10], date_format).isoformat()
    return None
