"""The key that the server makes for itself, in a file of the store that only its owner can read."""

import logging
import os
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Self

from filelock import FileLock

logger = logging.getLogger(__name__)


class StoredKey:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "api-key"
        self._lock = folder / "locks" / "key"

    def get(self) -> str:
        """Return the key, and make it if there is none. Processes that start together get the same one."""
        if key := self._read():
            return key
        with FileLock(self._lock):
            return self._read() or self._replace()

    def rotate(self) -> str:
        with FileLock(self._lock):
            return self._replace()

    def copy_to(self, other: Self) -> None:
        if (key := self._read()) and not other._read():
            other._write(key)

    def _read(self) -> str | None:
        with suppress(FileNotFoundError):
            return self.path.read_text(encoding="utf-8").strip()
        return None

    def _replace(self) -> str:
        self._write(key := secrets.token_hex(32))
        logger.info("made a new key in %s", self.path.resolve())
        return key

    def _write(self, key: str) -> None:
        # A temporary file is private from its start.
        with NamedTemporaryFile("w", dir=self.path.parent, prefix=self.path.name, delete=False) as file:
            file.write(f"{key}\n")
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).replace(self.path)
