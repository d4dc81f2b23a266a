"""The rows behind the ids that clients send."""

from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from patchwood.service.vision.shapes import VisionError
from patchwood.store.tables import AliasRow, DatasetRow, IterationRow, LabelRow, VersionRow


def find_project(session: Session, project_id: UUID) -> DatasetRow:
    if project := session.get(DatasetRow, project_id):
        return project
    raise VisionError("NotFoundProject", f"there is no project '{project_id}'; GET /projects lists them")


def find_tag(session: Session, project: DatasetRow, tag_id: UUID) -> LabelRow:
    if tag := session.scalar(select(LabelRow).filter_by(dataset_id=project.id, id=tag_id)):
        return tag
    raise no_tag(tag_id)


def no_tag(tag_id: UUID) -> VisionError:
    return VisionError("NotFoundTag", f"there is no tag '{tag_id}' here; GET …/tags lists them")


def iterations_of(session: Session, project: DatasetRow) -> list[IterationRow]:
    """Newest first."""
    query = select(IterationRow).filter_by(dataset_id=project.id).order_by(IterationRow.number.desc())
    return list(filter(_exists, session.scalars(query)))


def find_iteration(session: Session, project: DatasetRow, iteration_id: UUID) -> IterationRow:
    iteration = session.scalar(select(IterationRow).filter_by(dataset_id=project.id, id=iteration_id))
    if iteration and _exists(iteration):
        return iteration
    raise VisionError(
        "NotFoundIteration", f"the project has no iteration '{iteration_id}'; GET …/iterations lists them"
    )


def trained_version(iteration: IterationRow) -> VersionRow:
    if iteration.version:
        return iteration.version
    state = "did not finish training" if iteration.job.ended_at else "is still training; wait until it is Completed"
    raise VisionError("BadRequestIterationIsNotTrained", f"the iteration {state}")


def publications_of(iteration: IterationRow) -> list[AliasRow]:
    return [alias for alias in iteration.version.aliases if alias.published_as] if iteration.version else []


def _exists(iteration: IterationRow) -> bool:
    """It is gone once its version is, which the native API may delete too."""
    return iteration.job.status != "succeeded" or iteration.version is not None
