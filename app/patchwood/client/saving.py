"""Write a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from uuid import uuid4

from patchwood.client.sources import name_of
from patchwood.errors import InvalidInputError


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Yield a stream, whose bytes take the file's place if the block ends well."""
    target = path.resolve()
    if not target.parent.is_dir() or (path.exists() and not path.is_file()):
        raise InvalidInputError(f"{name_of(path)}: name a plain file in a folder that exists")
    draft = target.with_name(f".{uuid4().hex}.part")
    try:
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
