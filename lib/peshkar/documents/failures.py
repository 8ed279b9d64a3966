"""The exception and the error codes for an input that cannot be annotated."""

from enum import StrEnum

from peshkar.errors import InvalidInputError


class ErrorCode(StrEnum):
    """The values are stored in the `cause` column of batch output, and must not change."""

    MISSING = "missing"
    EMPTY = "empty"
    UNKNOWN_FORMAT = "unknown_format"
    CORRUPT = "damaged"
    ENCRYPTED = "encrypted"
    TOO_LARGE = "too_large"
    NEEDS_OCR = "needs_ocr"
    INVALID_TEXT_LAYER = "broken_text"
    NOT_ENGLISH = "not_english"
    CRASHED = "crashed"
    TIMEOUT = "timeout"
    LINK = "link"
    INVALID_ROW = "bad_row"
    DUPLICATE_ID = "duplicate_id"
    INTERNAL = "internal"


class UnreadableError(InvalidInputError):
    """No English text can be extracted from an input. `cause` is the error code.

    Parsers receive bytes, so the caller that knows the path or id adds it to `message`.
    """

    def __init__(self, cause: ErrorCode, message: str) -> None:
        super().__init__(cause, message)
        self.cause = cause
        self.message = message

    def __str__(self) -> str:
        return self.message
