"""Read the text of an `altChunk`: a file in another format that is part of a DOCX's body."""

import email
import email.policy
import re

from peshkar.documents.failures import ErrorCode, UnreadableError
from peshkar.documents.formats.plain import decode_file
from peshkar.documents.formats.webpage.reader import read_html

MIME_HEADER_PATTERN = re.compile(rb"\s*(?:MIME-Version|Content-Type|From):", re.IGNORECASE)


def read_embedded_text(content: bytes, content_type: str) -> str:
    """Return the text of an embedded HTML, MHTML or text file."""
    if content.startswith(b"{\\rtf"):
        raise UnreadableError(
            ErrorCode.UNKNOWN_FORMAT,
            "unknown format: the DOCX embeds its text as RTF: open it in Word and save it again",
        )
    if MIME_HEADER_PATTERN.match(content):
        message = email.message_from_bytes(content.lstrip(), policy=email.policy.default)
        part = message.get_body(("html", "plain")) or message
        payload = part.get_payload(decode=True)
        content = payload if isinstance(payload, bytes) else b""
        content_type = part.get_content_type()
    text = decode_file(content)
    return text if content_type == "text/plain" else read_html(text).text
