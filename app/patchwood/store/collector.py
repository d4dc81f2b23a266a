"""The one place that deletes blobs.

It does so inside a writing transaction, and only to blobs that an earlier one has noted as discarded. The note stays,
so that a `Deposit` can tell whether one of its blobs went between its writing and the commit.
"""

import logging
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import islice

from sqlalchemy import Select, delete, func, insert, select, union, update
from sqlalchemy.orm import Session

from patchwood.errors import OutageError, UnavailableError
from patchwood.store.disk import Disk
from patchwood.store.folder import Store
from patchwood.store.tables import NAMING_TABLES, DiscardedRow, JobRow, now

logger = logging.getLogger(__name__)

# Other writers get their turn between batches.
_BATCH = 500
# A younger blob that no row names is probably part of an upload under way.
_GRACE = timedelta(hours=1)
# Far longer than any upload takes.
_MEMORY = timedelta(days=30)
_DOUBT = timedelta(minutes=2)
_WAITING = select(DiscardedRow.digest).filter_by(collected_at=None).distinct().order_by(DiscardedRow.digest)
_NEVER = datetime(2000, 1, 1, tzinfo=UTC)


@contextmanager
def deleting(store: Store) -> Iterator[Session]:
    """A transaction, after which what it discarded is freed."""
    with freeing(store), store.catalogue.write() as session:
        yield session


@contextmanager
def freeing(store: Store) -> Iterator[None]:
    """What the block discards is freed: at once if it can be, or else later by a worker."""
    yield
    try:
        collect(store)
    except UnavailableError as error:
        logger.warning("deleted files will be freed later: %s", error)


def discard(session: Session, digests: Select[str] | Collection[str]) -> None:
    """Note the blobs of rows that this transaction is about to delete."""
    found = session.scalars(digests) if isinstance(digests, Select) else digests
    if rows := [{"digest": digest} for digest in found]:
        session.execute(insert(DiscardedRow), rows)


def collect(store: Store) -> None:
    """Free the discarded blobs that no row names. Those that a job still needs wait until it has ended."""
    with store.catalogue.read() as session:
        discarded = session.scalars(_WAITING).all()
    needed_by: dict[object, set[str]] = {}
    for batch in batches(discarded):
        with store.catalogue.write() as session:
            if in_doubt(session):
                return  # Other writers would wait for the silent bucket too.
            jobs = unfinished_jobs(session)
            needed_by = {job.id: needed_by.get(job.id) or {digest for digest, *_ in job.snapshot} for job in jobs}
            due = {digest for digest in batch if not any(digest in needed for needed in needed_by.values())}
            # Another collector may have been quicker, and no blob may go without a note that is still open.
            _remove(store, session, set(session.scalars(_WAITING.where(DiscardedRow.digest.in_(due)))))


def _remove(store: Store, session: Session, due: set[str]) -> None:
    notes, unnamed = update(DiscardedRow).filter_by(collected_at=None), due - named(session, due)
    store.descriptors.forget(unnamed)
    try:
        store.blobs.remove(unnamed)
    except OutageError as error:
        logger.warning("deleted files will be freed later: %s", error)
        session.execute(notes.where(DiscardedRow.digest.in_(unnamed)).values(in_doubt_until=now() + _DOUBT))
    else:
        # The times must rise even if the machines' clocks disagree.
        time = max(now(), last_collection(session) + timedelta(microseconds=1))
        session.execute(notes.where(DiscardedRow.digest.in_(due)).values(collected_at=time))


def in_doubt(session: Session) -> set[str]:
    """The blobs that a late deletion may still take."""
    return set(session.scalars(_WAITING.where(DiscardedRow.in_doubt_until > now())))


def sweep(store: Store, grace: timedelta = _GRACE) -> None:
    """Free the blobs that no row has ever named, because their writer died."""
    before = now() - grace
    for batch in batches(digest for digest, written in store.blobs.list() if written < before):
        with store.catalogue.read() as session:
            strays = set(batch) - named(session, batch)
        if strays:
            with store.catalogue.write() as session:
                discard(session, strays)
    if isinstance(store.blobs.files, Disk):
        store.blobs.files.drop_unfinished(before)
    with deleting(store) as session:
        session.execute(delete(DiscardedRow).where(DiscardedRow.collected_at < now() - _MEMORY))


def named(session: Session, digests: Iterable[str]) -> set[str]:
    """Those of the digests that a row names."""
    found: set[str] = set()
    for batch in batches(digests):
        found.update(session.scalars(union(*(select(t.digest).where(t.digest.in_(batch)) for t in NAMING_TABLES))))
    return found


def unfinished_jobs(session: Session) -> list[JobRow]:
    query = select(JobRow).where(JobRow.status.in_(["queued", "running"])).order_by(JobRow.created_at)
    return list(session.scalars(query))


def last_collection(session: Session) -> datetime:
    return session.scalar(select(func.max(DiscardedRow.collected_at))) or _NEVER


def batches(digests: Iterable[str]) -> Iterator[list[str]]:
    remaining = iter(digests)
    return iter(lambda: list(islice(remaining, _BATCH)), [])
