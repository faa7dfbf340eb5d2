"""Logs as one JSON object a line, on standard error."""

import json
import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

log = logging.getLogger("specimen")
context: ContextVar[dict[str, Any] | None] = ContextVar("context", default=None)
"""Fields for each line of this thread, such as the job."""


def set_up_logs(level: str, **fields: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines(fields))
    # Libraries stay at warnings: an HTTP client would log a vendor's URL, with any secret in it.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("dbos").handlers = [handler]
    logging.getLogger("dbos").propagate = False
    logging.captureWarnings(True)
    log.setLevel(level.upper())


def about(**fields: Any) -> dict[str, Any]:
    """The `extra` of a log call."""
    return {"fields": fields}


class _Lines(logging.Formatter):
    def __init__(self, fields: dict[str, str]) -> None:
        super().__init__()
        self._fields = fields

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **self._fields,
            **(context.get() or {}),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's text may quote a sample.
            line["error"] = type(error).__name__ + ("" if line.get("private") else f": {error}")
            line["stack"] = [
                f"{f.filename}:{f.lineno} {f.name}" for f in traceback.extract_tb(error.__traceback__)
            ]
        return json.dumps(line, default=str)
