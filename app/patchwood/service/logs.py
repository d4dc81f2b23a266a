"""Log lines as text or as JSON, each with the id of the request or job that it belongs to."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from types import MappingProxyType
from typing import Any

from patchwood.errors import printable
from patchwood.settings import LogFormat

_SUBJECT: ContextVar[Mapping[str, str]] = ContextVar("subject", default=MappingProxyType({}))


def log_to_stderr(log_format: LogFormat) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(FORMATS[log_format])
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("dbos").addHandler(handler)  # It does not propagate, and would add a handler of its own.
    for name in ("patchwood", "uvicorn"):
        logging.getLogger(name).setLevel(logging.INFO)


@contextmanager
def about(**ids: str) -> Iterator[None]:
    token = _SUBJECT.set(ids)
    try:
        yield
    finally:
        _SUBJECT.reset(token)


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    """A record's own come as `extra={"fields": …}`."""
    return {**getattr(record, "fields", {}), **_SUBJECT.get()}


def _time(record: logging.LogRecord) -> str:
    return datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {"time": _time(record), "level": record.levelname, "logger": record.name, "message": record.getMessage()}
        failure = {"exception": self.formatException(record.exc_info)} if record.exc_info else {}
        return json.dumps(line | _fields(record) | failure)


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = "".join(f" {name}={value}" for name, value in _fields(record).items())
        line = printable(f"{_time(record)} {record.levelname} {record.getMessage().strip()}{fields}")
        return f"{line}\n{self.formatException(record.exc_info)}" if record.exc_info else line


FORMATS = {"text": _Text(), "json": _Json()}
