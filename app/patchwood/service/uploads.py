"""Add pictures to a dataset."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID, uuid4

from pydantic import BaseModel, Field
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from patchwood.errors import refusal_of_files
from patchwood.pictures.files import File
from patchwood.service.context import Context
from patchwood.service.datasets import count_classes, select_pictures
from patchwood.service.intake import Intake, Labelled, Skipped, Tags
from patchwood.store.tables import DatasetRow, LabelRow, PictureRow


class Conflict(BaseModel):
    """A picture that the dataset holds with another label, split or group, which it keeps."""

    file: str = Field(examples=["ok/12.jpg"])
    reason: str = Field(examples=["the dataset already has this picture with the label 'dent', not 'ok'"])


class _Held(NamedTuple):
    label: str | None
    split: str | None
    group: str | None

    def disagreement(self, picture: Labelled) -> str | None:
        """A split or group that was left out agrees with any."""
        for name, held in self._replace(split=self.split or "train")._asdict().items():
            if (sent := getattr(picture, name)) not in (None, held):
                existing = f"the {name} '{held}'" if held else f"no {name}"
                return f"the dataset already has this picture with {existing}, not '{sent}'"
        return None


class Receipt(BaseModel):
    layout: str = Field(description="How the labels were found.", examples=["class folders"])
    added: int = Field(examples=[118])
    duplicates: int = Field(description="Pictures that were there already, just as sent.", examples=[1])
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
        held = {digest: _Held(*own) for digest, *own in session.execute(select_pictures(dataset))}
        new, conflicts = [], []
        for picture in intake.pictures:
            if picture.digest not in held:
                held[picture.digest] = _Held(picture.label, picture.split, picture.group)
                new.append(picture)
            elif reason := held[picture.digest].disagreement(picture):
                conflicts.append(Conflict(file=picture.file.name, reason=reason))
        if new:
            _insert(session, dataset, new)
        return Receipt(
            layout=" and ".join(sorted(intake.layouts)),
            added=len(new),
            duplicates=len(intake.pictures) - len(new) - len(conflicts),
            conflicts=conflicts,
            skipped=intake.skipped,
            classes=count_classes(session, dataset),
        )


def _insert(session: Session, dataset: DatasetRow, pictures: list[Labelled]) -> None:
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
            "group": picture.group,
        }
        for picture in pictures
    ]
    session.execute(insert(PictureRow), rows)
