"""Routes under /v1/datasets."""

from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Query

from patchwood.api import uploads
from patchwood.api.dependencies import IntakeTurns, Service
from patchwood.service import datasets
from patchwood.service.names import Name
from patchwood.service.pages import Page, Paging
from patchwood.service.upload_options import UploadOptions
from patchwood.service.uploads import Receipt, add_pictures

router = APIRouter(prefix="/v1/datasets", tags=["Datasets"])

_FIELDS = {name: str(field.description) for name, field in UploadOptions.model_fields.items()}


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
