"""Pictures and model files: immutable, and named by the SHA-256 of their content."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from obstore.exceptions import BaseError
from obstore.store import LocalStore

from patchwood.errors import DamagedError, UnavailableError


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Blobs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._store = LocalStore(folder, mkdir=True)

    def put(self, contents: Iterable[bytes]) -> list[str]:
        """Store each one and return the digests. By then all would survive a power cut."""
        digests = []
        try:
            for data in contents:
                digests.append(digest_of(data))
                self._store.put(_key(digests[-1]), data, use_multipart=False)
            # obstore renames files into place, but never syncs them.
            files = [self._folder / _key(digest) for digest in digests]
            for path in (*files, *{file.parent for file in files}, self._folder):
                _sync(path)
        except (BaseError, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise UnavailableError(f"the store cannot be written; check its disk ({cause})") from error
        return digests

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


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
