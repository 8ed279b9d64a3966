"""Convert the record to and from protobuf. Fields match by name, and enums by `<ENUM>_<MEMBER>`."""

from collections.abc import Callable
from dataclasses import is_dataclass
from enum import Enum
from types import NoneType
from typing import Any, get_args, get_origin, get_type_hints

from peshkar.annotations.record import Record
from peshkar.v1 import record_pb2

# An (encode, decode) pair of functions.
type Codec = tuple[Callable[[Any], Any], Callable[[Any], Any]]


def encode_record(record: Record) -> record_pb2.Record:
    return record_pb2.Record(**_encode_record_fields(record))


def decode_record(message: record_pb2.Record) -> Record:
    record: Record = _decode_record_message(message)
    return record


def _build_codec(value_type: Any, field: Any) -> Codec | None:
    """Return the codec for a `value_type` in the protobuf `field`, or None if it needs none."""
    if get_origin(value_type) is tuple:
        encode, decode = _build_codec(get_args(value_type)[0], field) or (str, str)
        return lambda items: list(map(encode, items)), lambda items: tuple(map(decode, items))
    if NoneType in get_args(value_type):
        return _build_codec(get_args(value_type)[0], field)
    if is_dataclass(value_type):
        return _build_message_codec(value_type, field.message_type)
    if issubclass(value_type, Enum):
        prefix = field.enum_type.values_by_number[0].name.removesuffix("UNSPECIFIED")
        numbers = {
            member: field.enum_type.values_by_name[prefix + member.name].number
            for member in value_type
        }
        members = {number: member for member, number in numbers.items()}
        return numbers.__getitem__, members.__getitem__
    return None


def _build_message_codec(dataclass_type: Any, descriptor: Any) -> Codec:
    fields = [
        (name, NoneType in get_args(hint), _build_codec(hint, descriptor.fields_by_name[name]))
        for name, hint in get_type_hints(dataclass_type).items()
    ]

    def encode_fields(instance: Any) -> dict[str, Any]:
        return {
            name: codec[0](value) if codec else value
            for name, _, codec in fields
            if (value := getattr(instance, name)) is not None
        }

    def decode_message(message: Any) -> Any:
        values: list[Any] = []
        for name, is_optional, codec in fields:
            if is_optional and not message.HasField(name):
                values.append(None)
            else:
                value = getattr(message, name)
                values.append(codec[1](value) if codec else value)
        return dataclass_type(*values)

    return encode_fields, decode_message


_encode_record_fields, _decode_record_message = _build_message_codec(
    Record, record_pb2.Record.DESCRIPTOR
)
