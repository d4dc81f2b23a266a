"""Datasets: named collections of labelled pictures."""

from datetime import datetime
from uuid import UUID

from pydantic import BaseModel, Field
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from patchwood.errors import NotFoundError
from patchwood.pictures.layout import Split
from patchwood.service.context import Context
from patchwood.service.pages import Page, Paging, read_page
from patchwood.store.collector import deleting, discard
from patchwood.store.tables import DatasetRow, LabelRow, PictureRow


class Dataset(BaseModel):
    name: str = Field(examples=["parts"])
    id: UUID = Field(description="Its id as a Custom Vision project.")
    title: str | None = Field(description="The name that it was given as a project.", examples=[None])
    description: str | None = Field(examples=[None])
    classes: dict[str, int] = Field(description="Pictures by label.", examples=[{"dent": 58, "ok": 60}])
    unlabelled: int = Field(description="Pictures of no class, which training leaves out.", examples=[0])
    created_at: datetime


def list_datasets(context: Context, paging: Paging) -> Page[Dataset]:
    with context.store.catalogue.read() as session:
        return read_page(session, DatasetRow, paging, lambda row: _view(session, row))


def get_dataset(context: Context, name: str) -> Dataset:
    with context.store.catalogue.read() as session:
        return _view(session, find_dataset(session, name))


def delete_dataset(context: Context, name: str) -> None:
    """Its models stay, and a job that was accepted goes on from its snapshot."""
    with deleting(context.store) as session:
        remove_dataset(session, find_dataset(session, name))


def remove_dataset(session: Session, dataset: DatasetRow) -> None:
    discard(session, select(PictureRow.digest).filter_by(dataset_id=dataset.id))
    session.delete(dataset)


def find_dataset(session: Session, name: str) -> DatasetRow:
    dataset = session.scalar(select(DatasetRow).filter_by(name=name))
    if dataset is None:
        raise NotFoundError(f"there is no dataset '{name}'; POST pictures to /v1/datasets/{name}/images to make it")
    return dataset


def select_pictures(dataset: DatasetRow) -> Select[str, str, Split | None, str | None]:
    """Each picture's digest, label, split and group; any but the first may be null."""
    return (
        select(PictureRow.digest, LabelRow.name, PictureRow.split, PictureRow.group)
        .outerjoin(LabelRow, PictureRow.label_id == LabelRow.id)
        .where(PictureRow.dataset_id == dataset.id)
    )


def file_names(session: Session, name: str | None) -> dict[str, str]:
    """By digest. A dataset that is gone has none."""
    query = select(PictureRow.digest, PictureRow.file_name).join(DatasetRow).where(DatasetRow.name == name)
    return dict(session.execute(query).all())


def class_names(session: Session, name: str) -> set[str]:
    """A dataset that is not there has none."""
    return set(session.scalars(select(LabelRow.name).join(DatasetRow).where(DatasetRow.name == name)))


def count_classes(session: Session, dataset: DatasetRow) -> dict[str, int]:
    counts = (
        select(LabelRow.name, func.count(PictureRow.id))
        .outerjoin(PictureRow, PictureRow.label_id == LabelRow.id)
        .where(LabelRow.dataset_id == dataset.id)
        .group_by(LabelRow.name)
    )
    return dict(sorted((label, count) for label, count in session.execute(counts)))


def _view(session: Session, dataset: DatasetRow) -> Dataset:
    unlabelled = select(func.count()).where(PictureRow.dataset_id == dataset.id, PictureRow.label_id.is_(None))
    return Dataset(
        name=dataset.name,
        id=dataset.id,
        title=dataset.title,
        description=dataset.description,
        classes=count_classes(session, dataset),
        unlabelled=session.execute(unlabelled).scalar_one(),
        created_at=dataset.created_at,
    )
