"""The catalogue as a file, for one machine."""

import fcntl
import json
import sqlite3
import threading
from contextlib import closing
from pathlib import Path
from typing import Any, cast

from sqlalchemy import URL, Connection, Engine, PoolProxiedConnection, create_engine, event
from sqlalchemy.exc import DBAPIError

from patchwood.errors import BusyError, DamagedError, PatchwoodError, UnavailableError

_LOCK_TIMEOUT_SECONDS = 60
_UNAVAILABLE = (
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
)


class Sqlite:
    # A lock on a file ends with its process, and no sooner.
    lapse_seconds = 0.0
    poll_seconds = 0.1
    queue_engine: Engine | None = None

    def __init__(self, file: Path, workers: Path) -> None:
        location = URL.create("sqlite", database=str(file))
        self.url = location.render_as_string()
        self.engine = create_engine(
            location, max_overflow=-1, connect_args={"timeout": _LOCK_TIMEOUT_SECONDS}, json_serializer=_json
        )
        event.listen(self.engine, "connect", _configure)
        event.listen(self.engine, "begin", _begin)
        self._workers = workers.open("a+b")
        self._watching = threading.Lock()
        self._watcher: PoolProxiedConnection | None = None

    def translate(self, error: DBAPIError) -> PatchwoodError | None:
        code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_BUSY:
            return BusyError(f"the catalogue is busy; try again shortly ({error.orig})")
        if code in _UNAVAILABLE:
            return UnavailableError(f"the catalogue cannot be written now; check the store's disk ({error.orig})")
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return DamagedError(f"the catalogue {self.engine.url.database} is damaged ({error.orig}); restore a backup")
        return None

    def revision(self) -> int | None:
        with self._watching:
            # It counts other connections' commits, so this one makes none.
            self._watcher = self._watcher or self.engine.raw_connection()
            return int(cast(Any, self._watcher.driver_connection).execute("PRAGMA data_version").fetchall()[0][0])

    def hold(self, number: int) -> None:
        fcntl.lockf(self._workers, fcntl.LOCK_EX, 1, number)

    def is_held(self, number: int) -> bool:
        try:
            fcntl.lockf(self._workers, fcntl.LOCK_SH | fcntl.LOCK_NB, 1, number)
        except (BlockingIOError, PermissionError):
            return True
        fcntl.lockf(self._workers, fcntl.LOCK_UN, 1, number)
        return False

    def close(self) -> None:
        self._workers.close()
        if self._watcher:
            self._watcher.close()
        self.engine.dispose()


def copy_catalogue(source: Path, target: Path) -> None:
    """The source is only read. Without a write-ahead log, no process has it open."""
    mode = "mode=ro" if source.with_name(f"{source.name}-wal").exists() else "immutable=1"
    try:
        with (
            closing(sqlite3.connect(f"{source.resolve().as_uri()}?{mode}", uri=True)) as old,
            closing(sqlite3.connect(target)) as new,
        ):
            old.backup(new)
    except sqlite3.Error as error:
        raise DamagedError(f"{source} cannot be copied ({error})") from error


def _json(value: object) -> str:
    """SQLite does not find a key that is stored with escapes. Only what is no character keeps one."""
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `_begin` starts the transactions, not the driver.
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: Connection) -> None:
    # A transaction that reads first and asks for the write lock later fails instead of waiting.
    options = connection.get_execution_options()
    if not options.get("single"):
        connection.exec_driver_sql("BEGIN IMMEDIATE" if options.get("writes") else "BEGIN")
