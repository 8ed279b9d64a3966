"""The result type of the format parsers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

# Replaces the line break before a block of small print. It is whitespace to `str` and to `re`.
SMALL_PRINT_SEPARATOR = "\x1d"


@dataclass(frozen=True, slots=True)
class ExtractedText:
    """The text of a file before boilerplate removal.

    In `text`, form feeds separate pages and superscript digits are Unicode superscripts.
    `is_plain_text` means that the input is `text` itself, so result offsets refer to it and not to
    the clean text. `header_footer_text` is text that the format stores separately from the body.
    `ocr_pages` are 1-based page numbers. `metadata` has values that the file states explicitly.
    """

    text: str
    is_plain_text: bool = False
    is_paginated: bool = False
    header_footer_text: str = ""
    ocr_pages: tuple[int, ...] = ()
    metadata: Mapping[str, str] = field(default_factory=dict)
