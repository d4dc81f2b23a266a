"""Every error as an RFC 9457 problem document."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from patchwood import errors

_MEDIA_TYPE = "application/problem+json"
_STATUSES: dict[type, int] = {
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    errors.InvalidInputError: 422,
    errors.UnavailableError: 503,
}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str = Field(examples=["Not Found"])
    status: int = Field(examples=[404])
    detail: str = Field(description="The cause and the remedy.", examples=["there is no model 'prats'; …"])


RESPONSES: dict[int | str, dict[str, Any]] = {
    "default": {"description": "A problem", "content": {_MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
}


def install(app: FastAPI) -> None:
    @app.exception_handler(errors.PatchwoodError)
    async def ours(request: Request, error: errors.PatchwoodError) -> Response:
        status = _STATUSES.get(type(error), 500)
        return _respond(status, str(error), {"Retry-After": "1"} if status == 503 else None)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        faults = error.errors()
        if any(fault["type"] == "json_invalid" or tuple(fault["loc"]) == ("body",) for fault in faults):
            return _respond(422, "the body must be a JSON object, sent as application/json (curl --json does that)")
        return _respond(422, errors.describe_faults({**fault, "loc": fault["loc"][1:]} for fault in faults))

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        detail = f"{request.method} {request.url.path}: {error.detail}; /docs lists the routes"
        return _respond(error.status_code, detail, error.headers)

    @app.exception_handler(ClientDisconnect)
    async def abandoned(request: Request, error: ClientDisconnect) -> Response:
        return _respond(400, "the connection closed before the body ended")

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> Response:
        return _respond(500, "the server failed unexpectedly; its log has the cause")


def _respond(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    # A detail may quote the request, and JSON can carry lone surrogates that UTF-8 cannot.
    problem = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail.encode(errors="replace").decode())
    return Response(problem.model_dump_json(), status, headers, _MEDIA_TYPE)
