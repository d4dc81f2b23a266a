"""Blobs in a folder."""

import errno
import os
import shutil
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from patchwood.errors import UnavailableError

_BLOCK_BYTES = 1024**2
# Syncs that wait together share one flush of the disk.
_SYNCS_AT_ONCE = 32
# Without room for the catalogue, nothing could be deleted to make more.
_RESERVE_BYTES, _RESERVE_SHARE = 128 * 1024**2, 0.05


def check_room(folder: Path, size: int) -> None:
    total, _, free = shutil.disk_usage(folder)
    if free - size < min(_RESERVE_BYTES, _RESERVE_SHARE * total):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


class Disk:
    is_remote = False

    def __init__(self, folder: Path) -> None:
        self.place = str(folder)
        self._folder, self._unfinished = folder, folder / "unfinished"
        folder.mkdir(exist_ok=True)

    def get(self, key: str) -> bytes | None:
        with _translating("read"), suppress(FileNotFoundError):
            return (self._folder / key).read_bytes()
        return None

    def has(self, key: str) -> bool:
        return (self._folder / key).exists()

    def put(self, key: str, data: bytes) -> None:
        path, part = self._folder / key, self._unfinished / uuid4().hex
        with _translating("written"):
            if _holds(path, data):
                return
            check_room(self._folder, len(data))
            try:
                _within(self._unfinished, lambda: part.write_bytes(data))
                _within(path.parent, lambda: part.replace(path))
            except OSError:
                part.unlink(missing_ok=True)
                raise

    def sync(self, keys: Collection[str]) -> None:
        files = [self._folder / key for key in keys]
        paths = [*files, *{path.parent for path in files}, self._folder]

        def sync_share(first: int) -> None:
            for path in paths[first::_SYNCS_AT_ONCE]:
                with suppress(FileNotFoundError):  # It was collected meanwhile, which the deposit mends.
                    _sync(path)

        with _translating("written"), ThreadPoolExecutor(_SYNCS_AT_ONCE) as threads:
            list(threads.map(sync_share, range(min(len(paths), _SYNCS_AT_ONCE))))

    def remove(self, keys: Collection[str]) -> None:
        with _translating("written"):
            for key in keys:
                (self._folder / key).unlink(missing_ok=True)

    def list(self) -> Iterator[tuple[str, datetime]]:
        for path in self._folder.glob("*/*"):
            with suppress(FileNotFoundError):
                yield f"{path.parent.name}/{path.name}", datetime.fromtimestamp(path.stat().st_mtime, UTC)

    def drop_unfinished(self, before: datetime) -> None:
        """Remove what processes were writing when they died."""
        for path in self._unfinished.glob("*"):
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < before.timestamp():
                    path.unlink()


def _within(folder: Path, write: Callable[[], object]) -> None:
    """The folder is nearly always there, and each call to the system costs a turn at the GIL."""
    try:
        write()
    except FileNotFoundError:
        folder.mkdir(exist_ok=True)
        write()


def _holds(path: Path, data: bytes) -> bool:
    with suppress(FileNotFoundError), path.open("rb") as file:
        starts = range(0, len(data) + 1, _BLOCK_BYTES)
        return all(file.read(_BLOCK_BYTES) == data[start : start + _BLOCK_BYTES] for start in starts)
    return False


@contextmanager
def _translating(done: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnavailableError(f"the store cannot be {done}; check its disk ({error.strerror})") from error


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
