"""Iterations: train, follow, rename and remove."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from patchwood.errors import InvalidInputError
from patchwood.service.context import Context
from patchwood.service.jobs import JobRequest, add_job, end_job
from patchwood.service.serving import ACTIVE
from patchwood.service.vision.domains import GENERAL
from patchwood.service.vision.finding import find_iteration, find_project, find_tag, iterations_of, publications_of
from patchwood.service.vision.shapes import Reply, VisionError, checked_name
from patchwood.store.collector import deleting, discard
from patchwood.store.tables import DatasetRow, IterationRow, VersionRow

_STATUSES = {"queued": "Training", "running": "Training", "succeeded": "Completed"}


class Iteration(Reply):
    id: UUID
    name: str
    status: str
    created: datetime
    last_modified: datetime
    trained_at: datetime | None
    project_id: UUID
    exportable: bool = False
    exportable_to: tuple[str, ...] = ()
    domain_id: UUID
    classification_type: str = "Multiclass"
    training_type: str = "Regular"
    reserved_budget_in_hours: int = 0
    training_time_in_minutes: int
    publish_name: str | None
    original_publish_resource_id: str | None
    training_error_details: str | None


def train_project(context: Context, project_id: UUID, tag_ids: Collection[UUID], *, force: bool) -> Iteration:
    """Clients poll until an iteration is Completed, so what cannot succeed is refused here."""
    with context.store.catalogue.write() as session:
        project = find_project(session, project_id)
        for tag_id in tag_ids:
            find_tag(session, project, tag_id)
        earlier = iterations_of(session, project)
        if running := next((own for own in earlier if not own.job.ended_at), None):
            raise VisionError("BadRequestTrainingAlreadyInProgress", f"'{_name(running)}' is still training")
        try:
            job = add_job(context, session, JobRequest(dataset=project.name), tag_ids)
        except InvalidInputError as error:
            raise VisionError("BadRequestTrainingValidationFailed", str(error)) from error
        iteration = session.get_one(IterationRow, job.id)
        last = next((own for own in earlier if own.version), None)
        if last and last.fingerprint == iteration.fingerprint and not force:
            # The job is rolled back with the transaction.
            raise VisionError(
                "BadRequestTrainingNotNeeded", f"Nothing changed since last training ('{_name(last)}'); pass forceTrain"
            )
        return _view(project, iteration)


def list_iterations(context: Context, project_id: UUID) -> list[Iteration]:
    with context.store.catalogue.read() as session:
        project = find_project(session, project_id)
        return [_view(project, row) for row in iterations_of(session, project)]


def get_iteration(context: Context, project_id: UUID, iteration_id: UUID) -> Iteration:
    with context.store.catalogue.read() as session:
        project = find_project(session, project_id)
        return _view(project, find_iteration(session, project, iteration_id))


def rename_iteration(context: Context, project_id: UUID, iteration_id: UUID, text: str) -> Iteration:
    name = checked_name(text, "BadRequestIterationName")
    with context.store.catalogue.write() as session:
        project = find_project(session, project_id)
        iteration = find_iteration(session, project, iteration_id)
        if any(_name(other) == name for other in iterations_of(session, project) if other is not iteration):
            raise VisionError("BadRequestIterationNameNotUnique", f"another iteration is named '{name}'")
        iteration.title = name
        return _view(project, iteration)


def delete_iteration(context: Context, project_id: UUID, iteration_id: UUID) -> None:
    with deleting(context.store) as session:
        remove_iteration(session, find_iteration(session, find_project(session, project_id), iteration_id))


def remove_iteration(session: Session, iteration: IterationRow) -> None:
    """Cancel its job, or remove its version."""
    if not iteration.job.ended_at:
        end_job(iteration.job, "cancelled")
    if version := iteration.version:
        for alias in version.aliases:
            if alias.name != ACTIVE:
                state = f"is published as '{alias.published_as}'; unpublish it first"
                native = f"has the alias '{alias.name}'; remove that in the native API first"
                message = f"'{_name(iteration)}' {state if alias.published_as else native}"
                raise VisionError("BadRequestIterationIsPublished", message)
        _remove_version(session, version)
    session.delete(iteration)


def _remove_version(session: Session, version: VersionRow) -> None:
    """Azure's clients know nothing of `active`, so that passes to the newest version that is left."""
    others = select(VersionRow.id).filter_by(model_id=version.model_id).where(VersionRow.id != version.id)
    for alias in version.aliases:
        if newest := session.scalar(others.order_by(VersionRow.number.desc()).limit(1)):
            alias.version_id = newest
        else:
            session.delete(alias)
    session.flush()
    discard(session, select(VersionRow.digest).filter_by(id=version.id))
    session.execute(delete(VersionRow).filter_by(id=version.id))


def _name(iteration: IterationRow) -> str:
    return iteration.title or f"Iteration {iteration.number}"


def _view(project: DatasetRow, row: IterationRow) -> Iteration:
    job, publication = row.job, next(iter(publications_of(row)), None)
    seconds = (job.ended_at - job.started_at).total_seconds() if job.ended_at and job.started_at else 0
    return Iteration(
        id=row.id,
        name=_name(row),
        status=_STATUSES.get(job.status, "Failed"),
        created=job.created_at,
        last_modified=job.ended_at or job.created_at,
        trained_at=job.ended_at if row.version else None,
        project_id=project.id,
        domain_id=project.domain or GENERAL,
        training_time_in_minutes=round(seconds / 60),
        publish_name=publication.published_as if publication else None,
        original_publish_resource_id=publication.published_to if publication else None,
        training_error_details="the job was cancelled" if job.status == "cancelled" else job.error,
    )
