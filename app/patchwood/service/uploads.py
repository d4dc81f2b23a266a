"""Add pictures to a dataset."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple
from uuid import UUID, uuid4

from pydantic import BaseModel, Field
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from patchwood.errors import InvalidInputError, TooLargeError, printable, refusal_of_files
from patchwood.pictures.archives import Unpacker
from patchwood.pictures.decode import decode
from patchwood.pictures.files import File
from patchwood.service.context import Context
from patchwood.service.datasets import count_classes, select_pictures
from patchwood.service.intake import Intake, Labelled, Skipped
from patchwood.service.names import Printable
from patchwood.service.spelling import DIFFERENCE, similar_labels
from patchwood.service.upload_options import UploadOptions
from patchwood.store.deposit import Deposit
from patchwood.store.tables import DatasetRow, LabelRow, PictureRow

_ROWS_AT_ONCE = 5000

_Stored = tuple[str, Labelled]  # With its digest.


class Conflict(BaseModel):
    """A picture that the dataset holds with another label, split or group, which it keeps."""

    file: Printable = Field(examples=["ok/12.jpg"])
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
    ignored: int = Field(description="Files that systems and tools keep for themselves.", examples=[0])
    warnings: list[Printable] = Field(examples=[[]])
    classes: dict[str, int] = Field(description="The whole dataset, now.", examples=[{"dent": 58, "ok": 60}])
    splits: dict[str, int] = Field(description="The whole dataset, now.", examples=[{"train": 118}])


def add_pictures(context: Context, name: str, files: Sequence[File], options: UploadOptions) -> Receipt:
    """Add every usable picture in one transaction, making the dataset if needed."""
    settings, store = context.settings, context.store
    encoding = options.name_encoding or "utf-8"
    unpacker = Unpacker(store.scratch, settings.max_files, settings.max_unpacked_bytes, encoding)
    with closing(unpacker), Deposit(store) as deposit:
        intake = Intake(files, options, unpacker, settings)
        with store.catalogue.read() as session:
            _check_classes(session, name, intake.pictures, settings.max_classes)
        stored = list(_store(context, deposit, intake))
        if not stored:
            raise refusal_of_files([(skipped.file, skipped.reason) for skipped in intake.skipped])
        return _record(context, deposit, name, intake, stored)


def _record(context: Context, deposit: Deposit, name: str, intake: Intake, stored: list[_Stored]) -> Receipt:
    settings = context.settings
    with deposit.recording() as session:
        # Another upload may have added classes meanwhile.
        _check_classes(session, name, (picture for _, picture in stored), settings.max_classes)
        dataset = session.scalar(select(DatasetRow).filter_by(name=name)) or DatasetRow(id=uuid4(), name=name)
        session.add(dataset)
        held = {digest: _Held(*own) for digest, *own in session.execute(select_pictures(dataset))}
        new, conflicts = [], []
        for digest, picture in stored:
            if digest not in held:
                held[digest] = _Held(picture.label, picture.split, picture.group)
                new.append((digest, picture))
            elif reason := held[digest].disagreement(picture):
                conflicts.append(Conflict(file=picture.file.name, reason=reason))
        if new:
            _insert(session, dataset, new)
        classes = count_classes(session, dataset)
    return Receipt(
        layout=" and ".join(sorted(intake.layouts)),
        added=len(new),
        duplicates=len(stored) - len(new) - len(conflicts),
        conflicts=conflicts,
        skipped=intake.skipped,
        ignored=intake.ignored,
        warnings=[*intake.warnings, *_warn_of_similar(classes, {picture.label for _, picture in new})],
        classes=classes,
        splits=Counter(own.split or "train" for own in held.values()),
    )


def _check_classes(session: Session, dataset: str, pictures: Iterable[Labelled], most: int) -> None:
    existing = set(session.scalars(select(LabelRow.name).join(DatasetRow).where(DatasetRow.name == dataset)))
    count = len(existing | {picture.label for picture in pictures})
    if count > max(most, len(existing)):
        raise TooLargeError(f"the dataset would have {count:,} classes, more than PATCHWOOD_MAX_CLASSES ({most:,})")


def _store(context: Context, deposit: Deposit, intake: Intake) -> Iterator[_Stored]:
    """Keep the pictures that decode whole, so that training meets no bad one. Each is read once."""
    settings = context.settings

    def store(picture: Labelled) -> tuple[str | None, str | None]:
        try:
            with picture.file.picture_bytes(settings.max_picture_bytes) as data:
                decode(data, wanted_pixels=1, max_pixels=settings.max_pixels)
                return deposit.add(data, picture.file.read), None
        except InvalidInputError as error:
            return None, str(error)

    for picture, (digest, fault) in zip(intake.pictures, context.pool.stream(store, intake.pictures), strict=True):
        if digest:
            yield digest, picture
        else:
            intake.skip_picture(picture.file, fault)


def _warn_of_similar(classes: Iterable[str], added: set[str]) -> Iterator[str]:
    for labels in filter(added.intersection, similar_labels(classes)):
        listed = " and ".join(f"'{label}'" for label in labels)
        yield f"{listed} are separate classes, though they differ {DIFFERENCE}"


def _insert(session: Session, dataset: DatasetRow, pictures: list[_Stored]) -> None:
    labels: dict[str, UUID] = {
        label.name: label.id for label in session.scalars(select(LabelRow).filter_by(dataset_id=dataset.id))
    }
    for name in {picture.label for _, picture in pictures} - labels.keys():
        labels[name] = uuid4()
        session.add(LabelRow(id=labels[name], dataset_id=dataset.id, name=name))
    session.flush()
    for start in range(0, len(pictures), _ROWS_AT_ONCE):
        rows = [
            {
                "dataset_id": dataset.id,
                "digest": digest,
                "file_name": printable(picture.file.name),
                "label_id": labels[picture.label],
                "split": picture.split,
                "group": picture.group,
            }
            for digest, picture in pictures[start : start + _ROWS_AT_ONCE]
        ]
        session.execute(insert(PictureRow), rows)
