"""The one way to add blobs: each is durable before a row names it, and none stays if the rows never come."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Lock
from typing import Self

from sqlalchemy import select
from sqlalchemy.orm import Session

from patchwood.errors import OutageError, UnavailableError
from patchwood.store.blobs import digest_of
from patchwood.store.collector import batches, deleting, discard, in_doubt, last_collection
from patchwood.store.folder import Store
from patchwood.store.tables import DiscardedRow

# A bucket is slow to answer, but takes many files at once. Large ones go singly, which bounds the memory.
_SENT_AT_ONCE, _LARGE_BYTES = 16, 4 * 1024**2


class Deposit:
    """Within a `with` block, `add` blobs from any threads, then name them in `recording`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._sources: dict[str, Callable[[], bytes]] = {}
        self._senders, self._sending, self._lock = ThreadPoolExecutor(_SENT_AT_ONCE), deque[Future[None]](), Lock()
        with store.catalogue.read() as session:
            self._since = last_collection(session)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, failure: object, traceback: object) -> None:
        self._senders.shutdown(cancel_futures=True)
        # What cannot be freed now is left to the sweep.
        if failure and self._sources and not isinstance(failure, OutageError):
            with suppress(UnavailableError), deleting(self._store) as session:
                discard(session, list(self._sources))

    def add(self, data: bytes, read_again: Callable[[], bytes] | None = None) -> str:
        """Return its digest. Without `read_again`, the data is held until the end."""
        digest, blobs = digest_of(data), self._store.blobs
        self._sources[digest] = read_again or (lambda: data)
        if blobs.files.is_remote and len(data) < _LARGE_BYTES:
            with self._lock:
                self._await_all_but(2 * _SENT_AT_ONCE)
                self._sending.append(self._senders.submit(blobs.put, digest, data))
        else:
            blobs.put(digest, data)
        return digest

    @contextmanager
    def recording(self) -> Iterator[Session]:
        """A writing transaction, at whose commit all the blobs are there."""
        self._await_all_but(0)
        self._store.blobs.sync(self._sources)
        with self._store.catalogue.write() as session:
            self._replace_collected(session)
            yield session

    def _await_all_but(self, count: int) -> None:
        while len(self._sending) > count:
            self._sending[0].result()  # A failure stays, so that it stops every thread.
            self._sending.popleft()

    def _replace_collected(self, session: Session) -> None:
        if not in_doubt(session).isdisjoint(self._sources):
            raise OutageError(
                "the bucket may still be deleting an earlier copy of these files; try again in two minutes"
            )
        # An open note counts too: its collector may have died after removing the blob.
        is_recent = DiscardedRow.collected_at.is_(None) | (DiscardedRow.collected_at > self._since)
        doubtful = self._sources.keys() & session.scalars(select(DiscardedRow.digest).where(is_recent))
        blobs = self._store.blobs
        for batch in batches(doubtful):
            are_there = list(self._senders.map(blobs.has, batch))
            for digest in (digest for digest, is_there in zip(batch, are_there, strict=True) if not is_there):
                blobs.put(digest, self._sources[digest]())
                session.execute(select(1))  # Postgres ends the turn of a writer that stays silent.
            blobs.sync(batch)
            session.execute(select(1))
