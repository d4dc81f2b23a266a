"""Transactions on the catalogue, whichever database holds it, and its migrations."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Protocol

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Engine, Executable, Row, exc
from sqlalchemy.orm import Session, sessionmaker

from patchwood.errors import BusyError, ConflictError, OutageError, PatchwoodError

logger = logging.getLogger(__name__)

_TURN_SECONDS = 60
_PROBE_SECONDS = 0.2


class Database(Protocol):
    """A connection with the option `writes` gets the only turn to write, and one with `single` no transaction."""

    url: str
    engine: Engine
    queue_engine: Engine | None  # Without one, DBOS makes its own.
    lapse_seconds: float  # How long a live process may be without its lock.
    poll_seconds: float  # How often each process may ask it for news.

    def translate(self, error: exc.DBAPIError) -> PatchwoodError | None: ...

    def revision(self) -> int | None:
        """A number that changes with every commit, if one can be had for next to nothing."""

    def hold(self, number: int) -> None:
        """Take or keep a lock that ends with this process. Call it every few seconds."""

    def is_held(self, number: int) -> bool:
        """Whether another process has that lock."""

    def close(self) -> None: ...


class Catalogue:
    """A reader sees one snapshot and never waits; writers take turns. During an outage both fail at once."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._readers = sessionmaker(database.engine)
        self._writers = sessionmaker(database.engine.execution_options(writes=True), expire_on_commit=False)
        self._single = database.engine.execution_options(single=True)
        # Writers wait here, where they take no connection from the readers.
        self._turn = threading.Lock()
        self._probing = threading.Lock()
        self._outage: str | None = None

    @contextmanager
    def read(self) -> Iterator[Session]:
        with self.translating(), self._readers() as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that commits on leaving, unless there was an error."""
        if not self._turn.acquire(timeout=_TURN_SECONDS):
            raise BusyError("the catalogue is busy with other changes; try again shortly")
        try:
            with self.translating(), self._writers.begin() as session:
                yield session
        finally:
            self._turn.release()

    def first(self, query: Executable, **values: object) -> Row[*tuple[Any, ...]] | None:
        """One row, without the cost of a session and a transaction."""
        with self.translating(), self._single.connect() as connection:
            return connection.execute(query, values).first()

    @contextmanager
    def translating(self) -> Iterator[None]:
        """Turn the database's errors into ours."""
        if outage := self._outage:
            raise OutageError(outage)
        try:
            yield
        except exc.TimeoutError as error:
            raise BusyError("no connection to the database came free; try again shortly") from error
        except exc.DBAPIError as error:
            if (ours := self.database.translate(error)) is None:
                raise
            if type(ours) is OutageError and self._probing.acquire(blocking=False):
                self._outage = str(ours)
                threading.Thread(target=self._await_database, daemon=True).start()
            raise ours from error

    def migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "patchwood.store:migrations")
        try:
            with self.write() as session:
                config.attributes["connection"] = session.connection()
                command.upgrade(config, "head")
        except CommandError as error:
            raise ConflictError(f"a newer Patchwood wrote this store; upgrade to open it ({error})") from error

    def _await_database(self) -> None:
        logger.warning("%s", self._outage)
        while self._outage:
            time.sleep(_PROBE_SECONDS)
            with suppress(exc.SQLAlchemyError), self.database.engine.connect():
                self._outage = None
        self._probing.release()
        logger.info("the database answers again")
