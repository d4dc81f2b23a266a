"""Routes for domains, projects and tags."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query

from patchwood.api.azure.paths import TRAINING
from patchwood.api.dependencies import Service
from patchwood.service.vision import domains, projects, tags
from patchwood.service.vision.shapes import Given

router = APIRouter(prefix=TRAINING)


class AtIteration(Given):
    iteration_id: UUID | None = None


@router.get("/domains")
def list_domains() -> list[domains.Domain]:
    return domains.DOMAINS


@router.get("/domains/{domain}")
def get_domain(domain: UUID) -> domains.Domain:
    return domains.find_domain(domain)


@router.get("/projects")
def list_projects(context: Service) -> list[projects.Project]:
    return projects.list_projects(context)


@router.post("/projects")
def create_project(
    context: Service, new: Annotated[projects.NewProject, Query()], options: projects.Deliveries | None = None
) -> projects.Project:
    if options:
        options.check()
    return projects.create_project(context, new)


@router.get("/projects/{project}")
def get_project(context: Service, project: UUID) -> projects.Project:
    return projects.get_project(context, project)


@router.patch("/projects/{project}")
def change_project(context: Service, project: UUID, change: projects.ProjectChange) -> projects.Project:
    return projects.change_project(context, project, change)


@router.delete("/projects/{project}", status_code=204)
def delete_project(context: Service, project: UUID) -> None:
    projects.delete_project(context, project)


@router.get("/projects/{project}/tags")
def list_tags(context: Service, project: UUID, query: Annotated[AtIteration, Query()]) -> list[tags.Tag]:
    return tags.list_tags(context, project, query.iteration_id)


@router.post("/projects/{project}/tags")
def create_tag(context: Service, project: UUID, new: Annotated[tags.NewTag, Query()]) -> tags.Tag:
    return tags.create_tag(context, project, new)


@router.get("/projects/{project}/tags/{tag}")
def get_tag(context: Service, project: UUID, tag: UUID, query: Annotated[AtIteration, Query()]) -> tags.Tag:
    return tags.get_tag(context, project, tag, query.iteration_id)


@router.patch("/projects/{project}/tags/{tag}")
def change_tag(context: Service, project: UUID, tag: UUID, change: tags.TagChange) -> tags.Tag:
    return tags.change_tag(context, project, tag, change)


@router.delete("/projects/{project}/tags/{tag}", status_code=204)
def delete_tag(context: Service, project: UUID, tag: UUID) -> None:
    tags.delete_tag(context, project, tag)
