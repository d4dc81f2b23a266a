"""The store's folder, and the parts that live in it."""

import itertools
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from patchwood.store.blobs import Blobs
from patchwood.store.catalogue import Catalogue
from patchwood.store.descriptors import DescriptorCache
from patchwood.store.queue import JobQueue


class Store:
    """Opens the folder, creating or migrating it as needed. Several processes may share it."""

    def __init__(self, folder: Path) -> None:
        folder = folder.resolve()
        # Uploads wait here, since the system's temporary folder is often small or in memory.
        self.scratch = folder / "scratch"
        self._locks = folder / "locks"
        self._held: list[BaseFileLock] = []
        for part in (self.scratch, self._locks):
            part.mkdir(parents=True, exist_ok=True)
        self.blobs = Blobs(folder / "blobs")
        self.descriptors = DescriptorCache(folder / "descriptors")
        self.catalogue = Catalogue(folder / "catalogue.sqlite")
        self.queue = JobQueue(self.catalogue.url)
        with FileLock(self._locks / "migration"):
            self.catalogue.migrate()
            self.queue.migrate()

    def claim_worker_name(self) -> str:
        """Take the first name that no live worker has. A dead worker's jobs come with its name."""
        for number in itertools.count(1):
            name = f"worker-{number}"
            lock = FileLock(self._locks / name, blocking=False)
            try:
                lock.acquire()
            except Timeout:
                continue
            self._held.append(lock)
            break
        return name

    def close(self) -> None:
        self.queue.close()
        self.catalogue.engine.dispose()
