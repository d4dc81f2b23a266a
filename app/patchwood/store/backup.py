"""Copy one store into another that is empty, whichever database and blobs each has."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from patchwood.errors import ConflictError, DamagedError
from patchwood.store.collector import unfinished_jobs
from patchwood.store.deposit import Deposit
from patchwood.store.folder import Store
from patchwood.store.tables import (
    NAMING_TABLES,
    DatasetRow,
    DiscardedRow,
    IdentityRow,
    JobRow,
    ModelRow,
    PretrainedRow,
    Row,
)

_FILES_AT_ONCE, _ROWS_AT_ONCE = 8, 1000
# They are about where the blobs are, so each store has its own.
_NOT_COPIED = (IdentityRow.__table__, DiscardedRow.__table__)


def copy_store(source: Store, target: Store) -> int:
    """The source may be in use; the target gets all of one moment, or nothing. Return the number of blobs."""
    with target.catalogue.read() as session:
        _check_empty(session)
    copied: set[str] = set()
    with Deposit(target) as deposit:

        def copy(digest: str) -> None:
            with suppress(DamagedError):  # It may just have been deleted, which the next snapshot shows.
                read: Callable[[], bytes] = partial(source.blobs.get, digest)
                copied.add(deposit.add(read(), read))

        missing: set[str] = set()
        while True:
            with source.catalogue.read() as snapshot, ThreadPoolExecutor(_FILES_AT_ONCE) as threads:
                needed = _needed(snapshot)
                list(threads.map(copy, needed - copied))
                if lost := missing & (missing := needed - copied):
                    raise DamagedError(
                        f"blob {min(lost)} is missing or damaged ({len(lost):,} in all); "
                        "put it back, or delete its picture or version"
                    )
                if not missing:
                    with deposit.recording() as session:
                        _copy_rows(snapshot, session)
                        for job in unfinished_jobs(session):
                            target.queue.enqueue(session, job.id)
                    return len(needed)


def is_empty(session: Session) -> bool:
    return not any(session.scalar(select(table.id).limit(1)) for table in (DatasetRow, ModelRow, JobRow))


def _check_empty(session: Session) -> None:
    if not is_empty(session):
        raise ConflictError("the store to be written already has datasets, jobs or models; name a new one")


def _needed(session: Session) -> set[str]:
    named = {digest for table in NAMING_TABLES for digest in session.scalars(select(table.digest))}
    return named | {digest for job in unfinished_jobs(session) for digest, *_ in job.snapshot}


def _copy_rows(source: Session, target: Session) -> None:
    _check_empty(target)
    target.query(PretrainedRow).delete()
    for table in Row.metadata.sorted_tables:
        if table not in _NOT_COPIED:
            for rows in source.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE)).partitions():
                target.execute(insert(table), [row._asdict() for row in rows])
