"""Projects: every dataset is one."""

from datetime import datetime
from itertools import count
from typing import Any, Literal
from uuid import UUID, uuid4

from sqlalchemy import delete, func, select, union
from sqlalchemy.orm import Session

from patchwood.service.context import Context
from patchwood.service.datasets import remove_dataset
from patchwood.service.names import name_like
from patchwood.service.serving import PUBLICATIONS
from patchwood.service.vision.domains import GENERAL, find_domain
from patchwood.service.vision.finding import find_project, iterations_of
from patchwood.service.vision.iterations import remove_iteration
from patchwood.service.vision.shapes import Given, Reply, Text, VisionError, checked_name, unsupported
from patchwood.store.collector import deleting
from patchwood.store.tables import DatasetRow, IterationRow, ModelRow

NO_EXPORTS = "Patchwood has none of Azure's export formats; `patchwood export` saves a model as one file"


class ProjectSettings(Reply):
    domain_id: UUID
    classification_type: str = "Multiclass"
    target_export_platforms: tuple[str, ...] = ()
    use_negative_set: bool = True


class Project(Reply):
    id: UUID
    name: str
    description: str
    settings: ProjectSettings
    created: datetime
    last_modified: datetime
    thumbnail_uri: None = None
    dr_mode_enabled: bool = False
    status: str = "Succeeded"
    # Patchwood's own: the name of the dataset and the model in the native API.
    dataset: str


class Deliveries(Given):
    export_model_container_uri: str = ""
    notification_queue_uri: str = ""

    def check(self) -> None:
        if self.export_model_container_uri or self.notification_queue_uri:
            raise unsupported("Patchwood sends nothing to Azure's containers or queues; leave those addresses out")


class SettingsChange(Deliveries):
    domain_id: UUID | None = None
    classification_type: Literal["Multiclass", "Multilabel"] = "Multiclass"
    target_export_platforms: list[Any] | str = ""

    def check(self) -> None:
        super().check()
        if self.domain_id:
            find_domain(self.domain_id, "BadRequestProjectUnknownDomain")
        if self.classification_type == "Multilabel":
            raise unsupported("Patchwood gives each picture one tag, so a project is Multiclass, not Multilabel")
        if any(self.target_export_platforms):
            raise VisionError("BadRequestProjectUnsupportedExportPlatform", NO_EXPORTS)


class NewProject(SettingsChange):
    name: str
    description: Text = ""
    # Patchwood's own, so that a project that moves here keeps it.
    id: UUID | None = None


class ProjectChange(Given):
    name: str | None = None
    description: Text | None = None
    settings: SettingsChange = SettingsChange()


def list_projects(context: Context) -> list[Project]:
    with context.store.catalogue.read() as session:
        rows = session.scalars(select(DatasetRow).order_by(DatasetRow.created_at.desc(), DatasetRow.id))
        return [_view(row) for row in rows]


def get_project(context: Context, project_id: UUID) -> Project:
    with context.store.catalogue.read() as session:
        return _view(find_project(session, project_id))


def create_project(context: Context, new: NewProject) -> Project:
    new.check()
    with context.store.catalogue.write() as session:
        if new.id and session.get(DatasetRow, new.id):
            raise VisionError("BadRequestProjectDuplicated", f"there is already a project '{new.id}'")
        project_id = new.id or uuid4()
        title = _free_title(session, project_id, new.name)
        _forget_iterations(session, project_id)
        project = DatasetRow(
            id=project_id,
            name=_free_name(session, title),
            title=title,
            description=new.description or None,
            domain=new.domain_id,
        )
        session.add(project)
        session.flush()
        return _view(project)


def change_project(context: Context, project_id: UUID, change: ProjectChange) -> Project:
    """The dataset and the model keep their name, since native clients use it."""
    change.settings.check()
    with context.store.catalogue.write() as session:
        project = find_project(session, project_id)
        if change.name is not None and change.name != (project.title or project.name):
            project.title = _free_title(session, project.id, change.name)
        if change.description is not None:
            project.description = change.description or None
        project.domain = change.settings.domain_id or project.domain
        return _view(project)


def delete_project(context: Context, project_id: UUID) -> None:
    """Its iterations go with it. So does its model, unless that has versions from elsewhere."""
    with deleting(context.store) as session:
        project = find_project(session, project_id)
        for iteration in reversed(iterations_of(session, project)):
            remove_iteration(session, iteration)
        model = session.scalar(select(ModelRow).filter_by(name=project.name).where(~ModelRow.versions.any()))
        if model:
            session.delete(model)
        remove_dataset(session, project)


def _forget_iterations(session: Session, project_id: UUID) -> None:
    """A project with this id may have been here before. Its model stays, but is not the new one's."""
    if live := session.execute(PUBLICATIONS.where(IterationRow.dataset_id == project_id)).first():
        raise VisionError(
            "BadRequestProjectDuplicated",
            f"a deleted project with this id still answers as '{live.alias}'; "
            f"DELETE /v1/models/{live.name}/aliases/{live.alias} to end that",
        )
    session.execute(delete(IterationRow).filter_by(dataset_id=project_id))


def _free_title(session: Session, project_id: UUID, text: str) -> str:
    title = checked_name(text, "BadRequestProjectName")
    others = select(DatasetRow.id).where(DatasetRow.id != project_id)
    if session.scalar(others.where(func.coalesce(DatasetRow.title, DatasetRow.name) == title)):
        raise VisionError("BadRequestProjectNameNotUnique", f"there is already a project named '{title}'")
    return title


def _free_name(session: Session, title: str) -> str:
    """No model may have it either, or the project's iterations would become that model's versions."""
    taken = set(session.scalars(union(select(DatasetRow.name), select(ModelRow.name))))
    names = (name_like(title, "project", f"-{number}" if number > 1 else "") for number in count(1))
    return next(name for name in names if name not in taken)


def _view(row: DatasetRow) -> Project:
    return Project(
        id=row.id,
        name=row.title or row.name,
        description=row.description or "",
        settings=ProjectSettings(domain_id=row.domain or GENERAL),
        created=row.created_at,
        last_modified=row.created_at,
        dataset=row.name,
    )
