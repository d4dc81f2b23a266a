"""What an upload does about the pictures that its dataset already holds, other than keep them."""

from collections.abc import Iterator, Mapping

from sqlalchemy import delete, update
from sqlalchemy.orm import Session

from patchwood.errors import ConflictError, InvalidInputError, printable, refusal_of_files
from patchwood.service.datasets import class_names, select_pictures
from patchwood.service.intake import Intake, Labelled
from patchwood.service.pictures import remove_pictures
from patchwood.store.collector import batches
from patchwood.store.tables import DatasetRow, LabelRow, PictureRow

_SHOWN = 5


def make_way(session: Session, dataset: DatasetRow, sent: Mapping[str, Labelled], intake: Intake) -> int:
    """Remove what was not sent, and return how many pictures that was. The rest keep the ids that clients may hold.

    A picture that was sent with another label is left with none, for the upload to give it.
    """
    held = session.execute(select_pictures(dataset).add_columns(PictureRow.file_name, PictureRow.id)).all()
    gone = {digest: file for digest, *_, file, _ in held if digest not in sent}
    if unread := intake.skipped_like(gone.values()):
        causes = refusal_of_files([(skipped.file, skipped.reason) for skipped in unread])
        raise InvalidInputError(f"nothing was replaced, since the dataset would lose what was skipped: {causes}")
    for batch in batches(gone):
        remove_pictures(session, (PictureRow.dataset_id == dataset.id) & PictureRow.digest.in_(batch))

    changes = [
        {"id": row_id, "split": new.split, "group": new.group, "file_name": printable(new.file.name)}
        | ({} if new.label == label else {"label_id": None})
        for digest, label, *_, row_id in held
        if (new := sent.get(digest))
    ]
    if changes:
        session.execute(update(PictureRow), sorted(changes, key=len))  # Neighbours with the same columns go together.
    for batch in batches(class_names(session, dataset.name) - {picture.label for picture in sent.values()}):
        session.execute(delete(LabelRow).filter_by(dataset_id=dataset.id).where(LabelRow.name.in_(batch)))
    return len(gone)


def check_match(session: Session, dataset: DatasetRow, sent: Mapping[str, Labelled]) -> None:
    """Either side may have the newer labels, and nothing tells which."""
    if differences := sorted(_differences(session, dataset, sent)):
        more = [f"and {len(differences) - _SHOWN:,} more"] if len(differences) > _SHOWN else []
        raise ConflictError(
            f"the dataset '{dataset.name}' differs, and was left as it is: {'; '.join(differences[:_SHOWN] + more)}. "
            "Pass --replace to make it just what was sent, or --add to keep its own pictures and labels "
            "(in the API, `existing` may be `replace` or `keep`)"
        )


def _differences(session: Session, dataset: DatasetRow, sent: Mapping[str, Labelled]) -> Iterator[str]:
    for digest, label, split, _, file in session.execute(select_pictures(dataset).add_columns(PictureRow.file_name)):
        if (new := sent.get(digest)) is None:
            yield f"{file} is only in the dataset"
        elif new.label != label:
            held_as = "unlabelled" if label is None else f"'{label}'"
            yield f"{printable(new.file.name)} is '{new.label}' here, but {held_as} in the dataset"
        elif (here := new.split or "train") != (there := split or "train"):
            yield f"{printable(new.file.name)} is for {here} here, but for {there} in the dataset"
