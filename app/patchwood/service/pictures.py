"""A dataset's pictures, one by one: list, view, relabel and remove."""

import io
from datetime import datetime

from PIL import Image
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from patchwood.errors import NotFoundError
from patchwood.pictures.decode import decode
from patchwood.pictures.formats import picture_formats
from patchwood.pictures.layout import Split
from patchwood.service.context import Context
from patchwood.service.datasets import find_dataset
from patchwood.service.labels import label_named
from patchwood.service.names import Label
from patchwood.service.pages import Page, Paging, read_page
from patchwood.store.collector import deleting, discard
from patchwood.store.tables import LabelRow, PictureRow

_MEDIA_TYPES = {"PPM": "image/x-portable-anymap"}
# A list reads these, in half the time that whole rows take.
_COLUMNS = select(
    *(PictureRow.id, PictureRow.created_at, PictureRow.digest, PictureRow.file_name),
    *(PictureRow.split, PictureRow.group, PictureRow.meta, LabelRow.name),
).outerjoin(LabelRow)


class Picture(BaseModel):
    id: str = Field(description="The SHA-256 of its file.")
    file: str = Field(examples=["dent/7.jpg"])
    label: str | None = Field(examples=["dent"])
    split: Split = Field(examples=["train"])
    group: str | None = Field(examples=[None])
    metadata: dict[str, str] = Field(description="What a Custom Vision client attached to it.", examples=[{}])
    created_at: datetime


class PictureFilter(Paging):
    label: Label | None = Field(None, description="Only this class's.")
    unlabelled: bool = Field(False, description="Only those of no class.")
    split: Split | None = None


class PictureChange(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    label: Label | None = Field(None, description="A class, which is made if need be.", examples=["ok"])
    split: Split | None = None
    group: Label | None = Field(None, description="Null takes it out of its group.")


def list_pictures(context: Context, name: str, wanted: PictureFilter) -> Page[Picture]:
    with context.store.catalogue.read() as session:
        dataset = find_dataset(session, name)
        query = _COLUMNS.where(PictureRow.dataset_id == dataset.id)
        if wanted.label:
            query = query.where(LabelRow.dataset_id == dataset.id, LabelRow.name == wanted.label)
        if wanted.unlabelled:
            query = query.where(PictureRow.label_id.is_(None))
        if wanted.split:
            query = query.where(
                (PictureRow.split == wanted.split) | (PictureRow.split.is_(None) & (wanted.split == "train"))
            )
        return read_page(session, PictureRow, wanted, lambda row: _view(row, row.name), query)


def get_picture(context: Context, name: str, picture_id: str) -> Picture:
    with context.store.catalogue.read() as session:
        row = _find(session, name, picture_id)
        return _view(row, row.label.name if row.label else None)


def change_picture(context: Context, name: str, picture_id: str, change: PictureChange) -> Picture:
    with context.store.catalogue.write() as session:
        row = _find(session, name, picture_id)
        if change.label:
            row.label = label_named(session, row.dataset_id, change.label, context.settings.max_classes)
        for field in change.model_fields_set - {"label"}:
            setattr(row, field, getattr(change, field))
        return _view(row, row.label.name if row.label else None)


def delete_picture(context: Context, name: str, picture_id: str) -> None:
    with deleting(context.store) as session:
        remove_pictures(session, PictureRow.id == _find(session, name, picture_id).id)


def remove_pictures(session: Session, which: ColumnElement[bool]) -> None:
    discard(session, select(PictureRow.digest).where(which))
    session.execute(delete(PictureRow).where(which))


def get_content(context: Context, name: str, picture_id: str, size: int | None) -> tuple[bytes, str]:
    """Return the file as it was sent, or an upright JPEG whose longer side is at most `size`; and its media type."""
    data = context.store.blobs.get(get_picture(context, name, picture_id).id)
    if size is None:
        kind = picture_formats(data)[0]
        return data, _MEDIA_TYPES.get(kind, f"image/{kind.lower()}")
    return context.pool.submit(_thumbnail, data, size).result(), "image/jpeg"


def _thumbnail(data: bytes, size: int) -> bytes:
    image, jpeg = Image.fromarray(decode(data, size**2, mode="RGB")), io.BytesIO()
    image.thumbnail((size, size))
    image.save(jpeg, "JPEG", quality=85)
    return jpeg.getvalue()


def _find(session: Session, name: str, picture_id: str) -> PictureRow:
    row = session.scalar(select(PictureRow).filter_by(dataset_id=find_dataset(session, name).id, digest=picture_id))
    if row is None:
        raise NotFoundError(
            f"dataset '{name}' has no picture '{picture_id}'; GET /v1/datasets/{name}/images lists them"
        )
    return row


def _view(row: PictureRow, label: str | None) -> Picture:
    return Picture(
        id=row.digest,
        file=row.file_name,
        label=label,
        split=row.split or "train",
        group=row.group,
        metadata=row.meta,
        created_at=row.created_at,
    )
