"""Publish names. Each is an alias, which training never moves."""

from uuid import UUID

from sqlalchemy import select

from patchwood.service.context import Context
from patchwood.service.models import load_model
from patchwood.service.vision.finding import find_iteration, find_project, publications_of, trained_version
from patchwood.service.vision.predictions import alias_for, find_trained
from patchwood.service.vision.shapes import VisionError, checked_name
from patchwood.store.tables import AliasRow


def publish(context: Context, project_id: UUID, iteration_id: UUID, text: str, target: str, *, overwrite: bool) -> None:
    """Doing it again changes nothing."""
    name = checked_name(text, "BadRequestInvalidPublishName")
    # As on promoting: no request waits for the load, and a damaged version is never published.
    trained = find_trained(context, project_id, iteration_id)
    load_model(context, trained.model, str(trained.version))
    with context.store.catalogue.write() as session:
        iteration = find_iteration(session, find_project(session, project_id), iteration_id)
        version = trained_version(iteration)
        if other := next((own.published_as for own in publications_of(iteration) if own.published_as != name), None):
            raise VisionError(
                "BadRequestIterationIsPublished", f"the iteration is already published as '{other}'; unpublish it first"
            )
        alias = session.scalar(select(AliasRow).filter_by(model_id=version.model_id, name=alias_for(name)))
        if alias and alias.version_id != version.id and not overwrite:
            raise VisionError(
                "BadRequestInvalidPublishName", f"another iteration has the name '{name}'; pass overwrite to move it"
            )
        alias = alias or AliasRow(model_id=version.model_id, name=alias_for(name))
        alias.version_id, alias.published_as, alias.published_to = version.id, name, target or None
        session.add(alias)


def unpublish(context: Context, project_id: UUID, iteration_id: UUID) -> None:
    with context.store.catalogue.write() as session:
        publications = publications_of(find_iteration(session, find_project(session, project_id), iteration_id))
        if not publications:
            raise VisionError("BadRequestIterationNotPublished", "the iteration is not published")
        for alias in publications:
            session.delete(alias)
