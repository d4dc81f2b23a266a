"""Classify a picture with an iteration. Nothing of it is stored."""

import re
import unicodedata
from datetime import datetime
from typing import NamedTuple
from uuid import UUID, uuid4

from sqlalchemy import bindparam

from patchwood.errors import InvalidInputError, OutageError
from patchwood.naming import NAME_PATTERN
from patchwood.pictures.files import File
from patchwood.service.classify import Answer, classify
from patchwood.service.context import Context
from patchwood.service.names import name_like
from patchwood.service.serving import ACTIVE, PUBLICATIONS
from patchwood.service.vision.finding import find_iteration, find_project, iterations_of, trained_version
from patchwood.service.vision.shapes import Reply, VisionError
from patchwood.service.vision.tags import Tag, TagType, tags_at_training
from patchwood.store.blobs import digest_of
from patchwood.store.tables import AliasRow, IterationRow, now

# Every prediction runs it, and building a query costs more than running it.
_PUBLISHED = PUBLICATIONS.where(
    IterationRow.dataset_id == bindparam("project"), AliasRow.name == bindparam("alias")
).order_by(IterationRow.number.desc())


class Trained(NamedTuple):
    """All that answering needs to know of an iteration."""

    project: UUID
    iteration: UUID
    model: str
    version: int
    tags: tuple[Tag, ...]


class Prediction(Reply):
    probability: float
    tag_id: UUID
    tag_name: str
    tag_type: TagType


class ImagePrediction(Reply):
    id: UUID
    project: UUID
    iteration: UUID
    created: datetime
    predictions: list[Prediction]


def alias_for(publish_name: str) -> str:
    """The name itself, unless it could be no alias, or would mean a version number or the alias that training moves."""
    name = unicodedata.normalize("NFC", publish_name).strip()
    if re.fullmatch(NAME_PATTERN, name) and name != ACTIVE and not name.isdecimal():
        return name
    return name_like(name, "published", f"-{digest_of(name.encode())[:8]}")


def find_published(context: Context, project_id: UUID, publish_name: str) -> Trained:
    alias, is_current = alias_for(publish_name), context.models.is_current
    row = context.models.last_published.get((project_id, alias))
    try:
        if not (row and is_current):
            row = context.store.catalogue.first(_PUBLISHED, project=project_id, alias=alias)
    except OutageError:
        if row is None:
            raise
    if row:
        return Trained(project_id, row.id, row.name, row.number, tags_at_training(row.labels))
    with context.store.catalogue.read() as session:
        find_project(session, project_id)
    raise VisionError("NotFoundIteration", f"the project has no iteration that is published as '{publish_name}'")


def find_trained(context: Context, project_id: UUID, iteration_id: UUID | None) -> Trained:
    """Without an id, the newest iteration that is trained."""
    with context.store.catalogue.read() as session:
        project = find_project(session, project_id)
        if iteration_id:
            row = find_iteration(session, project, iteration_id)
        elif trained := [own for own in iterations_of(session, project) if own.version]:
            row = trained[0]
        else:
            raise VisionError("NotFoundProjectDefaultIteration", "the project has no trained iteration; train it first")
        number = trained_version(row).number
        return Trained(project_id, row.id, row.job.request["model"], number, tags_at_training(row.labels))


def predict(context: Context, trained: Trained, file: File) -> ImagePrediction:
    try:
        (answer,) = classify(context, trained.model, str(trained.version), [file]).results
    except InvalidInputError as error:
        is_too_large = file.size > context.settings.max_picture_bytes
        raise VisionError(f"BadRequestImage{'SizeBytes' if is_too_large else 'Format'}", str(error)) from error
    assert isinstance(answer, Answer)  # Alone, a bad file raises.
    predictions = rank(trained.tags, answer.probabilities)
    return ImagePrediction(
        id=uuid4(), project=trained.project, iteration=trained.iteration, created=now(), predictions=predictions
    )


def rank(tags: tuple[Tag, ...], probabilities: dict[str, float]) -> list[Prediction]:
    """The likeliest first."""
    predictions = (
        Prediction(probability=probabilities[tag.name], tag_id=tag.id, tag_name=tag.name, tag_type=tag.type)
        for tag in tags
        if tag.name in probabilities
    )
    return sorted(predictions, key=lambda prediction: -prediction.probability)
