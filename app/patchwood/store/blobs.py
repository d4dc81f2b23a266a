"""Pictures and model files: immutable, and named by the SHA-256 of their content."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from obstore.exceptions import BaseError
from obstore.store import LocalStore

from patchwood.errors import DamagedError, UnavailableError

_BLOCK_BYTES = 1024**2
# Syncs that wait together share one flush of the disk.
_SYNCS_AT_ONCE = 32


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Blobs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._store = LocalStore(folder, mkdir=True)

    def put(self, contents: Iterable[bytes]) -> list[str]:
        """Store each one and return the digests. By then all would survive a power cut."""
        digests = [self.write(data) for data in contents]
        self.sync(digests)
        return digests

    def write(self, data: bytes) -> str:
        """Store it, unless it is there and sound, and return its digest. No row may name it before `sync`."""
        digest = digest_of(data)
        with _writing():
            if not _holds(self._folder / _key(digest), data):
                self._store.put(_key(digest), data, use_multipart=False)
        return digest

    def sync(self, digests: Iterable[str]) -> None:
        """obstore renames files into place, but never syncs them."""
        if not (keys := sorted({_key(digest) for digest in digests})):
            return
        paths = [*keys, *{key.partition("/")[0] for key in keys}, "."]

        def sync_share(first: int) -> None:
            for path in paths[first::_SYNCS_AT_ONCE]:
                with suppress(FileNotFoundError):  # It was collected meanwhile, which `restore` mends.
                    _sync(self._folder / path)

        with _writing(), ThreadPoolExecutor(_SYNCS_AT_ONCE) as threads:
            list(threads.map(sync_share, range(min(len(paths), _SYNCS_AT_ONCE))))

    def restore(self, sources: Iterable[tuple[str, Callable[[], bytes]]]) -> None:
        """Write again those of the digests that are missing. The collector's module says when to call this."""
        self.put(read() for digest, read in sources if not self.has(digest))

    def has(self, digest: str) -> bool:
        return (self._folder / _key(digest)).exists()

    def remove(self, digests: Iterable[str]) -> None:
        for digest in digests:
            with _writing(), suppress(FileNotFoundError):
                self._store.delete(_key(digest))

    def get(self, digest: str) -> bytes:
        try:
            data = bytes(self._store.get(_key(digest)).bytes())
        except FileNotFoundError:
            raise DamagedError(f"blob {digest} is missing from the store; restore it from a backup") from None
        if digest_of(data) != digest:
            raise DamagedError(f"blob {digest} is damaged; restore it from a backup")
        return data


def _key(digest: str) -> str:
    return f"{digest[:2]}/{digest}"


def _holds(path: Path, data: bytes) -> bool:
    if not path.exists() or path.stat().st_size != len(data):
        return False
    with path.open("rb") as file:
        starts = range(0, len(data), _BLOCK_BYTES)
        return all(file.read(_BLOCK_BYTES) == data[start : start + _BLOCK_BYTES] for start in starts)


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise UnavailableError(f"the store cannot be written; check its disk ({cause})") from error


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
