"""Pictures' descriptors, kept from one job to the next. Any file here may be deleted at any time."""

import os
import zlib
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from patchwood.store.disk import check_room

_CHECK_BYTES = 4
# A cache must not take the space that its job's model needs.
_ROOM_FOR_MODEL = 300 * 10**6
_JOB_MEMORY_BYTES = 200 * 10**6


class DescriptorCache:
    """Each file ends in a checksum, so one that is damaged or half written counts as missing."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, key: str) -> bytes | None:
        try:
            with self._path(key).open("rb") as file:
                stored = file.read()
                os.utime(file.fileno())
        except OSError:
            return None
        data = stored[:-_CHECK_BYTES]
        return data if stored[-_CHECK_BYTES:] == _checksum(data) else None

    def __contains__(self, key: str) -> bool:
        return self._path(key).exists()

    def __setitem__(self, key: str, data: bytes) -> None:
        path = self._path(key)
        with suppress(OSError):  # On a full disk the job is slower, but goes on.
            path.parent.mkdir(parents=True, exist_ok=True)
            check_room(self._folder, len(data) + _ROOM_FOR_MODEL)
            path.write_bytes(data + _checksum(data))

    def forget(self, digests: Collection[str]) -> None:
        """Remove all that was kept of these pictures."""
        for start in {digest[:2] for digest in digests}:
            for path in self._folder.glob(f"{start}/*"):
                if _digest(path) in digests:
                    path.unlink(missing_ok=True)

    def trim(self, budget: int, still_stored: Callable[[Collection[str]], set[str]]) -> None:
        """Keep the most recently used files that fit, unless their pictures have been deleted."""
        files = []
        for path in self._folder.glob("*/*"):
            with suppress(OSError):  # Another worker may be trimming too.
                status = path.stat()
                files.append((status.st_mtime_ns, status.st_size, path))
        stored = still_stored({_digest(path) for *_, path in files})
        for _, size, path in sorted(files, reverse=True):
            if _digest(path) not in stored or (budget := budget - size) < 0:
                path.unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return self._folder / f"{key[:2]}/{key}"


class JobCache:
    """Keeps what comes first in memory too, since a job reads each picture several times, always in turn."""

    def __init__(self, files: DescriptorCache) -> None:
        self._files, self._room = files, _JOB_MEMORY_BYTES
        self._memory: dict[str, bytes] = {}

    def get(self, key: str) -> bytes | None:
        if (data := self._memory.get(key)) is None and (data := self._files.get(key)):
            self._remember(key, data)
        return data

    def __setitem__(self, key: str, data: bytes) -> None:
        self._files[key] = data
        self._remember(key, data)

    def _remember(self, key: str, data: bytes) -> None:
        if len(data) <= self._room:
            self._memory[key] = data
            self._room -= len(data)


def _digest(path: Path) -> str:
    return path.name.partition("-")[0]


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECK_BYTES)
