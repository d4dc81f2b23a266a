"""Add pictures to a dataset."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from typing import NamedTuple
from uuid import UUID, uuid4

from pydantic import BaseModel, Field
from sqlalchemy import insert, select, update
from sqlalchemy.orm import Session

from patchwood.arrays import strips
from patchwood.errors import TooLargeError, refusal_of_files
from patchwood.pictures.archives import Unpacker
from patchwood.pictures.files import File
from patchwood.service.context import Context
from patchwood.service.datasets import class_names, count_classes, select_pictures
from patchwood.service.existing import check_match, make_way
from patchwood.service.intake import Intake, Labelled, Skipped
from patchwood.service.keeping import Kept, keep_files
from patchwood.service.names import Printable
from patchwood.service.spelling import DIFFERENCE, similar_labels
from patchwood.service.upload_options import UploadOptions
from patchwood.store.collector import freeing
from patchwood.store.deposit import Deposit
from patchwood.store.tables import DatasetRow, LabelRow, PictureRow

_Stored = tuple[Kept, Labelled]

_ROWS_AT_ONCE = 5000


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
    removed: int = Field(description="Only `existing=replace` removes any.", examples=[0])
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
        is_replacing = options.existing == "replace"
        with store.catalogue.read() as session:
            staying = set() if is_replacing else class_names(session, name)
        _check_classes(staying, intake.pictures, settings.max_classes)
        stored = []
        outcomes = keep_files(context, deposit, [picture.file for picture in intake.pictures])
        for picture, outcome in zip(intake.pictures, outcomes, strict=True):
            if isinstance(outcome, Kept):
                stored.append((outcome, picture))
            else:
                intake.skip_picture(picture.file, outcome.reason)
        if not stored:
            raise refusal_of_files([(skipped.file, skipped.reason) for skipped in intake.skipped])
        with freeing(store) if is_replacing else nullcontext(), deposit.recording() as session:
            dataset = session.scalar(select(DatasetRow).filter_by(name=name)) or DatasetRow(id=uuid4(), name=name)
            session.add(dataset)
            if options.existing == "match":
                check_match(session, dataset, _by_digest(stored))
            removed = make_way(session, dataset, _by_digest(stored), intake) if is_replacing else 0
            # Another upload may have added classes meanwhile.
            _check_classes(class_names(session, name), (picture for _, picture in stored), settings.max_classes)
            return _record(session, dataset, intake, stored, removed)


def _by_digest(stored: list[_Stored]) -> dict[str, Labelled]:
    """Of two copies, the first counts."""
    return {kept.digest: picture for kept, picture in reversed(stored)}


def _record(session: Session, dataset: DatasetRow, intake: Intake, stored: list[_Stored], removed: int) -> Receipt:
    held = {digest: _Held(*own) for digest, *own in session.execute(select_pictures(dataset))}
    new: list[_Stored] = []
    labelled: list[_Stored] = []
    conflicts = []
    for kept, picture in stored:
        own = held.get(kept.digest)
        if own is None or own.label is None:
            held[kept.digest] = _Held(picture.label, picture.split, picture.group)
            (labelled if own else new).append((kept, picture))
        elif reason := own.disagreement(picture):
            conflicts.append(Conflict(file=picture.file.name, reason=reason))
    if added := new + labelled:
        _write(session, dataset, new, labelled)
    classes = count_classes(session, dataset)
    return Receipt(
        layout=" and ".join(sorted(intake.layouts)),
        added=len(added),
        removed=removed,
        duplicates=len(stored) - len(added) - len(conflicts),
        conflicts=conflicts,
        skipped=intake.skipped,
        ignored=intake.ignored,
        warnings=[*intake.warnings, *_warn_of_similar(classes, {picture.label for _, picture in added})],
        classes=classes,
        splits=Counter(own.split or "train" for own in held.values()),
    )


def _check_classes(existing: set[str], pictures: Iterable[Labelled], most: int) -> None:
    count = len(existing | {picture.label for picture in pictures})
    if count > max(most, len(existing)):
        raise TooLargeError(f"the dataset would have {count:,} classes, more than PATCHWOOD_MAX_CLASSES ({most:,})")


def _warn_of_similar(classes: Iterable[str], added: set[str]) -> Iterator[str]:
    for labels in filter(added.intersection, similar_labels(classes)):
        listed = " and ".join(f"'{label}'" for label in labels)
        yield f"{listed} are separate classes, though they differ {DIFFERENCE}"


def _write(session: Session, dataset: DatasetRow, new: list[_Stored], labelled: list[_Stored]) -> None:
    """The `labelled` pictures are in the dataset, but had no class until now."""
    labels: dict[str, UUID] = {
        label.name: label.id for label in session.scalars(select(LabelRow).filter_by(dataset_id=dataset.id))
    }
    for name in {picture.label for _, picture in new + labelled} - labels.keys():
        labels[name] = uuid4()
        session.add(LabelRow(id=labels[name], dataset_id=dataset.id, name=name))
    session.flush()

    def place(picture: Labelled) -> dict[str, object]:
        return {"label_id": labels[picture.label], "split": picture.split, "group": picture.group}

    for part in strips(len(new), _ROWS_AT_ONCE):
        session.execute(insert(PictureRow), [kept.columns(dataset.id) | place(picture) for kept, picture in new[part]])
    for kept, picture in labelled:
        session.execute(update(PictureRow).filter_by(dataset_id=dataset.id, digest=kept.digest).values(place(picture)))
