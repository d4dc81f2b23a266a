"""The three languages that the server speaks, as far as they differ outside their routes: keys and errors."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from http import HTTPStatus

from pydantic import BaseModel, Field

from patchwood.api import health
from patchwood.api.azure import paths

PROBLEM_TYPE = "application/problem+json"
# Open to all, and never refused for being one too many.
HEALTH_PATHS = (*health.PATHS, "/v2/health/live", "/v2/health/ready")

_AZURE_CODES = {400: "BadRequest", 401: "Unauthorized", 403: "Forbidden", 404: "NotFound", 408: "ErrorServerTimeOut"}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str = Field(examples=["Not Found"])
    status: int = Field(examples=[404])
    detail: str = Field(description="The cause and the remedy.", examples=["there is no model 'prats'; …"])


@dataclass(frozen=True)
class Dialect:
    # Takes the status, the message and any code of Azure's.
    error: Callable[[int, str, str | None], Mapping[str, object]]
    media_type: str
    # Where it has another status for an error than the native API.
    statuses: Mapping[int, int]
    # Beside `Authorization: Bearer`.
    key_headers: tuple[str, ...]
    how_to_send_key: str
    # "METHOD path" of what the predict key may ask.
    predicting: re.Pattern[str]
    where_routes_are: str


def _problem(status: int, message: str, code: str | None) -> Mapping[str, object]:
    return Problem(title=HTTPStatus(status).phrase, status=status, detail=message).model_dump()


def _azure_error(status: int, message: str, code: str | None) -> Mapping[str, object]:
    usual = _AZURE_CODES.get(status, "BadRequest" if status < 500 else "ErrorUnknown")
    return {"code": code or usual, "message": message}


_NATIVE = Dialect(
    error=_problem,
    media_type=PROBLEM_TYPE,
    statuses={},
    key_headers=(),
    how_to_send_key="the header `Authorization: Bearer KEY`",
    predicting=re.compile("POST /v1/models/[^/]+/(classify|explain)"),
    where_routes_are="/docs lists the routes",
)
_AZURE = Dialect(
    error=_azure_error,
    media_type="application/json",
    statuses={409: 400, 422: 400},
    key_headers=("Training-Key", "Prediction-Key", "Ocp-Apim-Subscription-Key"),
    how_to_send_key="the header `Training-Key` or `Prediction-Key`",
    predicting=re.compile(f"POST {paths.PREDICTION}/.*"),
    where_routes_are="docs/custom-vision.md lists what Patchwood has of Custom Vision",
)
_INFERENCE = Dialect(
    error=lambda status, message, code: {"error": message},
    media_type="application/json",
    statuses={409: 400, 422: 400},
    key_headers=(),
    how_to_send_key=_NATIVE.how_to_send_key,
    # Its clients read a model's metadata before they infer.
    predicting=re.compile("GET /v2/?|GET /v2/models/.*|POST /v2/models/.*/infer"),
    where_routes_are="docs/open-inference.md lists what Patchwood has of the protocol",
)
_BY_FIRST_PART = {paths.ROOT.strip("/"): _AZURE, "v2": _INFERENCE}


def dialect_of(path: str) -> Dialect:
    return _BY_FIRST_PART.get(path[1:].partition("/")[0], _NATIVE)
