"""How every upload keeps its pictures: first as blobs, then as rows."""

import io
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple
from uuid import UUID

from PIL import Image
from sqlalchemy import insert
from sqlalchemy.orm import Session

from patchwood.errors import InvalidInputError, TooLargeError, printable
from patchwood.pictures.decode import decode
from patchwood.pictures.files import File
from patchwood.pictures.formats import picture_formats
from patchwood.service.context import Context
from patchwood.store.deposit import Deposit
from patchwood.store.tables import PictureRow

_ROWS_AT_ONCE = 5000


class Kept(NamedTuple):
    file: File
    digest: str
    width: int
    height: int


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

    return list(context.pool.stream(keep, files))


def insert_pictures(session: Session, dataset_id: UUID, pictures: Iterable[tuple[Kept, Mapping[str, object]]]) -> None:
    """Each comes with the values of its row's other columns."""
    rows = (
        {
            "dataset_id": dataset_id,
            "digest": kept.digest,
            "file_name": printable(kept.file.name),
            "width": kept.width,
            "height": kept.height,
            **columns,
        }
        for kept, columns in pictures
    )
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        session.execute(insert(PictureRow), batch)


def _upright_size(data: bytes, max_pixels: int) -> tuple[int, int]:
    """The pixels come reduced, so they only tell whether the header's sides were swapped."""
    rows, columns = decode(data, wanted_pixels=1, max_pixels=max_pixels).shape
    with Image.open(io.BytesIO(data), formats=picture_formats(data)) as image:
        width, height = image.size
    return (height, width) if (width - height) * (columns - rows) < 0 else (width, height)
