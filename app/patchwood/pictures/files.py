"""A file that a user sent, wherever its bytes lie."""

import io
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import IO

from patchwood.errors import TooLargeError
from patchwood.pictures.memory import PICTURE_MEMORY

_LARGE_BYTES = 32 * 1024**2


@dataclass(frozen=True, eq=False, slots=True)
class File:
    """A part of an upload, or an entry of an archive. Any thread may read it. The name is only text, never a path."""

    name: str
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def read(self) -> bytes:
        """The whole file. In one read, zipfile would hold it three times over."""
        with self.open() as stream, io.BytesIO() as buffer:
            shutil.copyfileobj(stream, buffer)
            return buffer.getvalue()

    @contextmanager
    def picture_bytes(self, max_bytes: int) -> Iterator[bytes]:
        """The whole file, to be decoded inside the block."""
        if self.size > max_bytes:
            raise TooLargeError(
                f"the file has {self.size:,} bytes, more than PATCHWOOD_MAX_PICTURE_BYTES ({max_bytes:,})"
            )
        # Large files would fill the memory while they waited to be decoded, so each waits unread, to go alone.
        with PICTURE_MEMORY.borrow(PICTURE_MEMORY.size) if self.size > _LARGE_BYTES else nullcontext():
            yield self.read()
