"""Escape judgment text so that terminals and JSON readers do not interpret its characters."""

import re
from collections.abc import Iterable
from typing import Any, TextIO

lazy import msgspec

from peshkar.text.whitespace import normalise_whitespace

# C0 and C1 control characters other than whitespace, and bidirectional overrides and isolates.
_CONTROL_PATTERN = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069]")
# JSON allows these unescaped, but terminals interpret some and `str.splitlines` splits on others.
_JSON_ESCAPE_PATTERN = re.compile("[\x7f-\x9f\u2028\u2029]")


def replace_control_characters(text: str) -> str:
    """Replace each control character in `text`, other than whitespace, with U+FFFD."""
    return _CONTROL_PATTERN.sub("\ufffd", text)


def format_single_line(text: str) -> str:
    return replace_control_characters(normalise_whitespace(text))


def encode_json(value: Any) -> str:
    """Encode `value` as one line of JSON. Dataclasses become objects, and enums their values."""
    encoded = msgspec.json.encode(value).decode()
    return _JSON_ESCAPE_PATTERN.sub(lambda match: f"\\u{ord(match[0]):04x}", encoded)


def write_json_list(items: Iterable[Any], output: TextIO) -> None:
    """Write a JSON array with one item per line. The array is closed even if `items` raises."""
    output.write("[")
    try:
        for index, item in enumerate(items):
            output.write((",\n" if index else "\n") + encode_json(item))
            output.flush()
    finally:
        output.write("\n]\n")
