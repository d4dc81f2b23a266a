"""Routes for a project's images."""

from contextlib import closing
from typing import Annotated, Any
from uuid import UUID

from anyio import to_thread
from fastapi import APIRouter, Body, Query, Request, Response
from pydantic import Field

from patchwood.api.azure.links import Linker
from patchwood.api.azure.paths import PICTURES, PROJECT
from patchwood.api.azure.refusals import NO_DETECTION
from patchwood.api.dependencies import IntakeTurns, Service
from patchwood.api.embedded import EmbeddedFiles
from patchwood.api.uploads import LONGEST_NAME, UploadedParts, pour
from patchwood.pictures.spool import Spool
from patchwood.service.vision import images
from patchwood.service.vision.adding import NewImage, Summary, add_images
from patchwood.service.vision.images import Image, ImageFilter, Metadata
from patchwood.service.vision.shapes import Given, Ids, VisionError, unsupported

router = APIRouter()

_IMAGES = f"{PROJECT}/images"
_Filter = Annotated[ImageFilter, Query()]


class Entry(Given):
    name: str = ""
    contents: str
    tag_ids: list[UUID] = Field([])
    regions: list[Any] = Field([])
    # Patchwood's own, so that images that move here keep them.
    id: UUID | None = None
    metadata: Metadata = Field({})


class Batch(Given):
    images: list[Entry]
    tag_ids: list[UUID] = Field([])
    metadata: Metadata = Field({})


class Taggings(Given):
    tags: list[images.GivenTagging] = Field(max_length=1024)


class WithTags(Given):
    tag_ids: Ids = Field([])


class OfImages(Given):
    image_ids: Ids


class Untagging(OfImages):
    tag_ids: Ids


class Deletion(Given):
    image_ids: Ids = Field([])
    all_images: bool = False


@router.post(f"{_IMAGES}/files")
async def add_files(context: Service, project: UUID, request: Request, link: Linker, turn: IntakeTurns) -> Response:
    with closing(Spool(context.store.scratch)) as spool:
        body = EmbeddedFiles(spool, "contents", context.settings.max_json_bytes)
        await pour(request, body.write, is_slow=True)
        batch = body.parse(Batch)
        if any(entry.regions for entry in batch.images):
            raise unsupported(NO_DETECTION)
        new = [
            NewImage(
                body.file(entry.contents, entry.name[-LONGEST_NAME:] or f"file {number}"),
                entry.tag_ids + batch.tag_ids,
                entry.metadata or batch.metadata,
                entry.id,
            )
            for number, entry in enumerate(batch.images, 1)
        ]
        return _summed_up(await to_thread.run_sync(add_images, context, project, new, link, limiter=turn))


@router.post(_IMAGES)
async def add_data(
    context: Service,
    project: UUID,
    query: Annotated[WithTags, Query()],
    upload: UploadedParts,
    link: Linker,
    turn: IntakeTurns,
) -> Response:
    new = [NewImage(file, query.tag_ids, {}) for file in upload.files]
    return _summed_up(await to_thread.run_sync(add_images, context, project, new, link, limiter=turn))


@router.get(_IMAGES)
def list_images(context: Service, project: UUID, wanted: _Filter, link: Linker) -> list[Image]:
    return images.list_images(context, project, wanted, link)


@router.get(f"{_IMAGES}/count")
def count_images(context: Service, project: UUID, wanted: _Filter) -> int:
    return images.count_images(context, project, wanted)


@router.get(f"{_IMAGES}/id")
def list_by_id(context: Service, project: UUID, wanted: _Filter, link: Linker) -> list[Image]:
    return images.list_images(context, project, wanted.model_copy(update={"take": len(wanted.image_ids)}), link)


def _add_listing(status: images.TaggingStatus) -> None:
    only = {"tagging_status": status}

    @router.get(f"{_IMAGES}/{status.lower()}")
    def list_some(context: Service, project: UUID, wanted: _Filter, link: Linker) -> list[Image]:
        return images.list_images(context, project, wanted.model_copy(update=only), link)

    @router.get(f"{_IMAGES}/{status.lower()}/count")
    def count_some(context: Service, project: UUID, wanted: _Filter) -> int:
        return images.count_images(context, project, wanted.model_copy(update=only))


_add_listing("Tagged")
_add_listing("Untagged")


@router.delete(_IMAGES, status_code=204)
def delete_images(context: Service, project: UUID, query: Annotated[Deletion, Query()]) -> None:
    if bool(query.image_ids) == query.all_images:
        raise VisionError("BadRequestInvalidIds", "pass either imageIds or allImages")
    images.delete_images(context, project, None if query.all_images else query.image_ids)


@router.post(f"{_IMAGES}/tags")
def tag_images(context: Service, project: UUID, batch: Taggings) -> images.TaggingSummary:
    return images.tag_images(context, project, batch.tags)


@router.delete(f"{_IMAGES}/tags", status_code=204)
def untag_images(context: Service, project: UUID, query: Annotated[Untagging, Query()]) -> None:
    images.untag_images(context, project, query.image_ids, query.tag_ids)


@router.post(f"{_IMAGES}/metadata")
def set_metadata(
    context: Service, project: UUID, query: Annotated[OfImages, Query()], metadata: Annotated[Metadata, Body()]
) -> Response:
    return _summed_up(images.set_metadata(context, project, query.image_ids, metadata))


@router.get(f"{PICTURES}{{image}}")
def get_content(context: Service, image: UUID, size: Annotated[int | None, Query(ge=16, le=2048)] = None) -> Response:
    data, media_type = images.get_content(context, image, size)
    return Response(data, headers={"Cache-Control": "private"}, media_type=media_type)


def _summed_up(summary: Summary | images.MetadataSummary) -> Response:
    status = 200 if summary.is_batch_successful else 207
    return Response(summary.model_dump_json(by_alias=True), status, media_type="application/json")
