"""The entries of zip and tar archives. Their names never become paths, and links are never followed."""

import bz2
import gzip
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, NoReturn, cast

from patchwood.errors import InvalidInputError, TooLargeError, undecodable
from patchwood.pictures.files import File
from patchwood.pictures.spool import Spool

_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
_ZIP_INDEX_ENTRY = b"PK\x01\x02"
_ZIP_INDEX_BYTES_AN_ENTRY = 512
_ZIP_ENCRYPTED = 1
# zipfile lacks the first, and would unpack the others without a bound on memory.
_UNREAD_METHODS = {9: "Deflate64", zipfile.ZIP_BZIP2: "bzip2", zipfile.ZIP_LZMA: "LZMA"}
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_TAR_MARK = slice(257, 262)
_BLOCK_BYTES = 1024**2
_LONGEST_NAME = 1024
_LINK = "the entry is a link or a device; pack the file itself"
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError)
# What the libraries raise for numbers in a header that make no sense.
_NONSENSE = (ValueError, RuntimeError, OverflowError, IndexError)


class Unpacker:
    """Opens one request's archives, which share its limits. Their entries can be read until it is closed."""

    def __init__(self, scratch: Path, max_files: int, max_bytes: int, encoding: str) -> None:
        self._max_files, self._max_bytes, self._encoding = max_files, max_bytes, encoding
        self._files = self._bytes = 0
        self._opened = ExitStack()
        self._spool = self._opened.enter_context(closing(Spool(scratch)))

    def entries(self, file: File) -> list[File] | None:
        """Return the archive's files, or None if it is no archive."""
        head = file.head(_TAR_MARK.stop)
        decompress = next((opener for start, opener in _DECOMPRESSORS.items() if head.startswith(start)), None)
        with _translated("the archive"):
            if head.startswith(_ZIP_STARTS):
                return list(self._zip_entries(self._opened.enter_context(file.open())))
            with file.open() as stream:
                if head[_TAR_MARK] == b"ustar":
                    return list(self._tar_entries(stream))
                return list(self._tar_entries(decompress(stream))) if decompress else None

    def close(self) -> None:
        self._opened.close()

    def _zip_entries(self, stream: IO[bytes]) -> Iterator[File]:
        # zipfile reads and parses the whole index before it tells how many entries there are.
        def read_index(size: int = -1) -> bytes:
            if size > _BLOCK_BYTES + self._max_files * _ZIP_INDEX_BYTES_AN_ENTRY:
                self._refuse_count()
            data = stream.read(size)
            if size > _BLOCK_BYTES and data.count(_ZIP_INDEX_ENTRY) > self._max_files:
                self._refuse_count()
            return data

        watched = _Watched(stream, read_index)
        archive = zipfile.ZipFile(watched, metadata_encoding=self._encoding)
        watched.read = stream.read
        for info in archive.infolist():
            name = self._admit(info.filename, info.file_size)
            if name.endswith("/"):
                continue
            fault = _zip_fault(info)
            opener = partial(_refuse, fault) if fault else partial(_open_entry, archive, info)
            yield File(name, info.file_size, opener)

    def _tar_entries(self, stream: IO[bytes]) -> Iterator[File]:
        """A compressed tar can only be read forwards, so its files are copied to the spool on the way."""
        last_read = b""

        def read(size: int = -1) -> bytes:
            nonlocal last_read
            if not 0 <= size <= _BLOCK_BYTES:
                raise tarfile.ReadError("a header is far too long")
            return (last_read := stream.read(size))

        watched = cast(IO[bytes], _Watched(stream, read))
        with tarfile.TarFile(fileobj=watched, encoding=self._encoding) as archive:
            while info := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # It would keep every header.
                # Only the final name must decode: GNU tar cuts a long name's first copy, even inside a character.
                name = info.name.encode(self._encoding, "surrogateescape").decode(self._encoding)
                name = self._admit(name, info.size)
                if info.isfile() and (content := archive.extractfile(info)):
                    start = self._spool.size
                    while block := content.read(_BLOCK_BYTES):
                        self._spool.append(block)
                    yield self._spool.file(name, start)
                elif not info.isdir():
                    yield File(name, 0, partial(_refuse, _LINK))
        # tarfile takes a damaged or missing header for the end, and stops short of the checksum of the compression.
        if last_read != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("it breaks off before its end")
        stream.read(_BLOCK_BYTES)

    def _admit(self, name: str, size: int) -> str:
        if size < 0 or len(name) > _LONGEST_NAME:
            raise ValueError(f"an entry has a negative size, or a name of over {_LONGEST_NAME:,} characters")
        self._files += 1
        self._bytes += size
        if self._files > self._max_files:
            self._refuse_count()
        if self._bytes > self._max_bytes:
            raise TooLargeError(
                f"the upload unpacks to more than PATCHWOOD_MAX_UNPACKED_BYTES ({self._max_bytes:,}); send it in parts"
            )
        return name.replace("\\", "/")

    def _refuse_count(self) -> NoReturn:
        raise TooLargeError(
            f"the upload has more archive entries than PATCHWOOD_MAX_FILES ({self._max_files:,}); send it in parts"
        )


def _zip_fault(info: zipfile.ZipInfo) -> str | None:
    if stat.S_ISLNK(info.external_attr >> 16):
        return _LINK
    if info.flag_bits & _ZIP_ENCRYPTED:
        return "the entry has a password; pack it again without one"
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        method = _UNREAD_METHODS.get(info.compress_type, f"method {info.compress_type}")
        return (
            f"the entry is packed with {method}, which is not read; "
            "pack it again with plain Deflate, or as a tar (`tar -cf parts.tar parts`, on Windows too)"
        )
    return None


def _refuse(reason: str) -> NoReturn:
    raise InvalidInputError(reason)


class _Watched:
    """A stream whose reads go through a function, which may refuse them."""

    def __init__(self, stream: IO[bytes], read: Callable[..., bytes]) -> None:
        self.read, self.seek, self.tell, self.seekable = read, stream.seek, stream.tell, stream.seekable


@contextmanager
def _open_entry(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    with _translated("the entry"), archive.open(info) as stream:
        yield stream


@contextmanager
def _translated(subject: str) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        raise InvalidInputError(
            f"the archive does not say how its names are encoded, and {undecodable(error)}; send `name_encoding`: "
            "from Windows, that is cp850 in western Europe and the Americas, cp852 in central Europe, "
            "cp866 for Russian, gbk for Chinese, cp932 for Japanese and cp949 for Korean"
        ) from None
    except (*_DAMAGE, *_NONSENSE) as error:
        raise InvalidInputError(
            f"{subject} cannot be unpacked ({error}); it may be damaged or cut short, so send a whole zip or tar"
        ) from error
