"""Files end to end in one buffer that moves to disk when it grows."""

import io
import threading
from contextlib import suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, cast

from patchwood.errors import UnavailableError
from patchwood.pictures.files import File

IN_MEMORY_BYTES = 1024**2


class Spool:
    """Written by one thread, then read by any. However many files it holds, it takes one descriptor."""

    def __init__(self, folder: Path) -> None:
        self._buffer = SpooledTemporaryFile(IN_MEMORY_BYTES, dir=str(folder))  # noqa: SIM115 - see `close`
        self._lock = threading.Lock()
        self.size = 0

    def append(self, data: bytes) -> None:
        try:
            self._buffer.seek(self.size)
            self.size += self._buffer.write(data)
            self._buffer.flush()
        except OSError as error:
            raise UnavailableError(f"the upload cannot be held; check the store's disk ({error.strerror})") from error

    def file(self, name: str, start: int) -> File:
        """What was appended since `start`."""
        size = self.size - start
        return File(name, size, lambda: cast(IO[bytes], _Window(self, start, size)))

    def read(self, start: int, size: int) -> bytes:
        with self._lock:
            self._buffer.seek(start)
            return self._buffer.read(size)

    def close(self) -> None:
        with suppress(OSError):  # On a full disk, what could not be written is not wanted any more.
            self._buffer.close()


class _Window(io.BufferedIOBase):
    """A part of the spool as a file of its own, since zipfile has to seek."""

    def __init__(self, spool: Spool, start: int, size: int) -> None:
        self._spool, self._start, self._size, self._position = spool, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("seek before the start of the file")
        self._position = position
        return position

    def read(self, size: int | None = -1) -> bytes:
        left = max(self._size - self._position, 0)
        data = self._spool.read(self._start + self._position, left if size is None or size < 0 else min(size, left))
        self._position += len(data)
        return data
