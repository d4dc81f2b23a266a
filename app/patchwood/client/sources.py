"""The files that a caller names: paths, bytes, or whole folders."""

import io
import os
import stat
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from patchwood.errors import InvalidInputError, printable
from patchwood.pictures.files import File
from patchwood.pictures.layout import is_hidden, is_system_file

AnyPath = str | os.PathLike[str]
Source = AnyPath | bytes


def name_of(source: Source) -> str:
    return "bytes" if isinstance(source, bytes) else printable(os.fspath(source))


def unreadable(error: OSError) -> str:
    return f"the file cannot be read ({error.strerror})"


def file_of(source: Source) -> File:
    """Raise OSError for a file that cannot be opened. None stays open, so there may be any number."""
    if not isinstance(source, bytes):
        with (path := Path(source)).open("rb") as stream:
            if stat.S_ISREG((status := os.fstat(stream.fileno())).st_mode):
                return File(name_of(source), status.st_size, lambda: path.open("rb"))
            data = stream.read()  # A pipe gives its bytes only once.
        return File(name_of(source), len(data), partial(io.BytesIO, data))
    return File(name_of(source), len(source), partial(io.BytesIO, source))


def each_picture(sources: Source | Iterable[Source]) -> Iterator[Source]:
    """Put in place of each folder the files in it and below, other than hidden ones and the system's own."""
    for source in [sources] if isinstance(sources, str | bytes | os.PathLike) else sources:
        if isinstance(source, bytes) or not Path(source).is_dir():
            yield source
        else:
            yield from (path for name, path in walk(Path(source)) if not (is_hidden(name) or is_system_file(name)))


def walk(folder: Path, prefix: str = "", around: frozenset[Path] = frozenset()) -> Iterator[tuple[str, Path]]:
    """Yield each file's name within the folder, and its path, in order. Links are followed, but not in a circle."""
    if (real := folder.resolve()) in around:
        return
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InvalidInputError(f"{name_of(folder)}: the folder cannot be read ({error.strerror})") from error
    for path in paths:
        if path.is_dir():
            yield from walk(path, f"{prefix}{path.name}/", around | {real})
        elif path.is_file() or not path.exists():  # A broken link is worth an error; a socket is not.
            yield prefix + path.name, path
