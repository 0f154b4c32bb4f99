"""One JSON object per line on standard error. Log ids and counts, never names, scores or secrets."""

import json
import logging
import sys
import threading
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from types import MappingProxyType
from typing import Any

log_context: ContextVar[Mapping[str, str]] = ContextVar("log_context", default=MappingProxyType({}))

_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}
_OUR_PACKAGES = ("peerlens", "service", "worker", "stan_models", "schemas")


@contextmanager
def logging_ids(**ids: str | None) -> Iterator[None]:
    """Adds ids, such as `request_id`, to every line logged within."""
    token = log_context.set({**log_context.get(), **{name: value for name, value in ids.items() if value}})
    try:
        yield
    finally:
        log_context.reset(token)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "pid": record.process,
            **log_context.get(),
        }
        if record.name.startswith(_OUR_PACKAGES):
            line["message"] = record.getMessage()
            line |= {name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS}
        else:
            # What libraries fill in (URLs, headers, the text of errors) can hold students' data or tokens.
            line["message"] = str(record.msg) if record.args or not record.exc_info else "Unhandled error"
        if record.exc_info and (error := record.exc_info[1]):
            # For the same reason: where it happened and its type, but not its text.
            line["error"] = type(error).__name__
            frames = traceback.extract_tb(error.__traceback__)
            line["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps(line, default=str)


def configure_logging(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in _OUR_PACKAGES:
        logging.getLogger(package).setLevel(level)
    logging.captureWarnings(True)
    log = logging.getLogger(__name__)
    sys.excepthook = lambda *error: log.critical("Crashed", exc_info=error)
    threading.excepthook = lambda crash: log.critical("A thread crashed", exc_info=crash.exc_value)
