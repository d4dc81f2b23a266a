"""One request's files, end to end in one buffer that moves to disk when it grows."""

import io
import threading
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any

from patchwood.pictures.files import File

IN_MEMORY_BYTES = 1024**2


class Spool:
    """Written by one thread, then read by any. However many files it holds, it takes one descriptor."""

    def __init__(self, folder: Path) -> None:
        self._buffer = SpooledTemporaryFile(IN_MEMORY_BYTES, dir=str(folder))  # noqa: SIM115 - see `close`
        self._lock = threading.Lock()
        self.size = 0

    def append(self, data: bytes) -> None:
        self._buffer.seek(self.size)
        self.size += self._buffer.write(data)

    def file(self, name: str, start: int) -> File:
        """What was appended since `start`."""
        size = self.size - start
        return File(name, size, lambda: io.BufferedReader(_Window(self, start, size)))

    def read(self, start: int, size: int) -> bytes:
        with self._lock:
            self._buffer.seek(start)
            return self._buffer.read(size)

    def close(self) -> None:
        self._buffer.close()


class _Window(io.RawIOBase):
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

    def readinto(self, buffer: Any) -> int:
        size = max(min(len(buffer), self._size - self._position), 0)
        buffer[:size] = self._spool.read(self._start + self._position, size)
        self._position += size
        return size
