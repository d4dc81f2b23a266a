"""Routes that train, judge and publish iterations."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query
from pydantic import Field

from patchwood.api.azure.links import Linker
from patchwood.api.azure.paths import PROJECT
from patchwood.api.azure.projects import AtIteration
from patchwood.api.dependencies import Service
from patchwood.api.uploads import UploadedParts
from patchwood.service.vision import iterations, performance, publishing
from patchwood.service.vision.images import Window
from patchwood.service.vision.iterations import Iteration
from patchwood.service.vision.predictions import ImagePrediction, find_trained, predict
from patchwood.service.vision.shapes import Given, Text

router = APIRouter(prefix=PROJECT)


class Forcing(Given):
    force_train: bool = False


class Selection(Given):
    selected_tags: list[UUID] = Field([])


class Renaming(Given):
    name: str


class Publication(Given):
    publish_name: str
    prediction_id: Text = ""
    overwrite: bool = False


class Threshold(Given):
    threshold: float = Field(0, ge=0, le=1)


@router.post("/train")
def train_project(
    context: Service, project: UUID, query: Annotated[Forcing, Query()], selection: Selection | None = None
) -> Iteration:
    tag_ids = set(selection.selected_tags if selection else ())
    return iterations.train_project(context, project, tag_ids, force=query.force_train)


@router.post("/quicktest/image")
def quick_test(
    context: Service, project: UUID, query: Annotated[AtIteration, Query()], upload: UploadedParts
) -> ImagePrediction:
    return predict(context, find_trained(context, project, query.iteration_id), upload.only_file)


@router.get("/iterations")
def list_iterations(context: Service, project: UUID) -> list[Iteration]:
    return iterations.list_iterations(context, project)


@router.get("/iterations/{iteration}")
def get_iteration(context: Service, project: UUID, iteration: UUID) -> Iteration:
    return iterations.get_iteration(context, project, iteration)


@router.patch("/iterations/{iteration}")
def rename_iteration(context: Service, project: UUID, iteration: UUID, renaming: Renaming) -> Iteration:
    return iterations.rename_iteration(context, project, iteration, renaming.name)


@router.delete("/iterations/{iteration}", status_code=204)
def delete_iteration(context: Service, project: UUID, iteration: UUID) -> None:
    iterations.delete_iteration(context, project, iteration)


@router.post("/iterations/{iteration}/publish")
def publish(context: Service, project: UUID, iteration: UUID, query: Annotated[Publication, Query()]) -> bool:
    publishing.publish(context, project, iteration, query.publish_name, query.prediction_id, overwrite=query.overwrite)
    return True


@router.delete("/iterations/{iteration}/publish", status_code=204)
def unpublish(context: Service, project: UUID, iteration: UUID) -> None:
    publishing.unpublish(context, project, iteration)


@router.get("/iterations/{iteration}/performance")
def get_performance(
    context: Service, project: UUID, iteration: UUID, query: Annotated[Threshold, Query()]
) -> performance.Performance:
    return performance.get_performance(context, find_trained(context, project, iteration), query.threshold)


@router.get("/iterations/{iteration}/performance/images")
def list_judged_images(
    context: Service, project: UUID, iteration: UUID, window: Annotated[Window, Query()], link: Linker
) -> list[performance.ImagePerformance]:
    return performance.list_judged_images(context, find_trained(context, project, iteration), window, link)


@router.get("/iterations/{iteration}/performance/images/count")
def count_judged_images(context: Service, project: UUID, iteration: UUID, window: Annotated[Window, Query()]) -> int:
    return len(performance.judged_images(context, find_trained(context, project, iteration), window))
