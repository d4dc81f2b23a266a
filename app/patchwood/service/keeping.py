"""How every upload keeps its pictures as blobs, before it adds their rows."""

import io
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple
from uuid import UUID

from PIL import Image

from patchwood.errors import InvalidInputError, TooLargeError, printable
from patchwood.pictures.decode import decode
from patchwood.pictures.files import File
from patchwood.pictures.formats import picture_formats
from patchwood.service.context import Context
from patchwood.store.deposit import Deposit

_BATCH_BYTES, _SMALL_BYTES = 256 * 1024, 16 * 1024


class Kept(NamedTuple):
    file: File
    digest: str
    width: int
    height: int

    def columns(self, dataset_id: UUID) -> dict[str, object]:
        """Of its picture's row."""
        size = {"width": self.width, "height": self.height}
        return {"dataset_id": dataset_id, "digest": self.digest, "file_name": printable(self.file.name), **size}


class Rejected(NamedTuple):
    """Not the error itself, whose traceback would hold on to the file's bytes."""

    reason: str
    is_too_large: bool


def keep_files(context: Context, deposit: Deposit, files: Sequence[File]) -> list[Kept | Rejected]:
    """Store the pictures that decode whole, so that training meets no bad one. Each is read once."""
    settings = context.settings

    def keep(file: File) -> Kept | Rejected:
        try:
            with file.picture_bytes(settings.max_picture_bytes) as data:
                width, height = _upright_size(data, settings.max_pixels)
                return Kept(file, deposit.add(data, file.read), width, height)
        except InvalidInputError as error:
            return Rejected(str(error), isinstance(error, TooLargeError))

    return list(chain.from_iterable(context.pool.stream(lambda own: list(map(keep, own)), _in_batches(files))))


def _in_batches(files: Sequence[File]) -> Iterator[list[File]]:
    """Handing a small file to a thread costs nearly as much as keeping it."""
    batch, size = [], 0
    for file in files:
        batch.append(file)
        if (size := size + max(file.size, _SMALL_BYTES)) >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _upright_size(data: bytes, max_pixels: int) -> tuple[int, int]:
    """The pixels come reduced, so they only tell whether the header's sides were swapped."""
    rows, columns = decode(data, wanted_pixels=1, max_pixels=max_pixels).shape
    with Image.open(io.BytesIO(data), formats=picture_formats(data)) as image:
        width, height = image.size
    return (height, width) if (width - height) * (columns - rows) < 0 else (width, height)
