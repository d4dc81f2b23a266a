"""A file that a user sent, wherever its bytes lie."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

from patchwood.errors import TooLargeError


@dataclass(frozen=True)
class File:
    """A part of an upload, or an entry of an archive. The name is only text, never a path to open."""

    name: str
    size: int
    open: Callable[[], IO[bytes]]

    def read(self, max_bytes: int) -> bytes:
        """Return the whole file, which is to be a picture."""
        if self.size > max_bytes:
            raise TooLargeError(
                f"the file has {self.size:,} bytes, more than PATCHWOOD_MAX_PICTURE_BYTES ({max_bytes:,})"
            )
        with self.open() as stream:
            return stream.read(self.size)
