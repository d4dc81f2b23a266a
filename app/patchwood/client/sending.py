"""Files and folders as the parts of a form. They are read while they are sent, so memory stays flat."""

import tarfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from patchwood.client.sources import Source, file_of, name_of, unreadable, walk
from patchwood.errors import InvalidInputError
from patchwood.pictures.files import File
from patchwood.pictures.formats import HEAD_BYTES, picture_formats
from patchwood.pictures.layout import is_hidden

# Takes the bytes so far, and the bytes in all.
OnBytes = Callable[[int, int], object]
Form = list[tuple[str, Any]]

_CHUNK_BYTES = 256 * 1024
_TAR_END = bytes(2 * tarfile.BLOCKSIZE)


class Part(NamedTuple):
    name: str
    size: int
    chunks: Callable[[], Iterator[bytes]]

    @classmethod
    def of_file(cls, file: File) -> "Part":
        return cls(file.name, file.size, partial(_chunks, file))


def part_of(source: Source) -> Part:
    """A folder becomes a tar, so that the server reads its layout and label tables as those of any archive."""
    try:
        if isinstance(source, bytes) or not Path(source).is_dir():
            return Part.of_file(file_of(source))
        files = {name: file_of(path) for name, path in walk(Path(source)) if not is_hidden(name) or _is_picture(path)}
    except OSError as error:
        raise InvalidInputError(f"{name_of(error.filename or source)}: {unreadable(error)}") from error
    if not files:
        raise InvalidInputError(f"{name_of(source)}: the folder holds no files")
    size = sum(len(_tar_header(name, file)) + file.size + len(_tar_padding(file)) for name, file in files.items())
    return Part(name_of(source), size + len(_TAR_END), partial(_tar, files))


def form(parts: list[Part], on_bytes: OnBytes | None = None) -> Form:
    """The `files` of an httpx request, which may be sent more than once."""
    total, sent = sum(part.size for part in parts), 0

    def counted(part: Part) -> Iterator[bytes]:
        nonlocal sent
        if part is parts[0]:
            sent = 0
        for chunk in filter(None, part.chunks()):
            yield chunk
            sent += len(chunk)
            if on_bytes:
                on_bytes(sent, total)

    return [("file", (part.name, _Reader(partial(counted, part)), "application/octet-stream")) for part in parts]


class _Reader:
    """As much of a file as httpx needs. It rewinds one each time that it sends the request."""

    def __init__(self, chunks: Callable[[], Iterator[bytes]]) -> None:
        self._start, self._chunks = chunks, chunks()

    def seek(self, start: int) -> None:
        self._chunks = self._start()

    def read(self, size: int) -> bytes:
        return next(self._chunks, b"")


def _is_picture(path: Path) -> bool:
    """The server tells of hidden pictures that it skips. Other hidden files, such as `.env`, stay on this machine."""
    try:
        return bool(picture_formats(file_of(path).head(HEAD_BYTES)))
    except (InvalidInputError, OSError):
        return False


def _chunks(file: File) -> Iterator[bytes]:
    with file.open() as stream:
        yield from iter(partial(stream.read, _CHUNK_BYTES), b"")


def _tar(files: dict[str, File]) -> Iterator[bytes]:
    """tarfile can only write to a stream, and not be read from as one."""
    for name, file in files.items():
        yield _tar_header(name, file)
        size = 0
        for chunk in _chunks(file):
            size += len(chunk)
            yield chunk
        if size != file.size:
            raise InvalidInputError(f"{file.name}: the file changed while it was being sent; try again")
        yield _tar_padding(file)
    yield _TAR_END


def _tar_header(name: str, file: File) -> bytes:
    info = tarfile.TarInfo(name)
    info.size = file.size
    return info.tobuf(tarfile.PAX_FORMAT, "utf-8")


def _tar_padding(file: File) -> bytes:
    return bytes(-file.size % tarfile.BLOCKSIZE)
