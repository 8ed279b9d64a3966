"""Detect a file's format and call its parser. Each parser's library is imported on first use."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from peshkar.documents.extracted import ExtractedText
from peshkar.documents.failures import ErrorCode, UnreadableError
from peshkar.documents.limits import check_character_count
lazy from peshkar.documents.formats.kanoon_api import read_kanoon_response
lazy from peshkar.documents.formats.pdf.reader import read_pdf
lazy from peshkar.documents.formats.plain import decode_file
lazy from peshkar.documents.formats.webpage.reader import read_html
lazy from peshkar.documents.formats.word.reader import read_docx

OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
# A download can have other bytes before the header. A text that quotes it has no object after it.
PDF_HEADER_PATTERN = re.compile(rb"\A%PDF-\d|%PDF-\d.*?\d\s+obj", re.DOTALL)
IMAGE_SIGNATURES = (b"\x89PNG\r\n", b"\xff\xd8\xff", b"II*\0", b"MM\0*")
UNSUPPORTED_SIGNATURES = {
    b"{\\rtf": "an RTF file: save it as DOCX or PDF",
    OLE_SIGNATURE: "a Word 97 or other legacy Office file: save it as DOCX or PDF",
    **dict.fromkeys(IMAGE_SIGNATURES, "an image: save the scan as a PDF"),
    **dict.fromkeys((b"\x1f\x8b", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!"), "compressed: extract it"),
}
# Data files and source code decode as text, so only the suffix distinguishes them from judgments.
UNSUPPORTED_SUFFIX_PATTERN = re.compile(
    r"\.(jsonl|ndjson|parquet|[ct]sv|xml|ya?ml|toml|ini|log|js|css|svg|py|sh|mht(ml)?|eml|tar|zip)"
)
HTML_TAG_NAME = "(?:html|head|body|meta|title|style|div|p|pre|h[1-6]|table|center|main|article)"
# "<p class=" or "<!--", but not "<Page 1>".
HTML_START_PATTERN = re.compile(rf"\s*<(?:!--|\?xml|{HTML_TAG_NAME}[\s>])", re.IGNORECASE)
HTML_END_TAG_PATTERN = re.compile(rf"</{HTML_TAG_NAME}>|<html[\s>]", re.IGNORECASE)
DOCTYPE_PATTERN = re.compile(r"\s*<!doctype\s+html", re.IGNORECASE)
# The first key of a response of Indian Kanoon's API, in its own order or in sorted order.
KANOON_RESPONSE_PATTERN = re.compile(r'\s*\{\s*"(?:tid|doc|title|agreement|cats)"\s*:')


def is_pdf(content: bytes) -> bool:
    return PDF_HEADER_PATTERN.search(content, 0, 1024) is not None


def is_zip(content: bytes) -> bool:
    return content.startswith(b"PK\3\4")


def extract_text(content: bytes, file_name: str, on_page: Callable[[], object]) -> ExtractedText:
    """Parse `content` by its signature. The suffix of `file_name` marks HTML and invalid files."""
    suffix = PurePosixPath(file_name).suffix.lower()
    if not content:
        raise UnreadableError(ErrorCode.EMPTY, "the file is empty: it has 0 bytes")
    if UNSUPPORTED_SUFFIX_PATTERN.fullmatch(suffix):
        raise UnreadableError(
            ErrorCode.UNKNOWN_FORMAT,
            f"unsupported file suffix {suffix!r}: expected a PDF, DOCX, HTML or text file",
        )
    if is_pdf(content):
        return read_pdf(content, on_page)
    if is_zip(content):
        return read_docx(content)
    _check_text_format(content, suffix)
    # Every supported encoding uses at most four bytes per character.
    check_character_count(len(content) // 4)
    text = decode_file(content)
    if suffix == ".json" or KANOON_RESPONSE_PATTERN.match(text):
        return read_kanoon_response(text)
    if suffix in (".html", ".htm", ".xhtml") or _is_html(text):
        return read_html(text)
    return ExtractedText(text, is_plain_text=True)


def _is_html(text: str) -> bool:
    return bool(
        DOCTYPE_PATTERN.match(text)
        or (HTML_START_PATTERN.match(text) and HTML_END_TAG_PATTERN.search(text))
    )


def _check_text_format(content: bytes, suffix: str) -> None:
    """Raise `UnreadableError` if `content` or `suffix` indicates a binary format."""
    if content.startswith(OLE_SIGNATURE) and "EncryptedPackage".encode("utf-16-le") in content:
        raise UnreadableError(ErrorCode.ENCRYPTED, "the DOCX is encrypted: remove its password")
    for signature, description in UNSUPPORTED_SIGNATURES.items():
        if content.startswith(signature):
            raise UnreadableError(
                ErrorCode.UNKNOWN_FORMAT, f"unknown format: the file is {description}"
            )
    if suffix in (".pdf", ".docx"):
        raise UnreadableError(
            ErrorCode.CORRUPT,
            f"the file is corrupt: its suffix is {suffix!r} but its content has another format, "
            "such as the error page of a failed download",
        )
