"""Routes under /v1/datasets."""

from typing import Annotated
from uuid import UUID

from anyio import to_thread
from fastapi import APIRouter, Query, Response
from pydantic import Field

from patchwood.api import uploads
from patchwood.api.dependencies import IntakeTurns, Service, StrictQuery
from patchwood.service import datasets, labels, pictures
from patchwood.service.names import Name
from patchwood.service.pages import Page, Paging
from patchwood.service.upload_options import UploadOptions
from patchwood.service.uploads import Receipt, add_pictures

router = APIRouter(prefix="/v1/datasets", tags=["Datasets"])

_FIELDS = {name: str(field.description) for name, field in UploadOptions.model_fields.items()}


class ContentQuery(StrictQuery):
    size: int | None = Field(None, ge=16, le=2048, description="Get an upright JPEG whose longer side is at most this.")


@router.post("/{name}/images", openapi_extra=uploads.documentation(**_FIELDS))
async def add_images(
    context: Service, name: Name, query: Annotated[UploadOptions, Query()], upload: uploads.Uploaded, turn: IntakeTurns
) -> Receipt:
    """Add zip or tar archives, or loose pictures with a `label`. Makes the dataset if needed."""
    options = upload.with_query(query)
    return await to_thread.run_sync(add_pictures, context, name, upload.files, options, limiter=turn)


@router.get("")
def list_datasets(context: Service, paging: Annotated[Paging, Query()]) -> Page[datasets.Dataset]:
    """The datasets, newest first."""
    return datasets.list_datasets(context, paging)


@router.get("/{name}")
def get_dataset(context: Service, name: Name) -> datasets.Dataset:
    """A dataset's classes and their sizes."""
    return datasets.get_dataset(context, name)


@router.delete("/{name}", status_code=204)
def delete_dataset(context: Service, name: Name) -> None:
    """Remove a dataset. The models trained on it stay."""
    datasets.delete_dataset(context, name)


@router.get("/{name}/images")
def list_images(
    context: Service, name: Name, query: Annotated[pictures.PictureFilter, Query()]
) -> Page[pictures.Picture]:
    """A dataset's pictures, newest first."""
    return pictures.list_pictures(context, name, query)


@router.get("/{name}/images/{id}")
def get_image(context: Service, name: Name, id: str) -> pictures.Picture:
    """A picture's file name, label, split and group."""
    return pictures.get_picture(context, name, id)


@router.patch("/{name}/images/{id}")
def change_image(context: Service, name: Name, id: str, change: pictures.PictureChange) -> pictures.Picture:
    """Relabel a picture, or move it to another split or group."""
    return pictures.change_picture(context, name, id, change)


@router.delete("/{name}/images/{id}", status_code=204)
def delete_image(context: Service, name: Name, id: str) -> None:
    """Remove a picture."""
    pictures.delete_picture(context, name, id)


@router.get("/{name}/images/{id}/content", response_class=Response, responses={200: {"content": {"image/*": {}}}})
def get_image_content(context: Service, name: Name, id: str, query: Annotated[ContentQuery, Query()]) -> Response:
    """A picture's file as it was sent, or a thumbnail."""
    data, media_type = pictures.get_content(context, name, id, query.size)
    # An id names its bytes, so they never change.
    return Response(data, headers={"Cache-Control": "private, max-age=86400, immutable"}, media_type=media_type)


@router.get("/{name}/labels")
def list_labels(context: Service, name: Name, paging: Annotated[Paging, Query()]) -> Page[labels.Class]:
    """A dataset's classes, with their ids."""
    return labels.list_labels(context, name, paging)


@router.patch("/{name}/labels/{id}")
def rename_label(context: Service, name: Name, id: UUID, renaming: labels.Renaming) -> labels.Class:
    """Rename a class, or merge it into the one that has the name."""
    return labels.rename_label(context, name, id, renaming.name)


@router.delete("/{name}/labels/{id}", status_code=204)
def delete_label(context: Service, name: Name, id: UUID) -> None:
    """Remove a class and its pictures."""
    labels.delete_label(context, name, id)
