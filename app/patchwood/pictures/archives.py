"""The entries of zip and tar archives. Nothing is unpacked to disk, and links are never followed."""

import io
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

from patchwood.errors import InvalidInputError, TooLargeError
from patchwood.pictures.files import File

_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
_COMPRESSED_STARTS = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ")
_TAR_MARK = slice(257, 262)
# zipfile raises RuntimeError for a password, and its subclass NotImplementedError for Deflate64.
_UNREADABLE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)


def list_archive(file: File, max_files: int, max_bytes: int) -> list[File] | None:
    """Return the archive's files, or None if it is no archive. Read them in order, on one thread."""
    stream = file.open()
    start = stream.read(_TAR_MARK.stop)
    stream.seek(0)
    if start.startswith(_ZIP_STARTS):
        found = _zip_entries(stream)
    elif start.startswith(_COMPRESSED_STARTS) or start[_TAR_MARK] == b"ustar":
        found = _tar_entries(stream)
    else:
        return None

    entries: list[File] = []
    unpacked = 0
    with _translated("the archive"):
        for entry in found:
            entries.append(entry)
            unpacked += entry.size
            if len(entries) > max_files:
                raise TooLargeError(f"{file.name} has more files than PATCHWOOD_MAX_FILES ({max_files:,})")
            if unpacked > max_bytes:
                raise TooLargeError(f"{file.name} unpacks to more than PATCHWOOD_MAX_UNPACKED_BYTES ({max_bytes:,})")
    return entries


def _zip_entries(stream: IO[bytes]) -> Iterator[File]:
    # macOS and Linux write UTF-8 names without setting the flag that says so.
    archive = zipfile.ZipFile(stream, metadata_encoding="utf-8")
    for info in archive.infolist():
        name = info.filename.replace("\\", "/")
        if stat.S_ISLNK(info.external_attr >> 16):
            yield File(name, 0, _refuse_link)
        elif not name.endswith("/"):
            yield File(name, info.file_size, partial(_unpack, partial(archive.open, info), info.file_size))


def _tar_entries(stream: IO[bytes]) -> Iterator[File]:
    archive = tarfile.open(fileobj=stream, encoding="utf-8", errors="strict")  # noqa: SIM115 - entries outlive this
    for info in archive:
        if info.isfile():
            yield File(info.name, info.size, partial(_unpack, partial(archive.extractfile, info), info.size))
        elif not info.isdir():
            yield File(info.name, 0, _refuse_link)


def _unpack(open_entry: Callable[[], IO[bytes] | None], size: int) -> IO[bytes]:
    with _translated("the entry"):
        stream = open_entry()
        assert stream is not None, "only regular files are opened"
        return io.BytesIO(stream.read(size))


def _refuse_link() -> IO[bytes]:
    raise InvalidInputError("the entry is a link; pack the file itself")


@contextmanager
def _translated(subject: str) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise InvalidInputError(
            "the archive's names are not UTF-8; pack it again with UTF-8 names, as 7-Zip's `-mcu` does"
        ) from None
    except _UNREADABLE as error:
        raise InvalidInputError(
            f"{subject} cannot be unpacked ({error}); send a whole, plain zip or tar with no password"
        ) from error
