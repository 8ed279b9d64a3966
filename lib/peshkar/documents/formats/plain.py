"""Decode a text, HTML or JSON file, and assign error codes to decoding errors."""

from peshkar.documents.failures import ErrorCode, UnreadableError
from peshkar.errors import InvalidInputError
from peshkar.text.decoding import MixedEncodingError, decode_text


def decode_file(content: bytes) -> str:
    try:
        return decode_text(content)
    except MixedEncodingError as error:
        raise UnreadableError(ErrorCode.CORRUPT, str(error)) from None
    except InvalidInputError as error:
        raise UnreadableError(ErrorCode.UNKNOWN_FORMAT, f"{error}, or a PDF or DOCX file") from None
