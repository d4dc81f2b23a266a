"""The one place that deletes blobs.

It does so inside a writing transaction. Whoever adds a row that names a blob calls `Blobs.restore` inside their own,
so a blob that was collected between its writing and that commit is written again.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from sqlalchemy import Select, delete, insert, select, union
from sqlalchemy.orm import Session

from patchwood.store.folder import Store
from patchwood.store.tables import DiscardedRow, JobRow, PictureRow, PretrainedRow, VersionRow

# Other writers get their turn between batches.
_BATCH = 500


@contextmanager
def deleting(store: Store) -> Iterator[Session]:
    """A transaction, after which what it discarded is freed."""
    with store.catalogue.write() as session:
        yield session
    collect(store)


def discard(session: Session, digests: Select[str]) -> None:
    """Note the blobs of rows that this transaction is about to delete."""
    if rows := [{"digest": digest} for digest in session.scalars(digests)]:
        session.execute(insert(DiscardedRow), rows)


def restore(store: Store, session: Session, sources: Mapping[str, Callable[[], bytes]]) -> None:
    """Write again those of the digests that were collected. Call it in the transaction that names them."""
    store.blobs.restore(sources.items())


def collect(store: Store) -> None:
    """Free the discarded blobs that no row names. Those that a job still needs wait until it has ended."""
    with store.catalogue.read() as session:
        discarded = session.execute(select(DiscardedRow.id, DiscardedRow.digest).order_by(DiscardedRow.digest)).all()
    needed_by: dict[object, set[str]] = {}
    for start in range(0, len(discarded), _BATCH):
        with store.catalogue.write() as session:
            jobs = session.scalars(select(JobRow).filter_by(ended_at=None)).all()
            needed_by = {job.id: needed_by.get(job.id) or {digest for digest, *_ in job.snapshot} for job in jobs}
            due = {
                row_id: digest
                for row_id, digest in discarded[start : start + _BATCH]
                if not any(digest in needed for needed in needed_by.values())
            }
            tables = (PictureRow, VersionRow, PretrainedRow)
            named = union(*(select(table.digest).where(table.digest.in_(due.values())) for table in tables))
            unnamed = set(due.values()) - set(session.scalars(named))
            store.blobs.remove(unnamed)
            store.descriptors.forget(unnamed)
            session.execute(delete(DiscardedRow).where(DiscardedRow.id.in_(due)))
