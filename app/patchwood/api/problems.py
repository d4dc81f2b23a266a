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


class BodyError(HTTPException):
    """A body that will not be read on. FastAPI lets only its own kind of error out of reading one."""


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
        status = next((_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES), 500)
        return respond(status, str(error))

    @app.exception_handler(BodyError)
    async def unread(request: Request, error: BodyError) -> Response:
        return respond(error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        faults = error.errors()
        if any(fault["type"] == "json_invalid" or tuple(fault["loc"]) == ("body",) for fault in faults):
            return respond(422, "the body must be a JSON object, sent as application/json (curl --json does that)")
        return respond(422, errors.describe_faults({**fault, "loc": fault["loc"][1:]} for fault in faults))

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        detail = f"{request.method} {request.url.path}: {error.detail}; /docs lists the routes"
        return respond(error.status_code, detail, error.headers)

    @app.exception_handler(ClientDisconnect)
    async def abandoned(request: Request, error: ClientDisconnect) -> Response:
        return respond(400, "the connection closed before the body ended")

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> Response:
        return respond(500, "the server failed unexpectedly; its log has the cause")


def respond(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    problem = Problem(title=HTTPStatus(status).phrase, status=status, detail=errors.printable(detail))
    retry = {"Retry-After": "1"} if status == HTTPStatus.SERVICE_UNAVAILABLE else {}
    return Response(problem.model_dump_json(), status, {**retry, **(headers or {})}, _MEDIA_TYPE)
