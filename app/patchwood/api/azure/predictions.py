"""The route that classifies with a published iteration."""

from uuid import UUID

from fastapi import APIRouter, Response

from patchwood.api.azure.paths import PREDICTION
from patchwood.api.dependencies import Service
from patchwood.api.uploads import UploadedParts
from patchwood.service.vision.predictions import find_published, predict

router = APIRouter(prefix=f"{PREDICTION}/{{project}}/classify/iterations")


@router.post("/{name:path}/image/nostore")
@router.post("/{name:path}/image")
def classify_image(context: Service, project: UUID, name: str, upload: UploadedParts) -> Response:
    prediction = predict(context, find_published(context, project, name), upload.only_file)
    # FastAPI would go to a thread once more, to check a model that was returned.
    return Response(prediction.model_dump_json(by_alias=True), media_type="application/json")
