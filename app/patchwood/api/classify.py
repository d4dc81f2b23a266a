"""The route that classifies. It reads its own parameters, since FastAPI's way takes a third of a millisecond."""

from contextlib import closing

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from patchwood.api import uploads
from patchwood.api.dependencies import VersionQuery, context_of
from patchwood.api.replies import as_json
from patchwood.errors import validated
from patchwood.pictures.spool import Spool
from patchwood.service.classify import Classification, classify
from patchwood.service.names import Name

router = APIRouter(tags=["Models"])


class _Path(BaseModel):
    name: Name


_DOCUMENTATION = uploads.documentation() | {
    "security": [{"HTTPBearer": []}],
    "parameters": [
        {"name": name, "in": place, "required": place == "path", "schema": schema}
        for place, model in (("path", _Path), ("query", VersionQuery))
        for name, schema in model.model_json_schema()["properties"].items()
    ],
}


@router.post("/v1/models/{name}/classify", response_model=Classification, openapi_extra=_DOCUMENTATION)
async def classify_pictures(request: Request) -> Response:
    """Label one or many pictures. A bad file among good ones gets an `error` of its own."""
    context, name = context_of(request), validated(_Path, request.path_params).name
    query = validated(VersionQuery, dict(request.query_params))
    with closing(Spool(context.store.scratch)) as spool:
        upload = await uploads.read_upload(request, spool)
        version = upload.with_query(query).version
        return await run_in_threadpool(lambda: as_json(classify(context, name, version, upload.files)))
