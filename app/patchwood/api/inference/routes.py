"""Routes under /v2."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response

import patchwood
from patchwood.api import health
from patchwood.api.dependencies import Service
from patchwood.api.inference.outputs import check_outputs, describe_outputs, reply
from patchwood.api.inference.reading import INPUT, Read
from patchwood.service.classify import classify
from patchwood.service.models import load_model, version_numbers
from patchwood.service.names import Name

router = APIRouter(prefix="/v2")

_PLATFORM = "patchwood"
_MODEL, _VERSION = "/models/{name}", "/models/{name}/versions/{version}"
_WHEN_READY = [Depends(health.check_ready)]


async def _version(request: Request) -> str | None:
    """A number or an alias. Without one, the active version answers."""
    return request.path_params.get("version")


_Version = Annotated[str | None, Depends(_version)]


@router.post(f"{_VERSION}/infer")
@router.post(f"{_MODEL}/infer")
def infer(context: Service, name: Name, version: _Version, asked: Read) -> Response:
    check_outputs(asked.request)
    return reply(asked.request, classify(context, name, version, asked.files))


@router.get("/health/live")
async def check_live() -> dict[str, bool]:
    return {"live": True}


@router.get("/health/ready", dependencies=_WHEN_READY)
async def check_ready() -> dict[str, bool]:
    return {"live": True, "ready": True}  # The specification's prose and its schema disagree on the name.


@router.get("")
@router.get("/")
async def describe_server() -> dict[str, Any]:
    return {"name": _PLATFORM, "version": patchwood.__version__, "extensions": ["binary_tensor_data", "classification"]}


@router.get(_VERSION)
@router.get(_MODEL)
def describe_model(context: Service, name: Name, version: _Version) -> dict[str, Any]:
    labels = load_model(context, name, version)[1].card.labels
    return {
        "name": name,
        "versions": [str(number) for number in version_numbers(context, name)],
        "platform": _PLATFORM,
        "inputs": [{"name": INPUT, "datatype": "BYTES", "shape": [-1]}],
        "outputs": describe_outputs(labels),
    }


@router.get(f"{_VERSION}/ready", dependencies=_WHEN_READY)
@router.get(f"{_MODEL}/ready", dependencies=_WHEN_READY)
def check_model_ready(context: Service, name: Name, version: _Version) -> dict[str, Any]:
    load_model(context, name, version)
    return {"name": name, "ready": True}


@router.get(f"{_VERSION}/config")
@router.get(f"{_MODEL}/config")
def get_config(context: Service, name: Name, version: _Version) -> dict[str, Any]:
    """Triton's own form of the metadata, which many of its clients read first."""
    metadata = describe_model(context, name, version)

    def restated(tensor: dict[str, Any]) -> dict[str, Any]:
        kind = tensor["datatype"].replace("BYTES", "STRING")
        return {"name": tensor["name"], "data_type": f"TYPE_{kind}", "dims": tensor["shape"]}

    tensors = {side: [restated(tensor) for tensor in metadata[f"{side}s"]] for side in ("input", "output")}
    return {"name": name, "platform": _PLATFORM, "max_batch_size": 0, **tensors}
