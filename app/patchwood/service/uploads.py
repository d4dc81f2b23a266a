"""Add pictures to a dataset."""

from collections.abc import Sequence
from uuid import UUID, uuid4

from pydantic import BaseModel, Field
from sqlalchemy import Select, insert, select
from sqlalchemy.orm import Session

from patchwood.errors import refusal_of_files
from patchwood.pictures.files import File
from patchwood.service.context import Context
from patchwood.service.datasets import count_classes
from patchwood.service.intake import Intake, Labelled, Skipped, Tags
from patchwood.store.tables import DatasetRow, LabelRow, PictureRow


class Conflict(BaseModel):
    """A picture that the dataset holds under another label, which it keeps."""

    file: str = Field(examples=["ok/12.jpg"])
    label: str = Field(examples=["ok"])
    existing_label: str | None = Field(examples=["dent"])


class Receipt(BaseModel):
    layout: str = Field(description="How the labels were found.", examples=["class folders"])
    added: int = Field(examples=[118])
    duplicates: int = Field(description="Pictures that were there already, with the same label.", examples=[1])
    conflicts: list[Conflict]
    skipped: list[Skipped]
    classes: dict[str, int] = Field(description="The whole dataset, now.", examples=[{"dent": 58, "ok": 60}])


def add_pictures(context: Context, name: str, files: Sequence[File], tags: Tags) -> Receipt:
    """Add every usable picture in one transaction, making the dataset if needed."""
    intake = Intake(context, tags)
    intake.take(files)
    if not intake.pictures:
        raise refusal_of_files([(skipped.file, skipped.reason) for skipped in intake.skipped])

    # The blobs are durable before any row names them.
    limit = context.settings.max_picture_bytes
    context.store.blobs.put(picture.file.read(limit) for picture in intake.pictures)

    with context.store.catalogue.write() as session:
        dataset = session.scalar(select(DatasetRow).filter_by(name=name)) or DatasetRow(id=uuid4(), name=name)
        session.add(dataset)
        held = {digest: label for digest, label in session.execute(_labels_by_digest(dataset))}  # noqa: C416
        new, conflicts = [], []
        for picture in intake.pictures:
            if picture.digest not in held:
                held[picture.digest] = picture.label
                new.append(picture)
            elif (existing := held[picture.digest]) != picture.label:
                conflicts.append(Conflict(file=picture.file.name, label=picture.label, existing_label=existing))
        if new:
            _insert(session, dataset, new, tags.group or None)
        return Receipt(
            layout=" and ".join(sorted(intake.layouts)),
            added=len(new),
            duplicates=len(intake.pictures) - len(new) - len(conflicts),
            conflicts=conflicts,
            skipped=intake.skipped,
            classes=count_classes(session, dataset),
        )


def _labels_by_digest(dataset: DatasetRow) -> Select[str, str]:
    return (
        select(PictureRow.digest, LabelRow.name)
        .outerjoin(LabelRow, PictureRow.label_id == LabelRow.id)
        .where(PictureRow.dataset_id == dataset.id)
    )


def _insert(session: Session, dataset: DatasetRow, pictures: list[Labelled], group: str | None) -> None:
    labels: dict[str, UUID] = {
        label.name: label.id for label in session.scalars(select(LabelRow).filter_by(dataset_id=dataset.id))
    }
    for name in {picture.label for picture in pictures} - labels.keys():
        labels[name] = uuid4()
        session.add(LabelRow(id=labels[name], dataset_id=dataset.id, name=name))
    session.flush()
    rows = [
        {
            "dataset_id": dataset.id,
            "digest": picture.digest,
            "file_name": picture.file.name,
            "label_id": labels[picture.label],
            "split": picture.split,
            "group": group,
        }
        for picture in pictures
    ]
    session.execute(insert(PictureRow), rows)
