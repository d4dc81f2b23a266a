"""The store: its folder, and the parts that live in it or on other machines."""

from pathlib import Path
from typing import Self

from filelock import FileLock
from sqlalchemy import select, union_all
from sqlalchemy.orm import Session

from patchwood.errors import ConflictError
from patchwood.settings import Settings
from patchwood.store.blobs import Blobs, Files
from patchwood.store.catalogue import Catalogue, Database
from patchwood.store.descriptors import DescriptorCache
from patchwood.store.disk import Disk
from patchwood.store.queue import JobQueue
from patchwood.store.sqlite import Sqlite
from patchwood.store.tables import NAMING_TABLES, IdentityRow, now

CATALOGUE_FILE = "catalogue.sqlite"
_OWNER = "catalogue-id"
_SAMPLE = 20


class Store:
    """Opens all its parts, creating or migrating them as needed. Any number of processes may share it."""

    def __init__(self, folder: Path, database_url: str | None = None, blob_url: str | None = None) -> None:
        self.folder = folder = folder.resolve()
        # Uploads wait here, since the system's temporary folder is often small or in memory.
        self.scratch, locks = folder / "scratch", folder / "locks"
        for part in (self.scratch, locks):
            part.mkdir(parents=True, exist_ok=True)
        self.blobs = Blobs(_files(folder, blob_url))
        self.descriptors = DescriptorCache(folder / "descriptors")
        self.catalogue = Catalogue(_database(folder, database_url))
        self.queue = JobQueue(self.catalogue)
        with FileLock(locks / "migration"):
            self.catalogue.migrate()
            self.queue.migrate()
        self._pair()

    @classmethod
    def of(cls, settings: Settings) -> Self:
        database_url = settings.database_url.get_secret_value() if settings.database_url else None
        return cls(settings.store, database_url, settings.blob_url)

    def close(self) -> None:
        self.queue.close()
        self.catalogue.database.close()

    def _pair(self) -> None:
        """With another catalogue's blobs, ours would be missing, and the sweep would delete theirs."""
        with self.catalogue.write() as session:
            session.add(session.scalar(select(IdentityRow)) or IdentityRow())
        with self.catalogue.write() as session:
            files, identity = self.blobs.files, session.scalars(select(IdentityRow)).one()
            owner, ours = files.get(_OWNER), str(identity.id).encode()
            if owner is None and self._may_mark(session, identity):
                files.put(_OWNER, owner := ours)
                files.sync([_OWNER])
            if owner != ours:
                cause = f"its `{_OWNER}` names another" if owner else "this one keeps its own elsewhere, or has none"
                raise ConflictError(
                    f"{files.place} is not this catalogue's place for files: {cause}; give every process the same "
                    "PATCHWOOD_DATABASE_URL and PATCHWOOD_BLOB_URL, start both empty, or use `patchwood restore`"
                )
            identity.paired_at = identity.paired_at or now()

    def _may_mark(self, session: Session, identity: IdentityRow) -> bool:
        """The place must hold some of the blobs that the catalogue names, or be empty and the first that it sees."""
        sample = session.scalars(union_all(*(select(table.digest) for table in NAMING_TABLES)).limit(_SAMPLE)).all()
        return any(map(self.blobs.has, sample)) if sample else not (identity.paired_at or any(self.blobs.list()))


# The other machines' drivers are slow to import, and most stores need neither.
def _files(folder: Path, url: str | None) -> Files:
    if url is None:
        return Disk(folder / "blobs")
    from patchwood.store.bucket import Bucket

    return Bucket(url)


def _database(folder: Path, url: str | None) -> Database:
    if url is None:
        return Sqlite(folder / CATALOGUE_FILE, folder / "locks" / "workers")
    from patchwood.store.postgres import Postgres

    return Postgres(url)
