"""The OpenAPI document, generated from the types of the parameters and the responses."""

from functools import cache
from importlib.metadata import version
from typing import Any, get_args

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from peshkar.export import RetrievalPassage
from peshkar.export.json_lines import DocumentObject
from peshkar.web.events import Event
from peshkar.web.outputs import JSON_LINES_MEDIA_TYPE, OUTPUT_TYPES
from peshkar.web.parameters import Parameters
from peshkar.web.problems import PROBLEM_MEDIA_TYPE, Problem

type Schema = dict[str, Any]


def get_openapi_document(_: Request) -> Response:
    return Response(_encode_document(), media_type="application/json")


@cache
def _encode_document() -> bytes:
    types = Parameters, Problem, DocumentObject, RetrievalPassage, *get_args(Event.__value__)
    (_, problem, document, *lines), schemas = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    failure = {"description": "A failure.", "content": {PROBLEM_MEDIA_TYPE: {"schema": problem}}}
    options = schemas.pop(Parameters.__name__)["properties"]
    annotate = _describe_annotate_request(options) | {
        "responses": {"200": _describe_annotate_response(document, lines), "default": failure}
    }
    info = {"description": "The keys version, models and limits.", "content": _describe_json({})}
    get_info = {
        "operationId": "getInfo",
        "summary": "Get the service's version, models and limits.",
        "responses": {"200": info, "default": failure},
    }
    return msgspec.json.encode(
        {
            "openapi": "3.1.0",
            "info": {"title": "peshkar", "version": version("peshkar")},
            "paths": {"/v1/annotate": {"post": annotate}, "/v1/info": {"get": get_info}},
            "components": {
                "schemas": schemas,
                "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            },
            "security": [{}, {"token": []}],
        }
    )


def _describe_annotate_request(options: Schema) -> Schema:
    def describe_body(name: str, schema: Schema) -> Schema:
        return {"type": "object", "required": [name], "properties": {name: schema, **options}}

    file = {
        "type": "string",
        "format": "binary",
        "description": "A PDF, DOCX, HTML or text file.",
    }
    content = {
        "multipart/form-data": {"schema": describe_body("file", file)},
        **_describe_json(describe_body("text", {"type": "string"})),
    }
    return {
        "operationId": "annotate",
        "summary": "Annotate one judgment.",
        "description": "An option in the body overrides the same option in the query.",
        "parameters": [
            {"name": name, "in": "query", "schema": schema}
            for name, schema in options.items()
            if name not in ("sentences", "statutes")
        ],
        "requestBody": {"required": True, "content": content},
    }


def _describe_annotate_response(document: Schema, lines: list[Schema]) -> Schema:
    content = {
        **{output.media_type: {"schema": {"type": "string"}} for output in OUTPUT_TYPES.values()},
        **_describe_json(document),
        JSON_LINES_MEDIA_TYPE: {"schema": {"anyOf": lines}},
    }
    description = (
        "The judgment in the requested format. label-studio and opennyai are JSON arrays. "
        f"The schema of {JSON_LINES_MEDIA_TYPE} applies to each line: a passage, or an event."
    )
    return {"description": description, "content": content}


def _describe_json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}
