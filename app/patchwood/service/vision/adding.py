"""Add a batch of images to a project, with an outcome for each."""

from collections.abc import Collection, Sequence
from typing import NamedTuple
from uuid import UUID, uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from patchwood.errors import TooLargeError
from patchwood.pictures.files import File
from patchwood.service.context import Context
from patchwood.service.keeping import Kept, Rejected, keep_files
from patchwood.service.names import Printable
from patchwood.service.vision.finding import find_project
from patchwood.service.vision.images import Image, Link, Metadata, several_tags, view_image
from patchwood.service.vision.shapes import Reply, VisionError
from patchwood.store.deposit import Deposit
from patchwood.store.tables import LabelRow, PictureRow, now

# Azure takes 64. The reply describes each image, and other writers wait while they are recorded.
_MOST_IMAGES = 1024


class NewImage(NamedTuple):
    file: File
    tag_ids: Collection[UUID]
    metadata: Metadata
    id: UUID | None = None


class Outcome(Reply):
    source_url: Printable
    status: str
    image: Image | None = None
    # Patchwood's own: why it was not added.
    message: Printable | None = None


class Summary(Reply):
    is_batch_successful: bool
    images: list[Outcome]


def add_images(context: Context, project_id: UUID, images: Sequence[NewImage], link: Link) -> Summary:
    _check_batch(images, context.settings.max_files)
    with context.store.catalogue.read() as session:
        tags = _tags(session, project_id)
    files = [image.file for image in images if tags.keys() >= set(image.tag_ids)]
    with Deposit(context.store) as deposit:
        stored = dict(zip(files, keep_files(context, deposit, files), strict=True))
        with deposit.recording() as session:
            outcomes = _record(session, project_id, [(image, stored.get(image.file)) for image in images], link)
    return Summary(is_batch_successful=all(outcome.image for outcome in outcomes), images=outcomes)


def _check_batch(images: Sequence[NewImage], max_files: int) -> None:
    if not 0 < len(images) <= _MOST_IMAGES:
        raise VisionError("BadRequestImageBatch", f"a batch has 1 to {_MOST_IMAGES:,} images, not {len(images):,}")
    if len(images) > max_files:
        raise TooLargeError(f"the batch has more images than PATCHWOOD_MAX_FILES ({max_files:,})")
    for image in images:
        if (count := len(set(image.tag_ids))) > 1:
            raise several_tags(f"'{image.file.name}' has {count}; nothing of the batch was added")


def _tags(session: Session, project_id: UUID) -> dict[UUID, LabelRow]:
    query = select(LabelRow).filter_by(dataset_id=find_project(session, project_id).id)
    return {tag.id: tag for tag in session.scalars(query)}


def _record(
    session: Session, project_id: UUID, images: Sequence[tuple[NewImage, Kept | Rejected | None]], link: Link
) -> list[Outcome]:
    tags = _tags(session, project_id)  # One may have been deleted meanwhile.
    digests = [kept.digest for _, kept in images if isinstance(kept, Kept)]
    held = session.scalars(select(PictureRow).filter_by(dataset_id=project_id).where(PictureRow.digest.in_(digests)))
    rows = {row.digest: row for row in held}
    wished = {image.id for image, _ in images if image.id}
    free_ids = wished.difference(session.scalars(select(PictureRow.id).where(PictureRow.id.in_(wished))))

    def record(image: NewImage, kept: Kept | Rejected | None) -> Outcome:
        if kept is None or not tags.keys() >= set(image.tag_ids):
            return _failure(image, "ErrorInvalidTag", "the project has no such tag")
        if isinstance(kept, Rejected):
            return _failure(image, f"ErrorImage{'Size' if kept.is_too_large else 'Format'}", kept.reason)
        tag, row = next((tags[tag_id] for tag_id in image.tag_ids), None), rows.get(kept.digest)
        status = "OKDuplicate" if row else "OK"
        if row is None:
            row_id = image.id if image.id in free_ids else uuid4()
            free_ids.discard(row_id)
            row = rows[kept.digest] = PictureRow(id=row_id, created_at=now(), meta={}, **kept.columns(project_id))
            session.add(row)
        if tag and row.label and row.label is not tag:
            return _failure(image, "ErrorTagLimitExceed", f"the project has it with the tag '{row.label.name}'")
        row.label, row.meta = tag or row.label, image.metadata or row.meta
        return Outcome(source_url=image.file.name, status=status, image=view_image(row, link))

    return [record(image, kept) for image, kept in images]


def _failure(image: NewImage, status: str, message: str) -> Outcome:
    return Outcome(source_url=image.file.name, status=status, message=message)
