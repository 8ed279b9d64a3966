"""The response formats: their media types, file names and rendering."""

import io
from pathlib import PureWindowsPath
from typing import NamedTuple
from urllib.parse import quote

import msgspec

from peshkar.annotations import Document
from peshkar.errors import InvalidInputError
from peshkar.export import write_documents
from peshkar.export.encoding import format_single_line
from peshkar.web.parameters import Parameters

JSON_LINES_MEDIA_TYPE = "application/x-ndjson"
MAX_FILE_STEM_CHARACTERS = 100


class OutputType(NamedTuple):
    media_type: str
    suffix: str


OUTPUT_TYPES = {
    "json": OutputType("application/json", ".json"),
    "text": OutputType("text/plain", ".txt"),
    "html": OutputType("text/html", ".html"),
    "csv": OutputType("text/csv", ".csv"),
    "passages": OutputType(JSON_LINES_MEDIA_TYPE, ".passages.jsonl"),
    "label-studio": OutputType("application/json", ".label-studio.json"),
    "opennyai": OutputType("application/json", ".opennyai.json"),
}


def select_output(parameters: Parameters, accept_header: str) -> Parameters:
    """Return `parameters` with distinct formats, and exactly one unless the response is a stream.

    `accept_header` applies only if it is a single media type, because browsers and HTTP libraries
    list types that their user did not choose.
    """
    formats, is_stream = tuple(dict.fromkeys(parameters.format)), parameters.stream
    if not (formats or is_stream):
        accepted = accept_header.strip().lower()
        is_stream = accepted == JSON_LINES_MEDIA_TYPE
        names = (name for name, output in OUTPUT_TYPES.items() if output.media_type == accepted)
        formats = () if is_stream else (next(names, "json"),)
    if len(formats) > 1 and not is_stream:
        raise InvalidInputError(f"format={list(formats)}: several formats require stream=true")
    return msgspec.structs.replace(parameters, format=formats, stream=is_stream)


def render_document(document: Document, output_format: str, parameters: Parameters) -> str:
    output = io.StringIO()
    write_documents(
        [document], output_format, output, passage_characters=parameters.passage_characters
    )
    return output.getvalue()


def build_output_headers(document_id: str, output_format: str) -> dict[str, str]:
    media_type, suffix = OUTPUT_TYPES[output_format]
    stem = PureWindowsPath(format_single_line(document_id)).stem[:MAX_FILE_STEM_CHARACTERS]
    file_name = quote((stem or "judgment") + suffix, safe="")
    return {
        "Content-Type": media_type + "; charset=utf-8" * media_type.startswith("text/"),
        "Content-Disposition": f"inline; filename*=UTF-8''{file_name}",
    }
