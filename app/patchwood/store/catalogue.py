"""Connections to the catalogue, and its migrations."""

from contextlib import AbstractContextManager
from pathlib import Path
from sqlite3 import SQLITE_BUSY, SQLITE_FULL
from sqlite3 import Connection as SqliteConnection

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import DatabaseError
from sqlalchemy.orm import Session, sessionmaker

from patchwood.errors import ConflictError, DamagedError, UnavailableError

_LOCK_TIMEOUT_SECONDS = 60


class Catalogue:
    """The SQL database. A reader sees one snapshot and never waits; writers take turns."""

    def __init__(self, file: Path) -> None:
        location = URL.create("sqlite", database=str(file))
        self.url = location.render_as_string()
        self.engine = create_engine(location, max_overflow=-1, connect_args={"timeout": _LOCK_TIMEOUT_SECONDS})
        event.listen(self.engine, "connect", _configure)
        event.listen(self.engine, "begin", _begin)
        event.listen(self.engine, "handle_error", _translate)
        self._readers = sessionmaker(self.engine)
        self._writers = sessionmaker(self.engine.execution_options(writes=True), expire_on_commit=False)

    def read(self) -> Session:
        return self._readers()

    def write(self) -> AbstractContextManager[Session]:
        """A transaction that commits on leaving, unless there was an error."""
        return self._writers.begin()

    def migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "patchwood.store:migrations")
        try:
            with self.write() as session:
                config.attributes["connection"] = session.connection()
                command.upgrade(config, "head")
        except CommandError as error:
            raise ConflictError(f"a newer Patchwood wrote this store; upgrade to open it ({error})") from error
        except DatabaseError as error:
            raise DamagedError(f"the catalogue {self.engine.url.database} cannot be opened: {error.orig}") from error


def _configure(connection: SqliteConnection, _: object) -> None:
    connection.isolation_level = None  # `_begin` starts the transactions, not the driver.
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: Connection) -> None:
    # A transaction that reads first and asks for the write lock later fails instead of waiting.
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")


def _translate(context: ExceptionContext) -> None:
    error = context.original_exception
    if getattr(error, "sqlite_errorcode", None) in (SQLITE_BUSY, SQLITE_FULL):
        raise UnavailableError(f"the catalogue cannot be written now ({error})") from error
