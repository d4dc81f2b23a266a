"""Routes for load balancers, container runtimes and Prometheus."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel, Field

from patchwood.api.dependencies import Service
from patchwood.errors import UnavailableError

PATHS = ("/healthz", "/readyz")
METRICS = "/metrics"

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


@router.get(METRICS, response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def get_metrics(context: Service) -> Response:
    """Requests, jobs and predictions, for Prometheus. They name models and labels, so this needs the key."""
    return Response(generate_latest(context.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
