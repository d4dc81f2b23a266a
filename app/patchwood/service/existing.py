"""What an upload does about the pictures that its dataset already holds, other than keep them."""

from collections.abc import Iterator, Mapping

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from patchwood.errors import ConflictError, printable
from patchwood.service.datasets import select_pictures
from patchwood.service.intake import Labelled
from patchwood.service.pictures import remove_pictures
from patchwood.store.collector import batches
from patchwood.store.tables import DatasetRow, LabelRow, PictureRow

_SHOWN = 5


def make_way(session: Session, dataset: DatasetRow, sent: Mapping[str, Labelled]) -> None:
    """Remove all but what was sent just so. That, like the dataset, keeps the id that clients may have stored."""
    wanted = {(digest, own.label, own.split, own.group, printable(own.file.name)) for digest, own in sent.items()}
    held = session.execute(select_pictures(dataset).add_columns(PictureRow.file_name)).all()
    for batch in batches(row.digest for row in held if tuple(row) not in wanted):
        remove_pictures(session, (PictureRow.dataset_id == dataset.id) & PictureRow.digest.in_(batch))
    names = set(session.scalars(select(LabelRow.name).filter_by(dataset_id=dataset.id)))
    for batch in batches(names - {picture.label for picture in sent.values()}):
        session.execute(delete(LabelRow).filter_by(dataset_id=dataset.id).where(LabelRow.name.in_(batch)))


def check_match(session: Session, dataset: DatasetRow, sent: Mapping[str, Labelled]) -> None:
    """Either side may have the newer labels, and nothing tells which."""
    if differences := sorted(_differences(session, dataset, sent)):
        more = [f"and {len(differences) - _SHOWN:,} more"] if len(differences) > _SHOWN else []
        raise ConflictError(
            "\n  ".join([f"the dataset '{dataset.name}' differs, and was left as it is:", *differences[:_SHOWN], *more])
            + "\nPass --replace to make it just what was sent, or --add to keep its own pictures and labels "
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
