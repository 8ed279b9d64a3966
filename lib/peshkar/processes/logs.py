"""Write logs to standard error as JSON Lines. Logs never contain a judgment's text."""

import json
import logging
import traceback
from datetime import UTC, datetime

_logger = logging.getLogger("peshkar")


def log_event(event: str, level: int = logging.INFO, **fields: object) -> None:
    _logger.log(level, event, extra={"fields": fields})


def log_crash(event: str, error: BaseException, **fields: object) -> None:
    """Log the type and stack frames of `error`, but not its message, which could quote the text."""
    frames = [
        f"{frame.filename}:{frame.lineno} {frame.name}"
        for frame in traceback.extract_tb(error.__traceback__)
    ]
    log_event(event, logging.ERROR, error=type(error).__name__, frames=frames, **fields)


class OutageLogger:
    """Logs the start and the end of a dependency's outage, instead of every failed attempt."""

    def __init__(self, dependency_name: str) -> None:
        self._dependency_name, self._is_down = dependency_name, False

    def record_failure(self, error: Exception) -> None:
        if not self._is_down:
            cause = f"{error}: {error.__cause__}" if error.__cause__ else str(error)
            log_event(f"{self._dependency_name} is down", logging.WARNING, cause=cause)
        self._is_down = True

    def record_success(self) -> None:
        if self._is_down:
            log_event(f"{self._dependency_name} is back")
        self._is_down = False


class _JsonLinesFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        common_fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "pid": record.process,
            "event": record.getMessage(),
        }
        return json.dumps(common_fields | getattr(record, "fields", {}))


def configure_logging(level: str) -> None:
    """Log peshkar's events at `level` and above, and other libraries' at WARNING and above."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLinesFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    _logger.setLevel(level.upper())
