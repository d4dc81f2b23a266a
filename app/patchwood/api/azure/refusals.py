"""What Custom Vision has and Patchwood has not. Each such route says why, and what to do instead."""

from collections.abc import Awaitable, Callable

from fastapi import APIRouter, Response

from patchwood.api.azure.paths import PREDICTION, PROJECT, TRAINING
from patchwood.service.vision.projects import NO_EXPORTS
from patchwood.service.vision.shapes import unsupported

NO_DETECTION = "Patchwood classifies whole pictures; it does no object detection, and keeps no regions"

_REFUSED = {
    NO_DETECTION: [
        f"{PREDICTION}/{{project}}/detect/{{rest:path}}",
        f"{PROJECT}/images/regions",
        f"{PROJECT}/images/{{image}}/regionproposals",
    ],
    "Patchwood fetches no URLs; download the picture, and send its bytes": [
        f"{PREDICTION}/{{project}}/classify/iterations/{{name:path}}/url",
        f"{PREDICTION}/{{project}}/classify/iterations/{{name:path}}/url/nostore",
        f"{PROJECT}/images/urls",
        f"{PROJECT}/quicktest/url",
    ],
    "Patchwood stores no predictions; to train on a picture, add it to the project": [
        f"{PROJECT}/images/predictions",
        f"{PROJECT}/predictions",
        f"{PROJECT}/predictions/query",
    ],
    "Patchwood stores no suggested tags; a quick test gives them for any picture": [
        f"{PROJECT}/images/suggested",
        f"{PROJECT}/images/suggested/count",
        f"{PROJECT}/tagsandregions/suggestions",
    ],
    "Patchwood moves no projects by token; `patchwood migrate` copies one": [
        f"{TRAINING}/projects/import",
        f"{PROJECT}/export",
    ],
    NO_EXPORTS: [f"{PROJECT}/artifacts", f"{PROJECT}/iterations/{{iteration}}/export"],
}

router = APIRouter()


def _refusing(reason: str) -> Callable[[], Awaitable[Response]]:
    async def refuse() -> Response:
        raise unsupported(reason)

    return refuse


for _reason, _paths in _REFUSED.items():
    for _path in _paths:
        router.add_api_route(_path, _refusing(_reason), methods=["GET", "POST", "DELETE"])
