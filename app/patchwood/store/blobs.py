"""Pictures, weights and model files: immutable, and named by the SHA-256 of their content."""

import hashlib
import re
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Protocol

from patchwood.errors import DamagedError

_KEY = re.compile(r"([0-9a-f]{2})/(\1[0-9a-f]{62})")


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Files(Protocol):
    """A folder or a bucket."""

    place: str  # For messages.
    is_remote: bool

    def get(self, key: str) -> bytes | None: ...

    def has(self, key: str) -> bool: ...

    def put(self, key: str, data: bytes) -> None:
        """Readers see all of it or none."""

    def sync(self, keys: Collection[str]) -> None:
        """Return when these would survive a power cut."""

    def remove(self, keys: Collection[str]) -> None: ...

    def list(self) -> Iterator[tuple[str, datetime]]:
        """Each key, and when it was written."""


class Blobs:
    """Add them through a `Deposit`. Only the collector removes them."""

    def __init__(self, files: Files) -> None:
        self.files = files

    def get(self, digest: str) -> bytes:
        if (data := self.files.get(_key(digest))) is None:
            raise DamagedError(f"blob {digest} is missing from the store; restore it from a backup")
        if digest_of(data) != digest:
            raise DamagedError(f"blob {digest} is damaged; restore it from a backup")
        return data

    def has(self, digest: str) -> bool:
        return self.files.has(_key(digest))

    def put(self, digest: str, data: bytes) -> None:
        self.files.put(_key(digest), data)

    def sync(self, digests: Collection[str]) -> None:
        self.files.sync([_key(digest) for digest in digests])

    def remove(self, digests: Collection[str]) -> None:
        self.files.remove([_key(digest) for digest in digests])

    def list(self) -> Iterator[tuple[str, datetime]]:
        """Each digest, and when it was written."""
        return ((match[2], written) for key, written in self.files.list() if (match := _KEY.fullmatch(key)))


def _key(digest: str) -> str:
    return f"{digest[:2]}/{digest}"
