"""The catalogue in Postgres, for several machines. It is made to behave as SQLite does."""

from collections.abc import Callable
from typing import Any, cast

import psycopg
from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import DBAPIError

from patchwood.errors import BusyError, InvalidInputError, OutageError, PatchwoodError, UnavailableError

_CONNECTIONS, _QUEUE_CONNECTIONS = 8, 6
# How long a server may be silent before it counts as gone.
_PING_SECONDS, _READ_SECONDS, _WRITE_SECONDS = 2, 10, 70
# How long a worker may be silent before it counts as dead.
_SILENCE = "12s"
_TAKE_TURN = "SELECT set_config('lock_timeout', '60s', true), pg_advisory_xact_lock(hashtext('patchwood'), 0)"
# A reader holds up no one, and a backup keeps its snapshot while it copies.
_READ_AT_LEISURE = "SET LOCAL idle_in_transaction_session_timeout = 0"


class _Connection(psycopg.Connection[Any]):
    """The driver would wait for ever on a server that has frozen, or whose network has gone."""

    patience = _PING_SECONDS

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, timeout or self.patience)
        except psycopg.OperationalError as error:
            if error.sqlstate is None:
                self.close()
            raise


class Postgres:
    # A restart ends every lock, and their holders need a moment to take them again.
    lapse_seconds = 6.0
    poll_seconds = 0.5

    def __init__(self, url: str) -> None:
        location = make_url(url).set(drivername="postgresql+psycopg")
        self.url = location.render_as_string(hide_password=False)
        self.engine = _engine(location, _begin, _CONNECTIONS)
        self.queue_engine: Engine | None = _engine(location, _begin_for_queue, _QUEUE_CONNECTIONS)
        self._holder: Connection | None = None

    def translate(self, error: DBAPIError) -> PatchwoodError | None:
        cause = str(error.orig).partition("\n")[0]
        is_operational = isinstance(error.orig, psycopg.OperationalError)
        if error.connection_invalidated or (is_operational and getattr(error.orig, "sqlstate", None) is None):
            return OutageError(f"the database at PATCHWOOD_DATABASE_URL cannot be reached ({cause})")
        if is_operational or isinstance(error.orig, psycopg.errors.ReadOnlySqlTransaction):
            kind = UnavailableError if isinstance(error.orig, psycopg.errors.DiskFull) else BusyError
            return kind(f"the database cannot do this now ({cause})")
        if isinstance(error.orig, psycopg.errors.InsufficientPrivilege):
            return UnavailableError(f"the user in PATCHWOOD_DATABASE_URL must own the database ({cause})")
        if isinstance(error.orig, psycopg.DataError):
            return InvalidInputError(f"the request holds a value that cannot be stored or looked up ({cause})")
        return None

    def revision(self) -> int | None:
        return None

    def hold(self, number: int) -> None:
        holder, self._holder = self._holder or self.engine.connect(), None
        try:
            if not holder.in_transaction():
                holder.execution_options(single=True)
                holder.execute(select(func.set_config("idle_session_timeout", _SILENCE, False)))
                holder.execute(select(func.pg_advisory_lock(number)))
            holder.execute(select(1))
        except DBAPIError:
            holder.invalidate()
            raise
        self._holder = holder

    def is_held(self, number: int) -> bool:
        with self.engine.connect() as connection:
            return not connection.scalar(select(func.pg_try_advisory_xact_lock_shared(number)))

    def close(self) -> None:
        if self._holder:
            self._holder.invalidate()
        for engine in filter(None, (self.engine, self.queue_engine)):
            engine.dispose()


def _engine(location: URL, begin: Callable[[Connection], None], size: int) -> Engine:
    engine = create_engine(location, pool_size=size, max_overflow=0, pool_timeout=_PING_SECONDS, pool_pre_ping=True)
    for name, listener in (("do_connect", _connect), ("begin", begin), ("checkin", _rest)):
        event.listen(engine, name, cast(Any, listener))
    return engine


def _connect(dialect: object, record: object, arguments: list[Any], options: dict[str, Any]) -> _Connection:
    options.setdefault("connect_timeout", _PING_SECONDS)
    try:
        connection = _Connection.connect(*arguments, **options)
    except psycopg.ProgrammingError as error:
        raise InvalidInputError(f"PATCHWOOD_DATABASE_URL: {str(error).strip()}") from None
    # Or a machine that fell silent would keep its locks. It is longer than a writer ever waits for S3.
    connection.execute("SET idle_in_transaction_session_timeout = '24s'")
    connection.commit()
    return connection


def _begin(connection: Connection) -> None:
    own = cast(_Connection, connection.connection.dbapi_connection)
    writes, single = (bool(connection.get_execution_options().get(option)) for option in ("writes", "single"))
    own.autocommit = single
    own.patience = _WRITE_SECONDS if writes else _PING_SECONDS if single else _READ_SECONDS
    # A writer's snapshot must not be older than its turn.
    own.isolation_level = psycopg.IsolationLevel.READ_COMMITTED if writes else psycopg.IsolationLevel.REPEATABLE_READ
    if writes:
        connection.exec_driver_sql(_TAKE_TURN)
    elif not single:
        connection.exec_driver_sql(_READ_AT_LEISURE)


def _begin_for_queue(connection: Connection) -> None:
    cast(_Connection, connection.connection.dbapi_connection).patience = _READ_SECONDS


def _rest(connection: _Connection | None, _: object) -> None:
    if connection:
        connection.patience = _PING_SECONDS
