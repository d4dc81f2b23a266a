"""The route that classifies with a published iteration."""

from uuid import UUID

from fastapi import APIRouter, Response

from patchwood.api.azure.paths import PREDICTION
from patchwood.api.dependencies import Service
from patchwood.api.replies import as_json
from patchwood.api.uploads import UploadedParts
from patchwood.service.vision.predictions import find_published, predict

router = APIRouter(prefix=f"{PREDICTION}/{{project}}/classify/iterations")


@router.post("/{name:path}/image/nostore")
@router.post("/{name:path}/image")
def classify_image(context: Service, project: UUID, name: str, upload: UploadedParts) -> Response:
    return as_json(predict(context, find_published(context, project, name), upload.only_file))
