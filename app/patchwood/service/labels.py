"""A dataset's classes: list, rename, merge and remove."""

from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from patchwood.errors import NotFoundError, TooLargeError
from patchwood.service.context import Context
from patchwood.service.datasets import count_classes, find_dataset
from patchwood.service.names import Label
from patchwood.service.pages import Page, Paging, read_page
from patchwood.store.collector import deleting, discard
from patchwood.store.tables import LabelRow, PictureRow


class Class(BaseModel):
    id: UUID
    name: str = Field(examples=["dent"])
    count: int = Field(description="Its pictures.", examples=[58])
    negative: bool = Field(description="It is a project's Negative tag, and trains as any other.", examples=[False])
    description: str | None = Field(examples=[None])


class Renaming(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Label = Field(description="If another class has it, this one is merged into that.", examples=["dented"])


def list_labels(context: Context, name: str, paging: Paging) -> Page[Class]:
    with context.store.catalogue.read() as session:
        dataset = find_dataset(session, name)
        counts, query = count_classes(session, dataset), select(LabelRow).filter_by(dataset_id=dataset.id)
        return read_page(session, LabelRow, paging, lambda row: _view(row, counts), query)


def rename_label(context: Context, name: str, label_id: UUID, new_name: str) -> Class:
    with context.store.catalogue.write() as session:
        row = _find(session, name, label_id)
        kept = session.scalar(select(LabelRow).filter_by(dataset_id=row.dataset_id, name=new_name)) or row
        if kept is not row:
            session.execute(update(PictureRow).filter_by(label_id=row.id).values(label_id=kept.id))
            session.delete(row)
        kept.name = new_name
        return _view(kept, count_classes(session, find_dataset(session, name)))


def delete_label(context: Context, name: str, label_id: UUID) -> None:
    """Its pictures go with it."""
    with deleting(context.store) as session:
        row = _find(session, name, label_id)
        discard(session, select(PictureRow.digest).filter_by(label_id=row.id))
        session.execute(delete(PictureRow).filter_by(label_id=row.id))
        session.delete(row)


def label_named(session: Session, dataset_id: UUID, name: str, most: int) -> LabelRow:
    """The class of that name, which is made if need be."""
    if row := session.scalar(select(LabelRow).filter_by(dataset_id=dataset_id, name=name)):
        return row
    if session.execute(select(func.count()).where(LabelRow.dataset_id == dataset_id)).scalar_one() >= most:
        raise TooLargeError(f"the dataset would have more classes than PATCHWOOD_MAX_CLASSES ({most:,})")
    return LabelRow(dataset_id=dataset_id, name=name)


def _find(session: Session, name: str, label_id: UUID) -> LabelRow:
    row = session.scalar(select(LabelRow).filter_by(dataset_id=find_dataset(session, name).id, id=label_id))
    if row is None:
        raise NotFoundError(f"dataset '{name}' has no class '{label_id}'; GET /v1/datasets/{name}/labels gives the ids")
    return row


def _view(row: LabelRow, counts: dict[str, int]) -> Class:
    return Class(id=row.id, name=row.name, count=counts[row.name], negative=row.negative, description=row.description)
