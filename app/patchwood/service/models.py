"""Models, their numbered versions, and the aliases that name versions."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar
from uuid import UUID, uuid4

from pydantic import BaseModel, Field
from sqlalchemy import Executable, bindparam, select
from sqlalchemy.orm import Session

from patchwood.errors import ConflictError, DamagedError, InvalidInputError, NotFoundError, OutageError
from patchwood.model.model import Card
from patchwood.model.model import Model as LoadedModel
from patchwood.service.context import Context
from patchwood.service.pages import Page, Paging, read_page
from patchwood.service.serving import ACTIVE, Target
from patchwood.store.collector import deleting, discard
from patchwood.store.tables import AliasRow, JobRow, ModelRow, VersionRow

Opened = TypeVar("Opened")

_LONGEST_NUMBER = 9

# Every classification runs one of these, and building a query costs more than running it.
_VERSIONS = (
    select(VersionRow.id, VersionRow.number, VersionRow.digest, VersionRow.size)
    .join(ModelRow)
    .where(ModelRow.name == bindparam("model"))
)
_BY_NUMBER = _VERSIONS.where(VersionRow.number == bindparam("version"))
_BY_ALIAS = _VERSIONS.join(VersionRow.aliases).where(AliasRow.name == bindparam("version"))


class Version(Card):
    version: int = Field(examples=[1])
    aliases: list[str] = Field(examples=[[ACTIVE]])
    job: UUID | None = Field(description="Null for an imported version.")
    dataset: str | None = Field(description="Likewise.", examples=["parts"])
    size: int = Field(description="The model file's bytes.", examples=[5_400_000])
    created_at: datetime


class Model(BaseModel):
    name: str = Field(examples=["parts"])
    active_version: int | None = Field(examples=[1])
    versions: list[Version]


def list_models(context: Context, paging: Paging) -> Page[Model]:
    with context.store.catalogue.read() as session:
        return read_page(session, ModelRow, paging, _model_view)


def get_model(context: Context, name: str) -> Model:
    with context.store.catalogue.read() as session:
        return _model_view(_find_model(session, name))


def delete_model(context: Context, name: str) -> None:
    with deleting(context.store) as session:
        model = _find_model(session, name)
        discard(session, select(VersionRow.digest).filter_by(model_id=model.id))
        session.delete(model)


def get_version(context: Context, name: str, version: str) -> Version:
    with context.store.catalogue.read() as session:
        return _version_view(find_version(session, name, version))


def delete_version(context: Context, name: str, version: str) -> None:
    with deleting(context.store) as session:
        row = find_version(session, name, version)
        if row.aliases:
            alias = row.aliases[0]
            remedy = "unpublish or DELETE that" if alias.published_as else "point that at another version"
            raise ConflictError(f"version {row.number} has the alias '{alias.name}'; {remedy} first")
        discard(session, select(VersionRow.digest).filter_by(id=row.id))
        session.delete(row)


def set_alias(context: Context, name: str, alias: str, version: int) -> Model:
    """The version is loaded first, so that no request waits for that, and a damaged one is never promoted."""
    if alias.isdecimal():
        raise InvalidInputError(f"the alias '{alias}' would be taken for a version number; put a letter in it")
    load_model(context, name, str(version))
    with context.store.catalogue.write() as session:
        _point(session, alias, find_version(session, name, str(version)))
    return get_model(context, name)


def delete_alias(context: Context, name: str, alias: str) -> None:
    if alias == ACTIVE:
        raise ConflictError(f"the alias '{ACTIVE}' can only be moved; PUT another version to it")
    with context.store.catalogue.write() as session:
        row = session.scalar(select(AliasRow).filter_by(model_id=_find_model(session, name).id, name=alias))
        if row is None:
            raise NotFoundError(f"model '{name}' has no alias '{alias}'; GET /v1/models/{name} lists them")
        session.delete(row)


def load_model(context: Context, name: str, version: str | None) -> tuple[int, LoadedModel]:
    """Return the number and the model that a version number or an alias names, or else the active one."""
    return with_file(context, name, version or ACTIVE, context.models.get)


def with_file(context: Context, name: str, version: str, open_blob: Callable[[str], Opened]) -> tuple[int, Opened]:
    """Return a version's number and its opened file. If it is replaced and deleted meanwhile, look it up again."""
    tried = None
    while True:
        target = _locate(context, name, version)
        try:
            return target.number, open_blob(target.digest)
        except DamagedError as error:
            if tried == (tried := target):
                raise DamagedError(f"version {target.number} of '{name}' cannot be opened: {error}") from error


def _locate(context: Context, name: str, version: str) -> Target:
    if context.models.is_current and (target := context.models.last_known.get((name, version))):
        return target
    query, key = _query_for(version)
    try:
        row: Any = context.store.catalogue.first(query, model=name, version=key)
        if row is None:
            with context.store.catalogue.read() as session:
                row = find_version(session, name, version)  # It says what is missing.
        return Target(row.number, row.digest, row.size)
    except OutageError:
        if target := context.models.last_known.get((name, version)):
            return target
        raise


def version_numbers(context: Context, name: str) -> list[int]:
    try:
        with context.store.catalogue.read() as session:
            return sorted(row.number for row in session.execute(_VERSIONS, {"model": name}))
    except OutageError:
        return sorted({target.number for (own, _), target in context.models.last_known.items() if own == name})


def dataset_of(version: VersionRow) -> str | None:
    """The name of the dataset that a version was trained on, if it was trained here."""
    return version.job.request["dataset"] if version.job else None


def add_version(session: Session, name: str, version: VersionRow, job: JobRow | None, *, activate: bool) -> None:
    """Number a version as the next of `name`. No job made an imported one. An older job never displaces a newer."""
    model = session.scalar(select(ModelRow).filter_by(name=name)) or ModelRow(id=uuid4(), name=name, last_version=0)
    model.last_version += 1
    session.add(model)
    session.flush()
    version.model_id, version.number, version.job = model.id, model.last_version, job
    session.add(version)
    active = _lookup(session, name, ACTIVE)
    if activate and not (job and active and active.job and active.job.created_at > job.created_at):
        _point(session, ACTIVE, version)


def list_versions(context: Context, name: str, paging: Paging) -> Page[Version]:
    with context.store.catalogue.read() as session:
        query = select(VersionRow).filter_by(model_id=_find_model(session, name).id)
        return read_page(session, VersionRow, paging, _version_view, query)


def _point(session: Session, name: str, version: VersionRow) -> None:
    alias = session.scalar(select(AliasRow).filter_by(model_id=version.model_id, name=name))
    alias = alias or AliasRow(model_id=version.model_id, name=name)
    if alias.published_as and alias.version_id != version.id:
        raise ConflictError(f"the alias '{name}' is a Custom Vision publish name, which only publishing moves")
    alias.version_id = version.id
    session.add(alias)


def _find_model(session: Session, name: str) -> ModelRow:
    model = session.scalar(select(ModelRow).filter_by(name=name))
    if model is None:
        raise NotFoundError(f"there is no model '{name}'; POST /v1/jobs trains one, and GET /v1/models lists them")
    return model


def _query_for(version: str) -> tuple[Executable, int | str]:
    is_number = version.isdecimal() and len(version) <= _LONGEST_NUMBER
    return (_BY_NUMBER, int(version)) if is_number else (_BY_ALIAS, version)


def _lookup(session: Session, name: str, version: str) -> VersionRow | None:
    query, key = _query_for(version)
    found = session.scalar(query, {"model": name, "version": key})
    return session.get(VersionRow, found) if found else None


def find_version(session: Session, name: str, version: str) -> VersionRow:
    if row := _lookup(session, name, version):
        return row
    _find_model(session, name)
    if version == ACTIVE:
        raise ConflictError(
            f"model '{name}' has no active version; PUT one to /v1/models/{name}/aliases/{ACTIVE}, or pass ?version="
        )
    raise NotFoundError(f"model '{name}' has no version '{version}'; GET /v1/models/{name} lists its versions")


def _model_view(model: ModelRow) -> Model:
    versions = [_version_view(row) for row in model.versions]
    active = next((version.version for version in versions if ACTIVE in version.aliases), None)
    return Model(name=model.name, active_version=active, versions=versions)


def _version_view(row: VersionRow) -> Version:
    aliases = [alias.name for alias in row.aliases]
    return Version(
        **row.card,
        version=row.number,
        aliases=aliases,
        job=row.job_id,
        dataset=dataset_of(row),
        size=row.size,
        created_at=row.created_at,
    )
