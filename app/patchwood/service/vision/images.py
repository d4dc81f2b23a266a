"""A project's images: list, count, tag, annotate and remove. Their ids are those of the pictures' rows."""

import re
from collections.abc import Callable, Collection
from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field
from sqlalchemy import ColumnElement, and_, func, or_, select, update
from sqlalchemy.orm import Session

from patchwood.service import pictures
from patchwood.service.context import Context
from patchwood.service.vision.finding import find_project, find_tag
from patchwood.service.vision.shapes import Given, Ids, Reply, Text, VisionError, unsupported
from patchwood.store.collector import deleting
from patchwood.store.tables import DatasetRow, PictureRow

# Takes an image's id, and the longer side of a smaller copy or None. Returns its address.
Link = Callable[[UUID, int | None], str]
Metadata = Annotated[dict[Text, Text], Field(max_length=10)]
TaggingStatus = Literal["All", "Tagged", "Untagged"]

THUMBNAIL_SIZE = 256
_RESIZED_SIZE = 1024
_COMPARISON = re.compile(r"""\s*([^\s'"\\]+)\s+(eq|ne)\s+'((?:[^']|'')*+)'(?:\s+(and|or)\b|\s*$)""")


class ImageTag(Reply):
    tag_id: UUID
    tag_name: str
    created: datetime


class Image(Reply):
    id: UUID
    created: datetime
    width: int
    height: int
    original_image_uri: str
    resized_image_uri: str
    thumbnail_uri: str
    tags: list[ImageTag] | None
    regions: None = None
    metadata: dict[str, str] | None
    # Patchwood's own: the file's name.
    name: str


class Window(Given):
    tag_ids: Ids = Field([])
    order_by: Literal["Newest", "Oldest"] = "Newest"
    take: int = Field(50, ge=0, le=256)
    skip: int = Field(0, ge=0, lt=2**31)


class ImageFilter(Window):
    iteration_id: UUID | None = None
    image_ids: Ids = Field([])
    tagging_status: TaggingStatus = "All"
    filter: Text = Field("", alias="$filter")


class Tagging(Reply):
    image_id: UUID
    tag_id: UUID


class GivenTagging(Tagging, Given):
    pass


class TaggingSummary(Reply):
    created: list[Tagging]
    duplicated: list[Tagging]
    exceeded: tuple[Tagging, ...] = ()


class MetadataOutcome(Reply):
    image_id: UUID
    status: Literal["OK", "ErrorImageNotFound"]
    metadata: dict[str, str] | None


class MetadataSummary(Reply):
    is_batch_successful: bool
    images: list[MetadataOutcome]


def list_images(context: Context, project_id: UUID, wanted: ImageFilter, link: Link) -> list[Image]:
    age = (PictureRow.created_at, PictureRow.id)
    order = age if wanted.order_by == "Oldest" else [column.desc() for column in age]
    with context.store.catalogue.read() as session:
        query = select(PictureRow).where(_matching(find_project(session, project_id), wanted)).order_by(*order)
        return [view_image(row, link) for row in session.scalars(query.offset(wanted.skip).limit(wanted.take))]


def count_images(context: Context, project_id: UUID, wanted: ImageFilter) -> int:
    with context.store.catalogue.read() as session:
        query = select(func.count()).where(_matching(find_project(session, project_id), wanted))
        return session.execute(query).scalar_one()


def get_content(context: Context, image_id: UUID, size: int | None) -> tuple[bytes, str]:
    with context.store.catalogue.read() as session:
        query = select(DatasetRow.name, PictureRow.digest).join(PictureRow).where(PictureRow.id == image_id)
        found = session.execute(query).first()
    if found is None:
        raise _no_image(image_id)
    return pictures.get_content(context, found.name, found.digest, size)


def delete_images(context: Context, project_id: UUID, image_ids: Collection[UUID] | None) -> None:
    """None stands for all of them."""
    with deleting(context.store) as session:
        own = PictureRow.dataset_id == find_project(session, project_id).id
        pictures.remove_pictures(session, own if image_ids is None else own & PictureRow.id.in_(image_ids))


def tag_images(context: Context, project_id: UUID, taggings: list[GivenTagging]) -> TaggingSummary:
    """All of them, or none."""
    summary = TaggingSummary(created=[], duplicated=[])
    with context.store.catalogue.write() as session:
        project = find_project(session, project_id)
        images = _images(session, project, [tagging.image_id for tagging in taggings])
        for tagging in taggings:
            image, tag = images.get(tagging.image_id), find_tag(session, project, tagging.tag_id)
            if image is None:
                raise _no_image(tagging.image_id)
            if image.label and image.label is not tag:
                raise several_tags(f"image '{image.id}' has the tag '{image.label.name}', so remove that first")
            (summary.duplicated if image.label else summary.created).append(tagging)
            image.label = tag
    return summary


def untag_images(context: Context, project_id: UUID, image_ids: Collection[UUID], tag_ids: Collection[UUID]) -> None:
    with context.store.catalogue.write() as session:
        own = update(PictureRow).filter_by(dataset_id=find_project(session, project_id).id)
        session.execute(own.where(PictureRow.id.in_(image_ids), PictureRow.label_id.in_(tag_ids)).values(label_id=None))


def set_metadata(context: Context, project_id: UUID, image_ids: list[UUID], metadata: Metadata) -> MetadataSummary:
    """It takes the place of what the images had."""
    with context.store.catalogue.write() as session:
        images = _images(session, find_project(session, project_id), image_ids)
        for image in images.values():
            image.meta = metadata
    outcomes = [
        MetadataOutcome(image_id=image_id, status="OK", metadata=metadata)
        if image_id in images
        else MetadataOutcome(image_id=image_id, status="ErrorImageNotFound", metadata=None)
        for image_id in image_ids
    ]
    return MetadataSummary(is_batch_successful=images.keys() == set(image_ids), images=outcomes)


def several_tags(cause: str) -> VisionError:
    return VisionError("BadRequestExceedTagPerImageLimit", f"Patchwood gives each picture one tag, and {cause}")


def view_image(row: PictureRow, link: Link) -> Image:
    return Image(
        id=row.id,
        created=row.created_at,
        width=row.width or 0,
        height=row.height or 0,
        original_image_uri=link(row.id, None),
        resized_image_uri=link(row.id, _RESIZED_SIZE),
        thumbnail_uri=link(row.id, THUMBNAIL_SIZE),
        tags=[ImageTag(tag_id=row.label.id, tag_name=row.label.name, created=row.created_at)] if row.label else None,
        metadata=row.meta or None,
        name=row.file_name,
    )


def _images(session: Session, project: DatasetRow, image_ids: list[UUID]) -> dict[UUID, PictureRow]:
    query = select(PictureRow).filter_by(dataset_id=project.id).where(PictureRow.id.in_(image_ids))
    return {row.id: row for row in session.scalars(query)}


def _no_image(image_id: UUID) -> VisionError:
    return VisionError("NotFoundImage", f"there is no image '{image_id}' here; GET …/images lists them")


def _matching(project: DatasetRow, wanted: ImageFilter) -> ColumnElement[bool]:
    if wanted.iteration_id:
        raise unsupported("Patchwood keeps a project's images only as they are now; leave out iterationId")
    conditions = [PictureRow.dataset_id == project.id]
    if wanted.image_ids:
        conditions.append(PictureRow.id.in_(wanted.image_ids))
    if wanted.tag_ids:
        conditions.append(PictureRow.label_id.in_(wanted.tag_ids))
    if wanted.tagging_status != "All":
        is_untagged = PictureRow.label_id.is_(None)
        conditions.append(is_untagged if wanted.tagging_status == "Untagged" else ~is_untagged)
    if wanted.filter:
        conditions.append(_parse_filter(wanted.filter))
    return and_(*conditions)


def _parse_filter(text: str) -> ColumnElement[bool]:
    """`and` binds more tightly than `or`."""
    alternatives: list[list[ColumnElement[bool]]] = [[]]
    rest = text.removeprefix("metadata=")
    while comparison := _COMPARISON.match(rest):
        key, operator, quoted, joiner = comparison.groups()
        held, value = PictureRow.meta[key].as_string(), quoted.replace("''", "'")
        alternatives[-1].append(held == value if operator == "eq" else held.is_distinct_from(value))
        if joiner is None:
            return or_(*(and_(*conditions) for conditions in alternatives))
        if joiner == "or":
            alternatives.append([])
        rest = rest[comparison.end() :]
    raise VisionError("BadRequest", "a filter looks like: metadata=camera eq 'left' and shift ne 'night'")
