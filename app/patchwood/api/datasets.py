"""Routes under /v1/datasets."""

from typing import Annotated

from fastapi import APIRouter, Query

from patchwood.api import uploads
from patchwood.api.dependencies import Service
from patchwood.service import datasets
from patchwood.service.intake import Tags
from patchwood.service.names import Name
from patchwood.service.pages import Page, Paging
from patchwood.service.uploads import Receipt, add_pictures

router = APIRouter(prefix="/v1/datasets", tags=["Datasets"])

_TAGS = {name: str(field.description) for name, field in Tags.model_fields.items()}


@router.post("/{name}/images", openapi_extra=uploads.documentation(**_TAGS))
def add_images(context: Service, name: Name, query: Annotated[Tags, Query()], upload: uploads.Uploaded) -> Receipt:
    """Add zip or tar archives of class folders, or loose pictures with a `label`. Makes the dataset if needed."""
    return add_pictures(context, name, upload.files, upload.with_query(query))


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
