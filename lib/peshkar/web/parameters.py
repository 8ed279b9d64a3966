"""The options of POST /v1/annotate, from the query string, form fields or a JSON object."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from msgspec import Meta

from peshkar.annotations.request import AnnotateOptions, Request
from peshkar.errors import InvalidInputError
from peshkar.export import DEFAULT_PASSAGE_CHARACTERS, FORMATS
lazy from peshkar.record import parse_statutes

if TYPE_CHECKING:
    OutputFormat = str
else:
    OutputFormat = Literal[*FORMATS]

MAX_INTEGER = 2**31 - 1
_Count = Annotated[int, Meta(ge=0, le=MAX_INTEGER)]


class Parameters(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The descriptions are published in the OpenAPI document."""

    format: Annotated[
        tuple[OutputFormat, ...],
        Meta(description="The output format: json by default. A stream accepts several."),
    ] = ()
    stream: Annotated[bool, Meta(description="Respond with a stream of JSON lines.")] = False
    id: Annotated[
        Annotated[str, Meta(max_length=4096)] | None,
        Meta(description="The id of the result: the file's name by default."),
    ] = None
    model: Annotated[str, Meta(max_length=256, description="The model's name.")] = ""
    model_version: Annotated[
        str, Meta(max_length=256, description="Require this version of the model.")
    ] = ""
    roles: Annotated[bool, Meta(description="Predict rhetorical roles.")] = True
    entities: Annotated[bool, Meta(description="Find entities.")] = True
    record: Annotated[bool, Meta(description="Build the case record.")] = True
    brief: Annotated[_Count | None, Meta(description="The number of sentences in the brief.")] = (
        None
    )
    statutes: Annotated[
        str | None, Meta(description="Additional names of Acts, as CSV: fullforms,shortforms.")
    ] = None
    sentences: Annotated[
        list[tuple[_Count, _Count]] | None,
        Meta(description="The [start, end] offsets of each sentence of `text`, as JSON."),
    ] = None
    bulk: Annotated[bool, Meta(description="Use the bulk queue.")] = False
    timeout: Annotated[
        Annotated[float, Meta(gt=0, le=MAX_INTEGER)] | None,
        Meta(description="The time limit for annotation, in seconds."),
    ] = None
    passage_characters: Annotated[
        int, Meta(ge=1, le=MAX_INTEGER, description="The maximum length of a passage.")
    ] = DEFAULT_PASSAGE_CHARACTERS

    def build_annotate_options(self) -> AnnotateOptions:
        """Return the options of the gRPC call, or raise InvalidInputError."""
        options = AnnotateOptions(
            model=self.model,
            model_version=self.model_version,
            roles=self.roles,
            entities=self.entities,
            record=self.record,
            brief=self.brief,
            statutes=parse_statutes(self.statutes, "`statutes`") if self.statutes else None,
            sentences=self.sentences,
            bulk=self.bulk,
        )
        Request(**options)
        return options


def collect_fields(items: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """Convert the (name, value) pairs of a query or a form. Only `format` may be repeated."""
    fields: dict[str, Any] = {}
    for name, value in items:
        if name == "format":
            fields.setdefault(name, []).append(value)
        elif name in fields:
            raise InvalidInputError(f"parameter {name!r} is repeated: send it once")
        else:
            fields[name] = decode_json(value, Any, f"`{name}`") if name == "sentences" else value
    return fields


def convert_parameters(fields: Mapping[str, Any]) -> Parameters:
    if isinstance(fields.get("format"), str):
        fields = {**fields, "format": [fields["format"]]}
    try:
        return msgspec.convert(fields, Parameters, strict=False)
    except msgspec.ValidationError as error:
        is_format_error = "$.format" in str(error)
        choices = FORMATS if is_format_error else Parameters.__struct_fields__
        raise InvalidInputError(
            f"invalid parameter: {error}. The {'formats' if is_format_error else 'parameters'} "
            f"are {', '.join(choices)}"
        ) from None


def decode_json(content: bytes | bytearray | str | msgspec.Raw, type_: Any, source: str) -> Any:
    try:
        return msgspec.json.decode(content, type=type_)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InvalidInputError(f"cannot read {source} as UTF-8 JSON: {error}") from None
