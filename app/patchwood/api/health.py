"""Routes for load balancers and container runtimes."""

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from patchwood.errors import UnavailableError

PATHS = ("/healthz", "/readyz")

router = APIRouter(tags=["Health"])


class Health(BaseModel):
    status: str = Field("ok", examples=["ok"])


@router.get("/healthz")
async def check_alive() -> Health:
    """The process answers."""
    return Health()


@router.get("/readyz")
async def check_ready(request: Request) -> Health:
    """The kernels are compiled and have classified a picture. Until then, 503."""
    warming = request.app.state.warming
    if not warming.done():
        raise UnavailableError("the kernels are being loaded or, at the first start, compiled; try again shortly")
    warming.result()
    return Health()
