"""Tags: a dataset's classes."""

from typing import Literal
from uuid import UUID, uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from patchwood.service.context import Context
from patchwood.service.datasets import count_classes
from patchwood.service.labels import label_named
from patchwood.service.vision.finding import find_iteration, find_project, find_tag, no_tag
from patchwood.service.vision.shapes import Given, Reply, Text, VisionError, checked_name
from patchwood.store.tables import DatasetRow, LabelRow

TagType = Literal["Regular", "Negative"]


class Tag(Reply, frozen=True):
    id: UUID
    name: str
    description: str = ""  # The SDK refuses to send back a tag that has none.
    type: TagType
    image_count: int


class TagChange(Given):
    name: str | None = None
    description: Text | None = None
    type: TagType | None = None


class NewTag(TagChange):
    name: str
    # Patchwood's own, so that a tag that moves here keeps it.
    id: UUID | None = None


def tags_at_training(labels: list[tuple[str, str, bool, int]]) -> tuple[Tag, ...]:
    """From an iteration's record, which no later change to the project touches."""
    return tuple(
        Tag(id=UUID(tag_id), name=name, type=_type(negative), image_count=size)
        for tag_id, name, negative, size in labels
    )


def list_tags(context: Context, project_id: UUID, iteration_id: UUID | None) -> list[Tag]:
    with context.store.catalogue.read() as session:
        project = find_project(session, project_id)
        if iteration_id:
            return list(tags_at_training(find_iteration(session, project, iteration_id).labels))
        sizes = count_classes(session, project)
        query = select(LabelRow).filter_by(dataset_id=project.id).order_by(LabelRow.created_at, LabelRow.id)
        return [_view(row, sizes.get(row.name, 0)) for row in session.scalars(query)]


def get_tag(context: Context, project_id: UUID, tag_id: UUID, iteration_id: UUID | None) -> Tag:
    for tag in list_tags(context, project_id, iteration_id):
        if tag.id == tag_id:
            return tag
    raise no_tag(tag_id)


def create_tag(context: Context, project_id: UUID, new: NewTag) -> Tag:
    with context.store.catalogue.write() as session:
        project = find_project(session, project_id)
        if new.id and session.get(LabelRow, new.id):
            raise VisionError("BadRequestInvalidIds", f"there is already a tag '{new.id}'")
        tag_id = new.id or uuid4()
        name = _free_name(session, project, tag_id, new.name)
        tag = label_named(session, project.id, name, context.settings.max_classes)
        tag.id = tag_id
        _describe(session, tag, new)
        session.add(tag)
        return _view(tag, 0)


def change_tag(context: Context, project_id: UUID, tag_id: UUID, change: TagChange) -> Tag:
    with context.store.catalogue.write() as session:
        project = find_project(session, project_id)
        tag = find_tag(session, project, tag_id)
        if change.name is not None:
            tag.name = _free_name(session, project, tag.id, change.name)
        _describe(session, tag, change)
        return _view(tag, count_classes(session, project)[tag.name])


def delete_tag(context: Context, project_id: UUID, tag_id: UUID) -> None:
    """As in Azure, its pictures stay, untagged."""
    with context.store.catalogue.write() as session:
        session.delete(find_tag(session, find_project(session, project_id), tag_id))


def _free_name(session: Session, project: DatasetRow, tag_id: UUID, text: str) -> str:
    name = checked_name(text, "BadRequestTagName")
    if session.scalar(select(LabelRow.id).filter_by(dataset_id=project.id, name=name).where(LabelRow.id != tag_id)):
        raise VisionError("BadRequestTagNameNotUnique", f"the project already has a tag named '{name}'")
    return name


def _describe(session: Session, tag: LabelRow, change: TagChange) -> None:
    if change.type == "Negative":
        negatives = select(LabelRow.name).filter_by(dataset_id=tag.dataset_id, negative=True)
        if other := session.scalar(negatives.where(LabelRow.id != tag.id)):
            raise VisionError("BadRequestMultipleNegativeTag", f"the project already has the Negative tag '{other}'")
    if change.type:
        tag.negative = change.type == "Negative"
    if change.description is not None:
        tag.description = change.description or None


def _type(negative: bool) -> TagType:
    return "Negative" if negative else "Regular"


def _view(row: LabelRow, size: int) -> Tag:
    return Tag(id=row.id, name=row.name, description=row.description or "", type=_type(row.negative), image_count=size)
