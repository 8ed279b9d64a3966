"""Write a table as CSV, or the citation graph as GraphML."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO
from xml.sax.saxutils import escape, quoteattr

from duckdb import DuckDBPyConnection

from peshkar.batch.output_directory import OutputDirectory
from peshkar.batch.tables import SCHEMAS
from peshkar.corpus.database import BATCH_ROWS, LINKED_TABLES, create_table_views, open_database
from peshkar.corpus.linking import ensure_linked
from peshkar.errors import InvalidInputError
from peshkar.export.spreadsheet import write_rows

TABLE_NAMES = (*LINKED_TABLES, *SCHEMAS)
# Characters that XML 1.0 cannot represent.
_INVALID_XML_PATTERN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NODE_ATTRIBUTES = {"name": "string", "court": "string", "date": "string", "cited_by": "long"}
_EDGE_ATTRIBUTES = {"relation": "string", "treatment": "string"}
# A judgment and the authority that it is are one node.
_NODE_QUERY = """
SELECT
    coalesce('judgment:' || id, 'authority:' || authority),
    coalesce(petitioners[1] || ' v. ' || respondents[1], name, authority, id),
    court, date, coalesce(cited_by, 0)
FROM cases FULL JOIN authorities USING (id) ORDER BY 1
"""
_EDGE_QUERY = """
SELECT
    'judgment:' || citations.id, coalesce('judgment:' || authorities.id, 'authority:' || authority),
    'cites', treatment
FROM citations JOIN authorities USING (authority)
UNION ALL SELECT 'judgment:' || id, 'judgment:' || reviewed_id, 'reviews', NULL FROM appeals
ORDER BY 1, 2, 3
"""


@contextmanager
def open_tables(directory: OutputDirectory, *tables: str) -> Iterator[DuckDBPyConnection]:
    """Yield a database with a view of each of `tables`. Missing or stale links are built first."""
    if not set(tables).isdisjoint(LINKED_TABLES):
        ensure_linked(directory)
    with TemporaryDirectory() as scratch, open_database(Path(scratch, "spill")) as database:
        create_table_views(database, directory, tables)
        yield database


def write_csv(directory: OutputDirectory, table: str, output: TextIO) -> None:
    if table not in TABLE_NAMES:
        raise InvalidInputError(f"unknown --table {table!r}: choose from {', '.join(TABLE_NAMES)}")
    with open_tables(directory, table) as database:
        database.execute("SET preserve_insertion_order = true")
        columns = database.table(table).columns
        rows = (
            dict(zip(columns, map(_flatten_list, row), strict=True))
            for row in _generate_rows(database, f"FROM {table}")
        )
        write_rows(rows, columns, output)


def write_graphml(directory: OutputDirectory, output: TextIO) -> None:
    with open_tables(directory, "cases", "authorities", "citations", "appeals") as database:
        output.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        output.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        for element, attributes in (("node", _NODE_ATTRIBUTES), ("edge", _EDGE_ATTRIBUTES)):
            output.writelines(
                f'<key id="{name}" for="{element}" attr.name="{name}" attr.type="{value_type}"/>\n'
                for name, value_type in attributes.items()
            )
        output.write('<graph edgedefault="directed">\n')
        for node, *values in _generate_rows(database, _NODE_QUERY):
            data = _format_data(_NODE_ATTRIBUTES, values)
            output.write(f"<node id={_quote_node(node)}>{data}</node>\n")
        for source, target, *values in _generate_rows(database, _EDGE_QUERY):
            endpoints = f"source={_quote_node(source)} target={_quote_node(target)}"
            output.write(f"<edge {endpoints}>{_format_data(_EDGE_ATTRIBUTES, values)}</edge>\n")
        output.write("</graph>\n</graphml>\n")


def _generate_rows(database: DuckDBPyConnection, query: str) -> Iterator[tuple[Any, ...]]:
    database.execute(query)
    while rows := database.fetchmany(BATCH_ROWS):
        yield from rows


def _flatten_list(value: Any) -> Any:
    return "; ".join(map(str, value)) if isinstance(value, list) else value


def _escape_invalid_characters(value: object) -> str:
    return _INVALID_XML_PATTERN.sub(lambda match: f"\\u{ord(match[0]):04x}", str(value))


def _quote_node(node: str) -> str:
    return quoteattr(_escape_invalid_characters(node))


def _format_data(attributes: dict[str, str], values: list[Any]) -> str:
    return "".join(
        f'<data key="{name}">{escape(_escape_invalid_characters(value))}</data>'
        for name, value in zip(attributes, values, strict=True)
        if value is not None
    )
