"""Every error, in the shape of its request's dialect. The native one is an RFC 9457 problem document."""

import json
import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Scope

from patchwood import errors
from patchwood.api.dialects import HEALTH_PATHS, PROBLEM_TYPE, Problem, dialect_of
from patchwood.service.vision.shapes import VisionError

logger = logging.getLogger(__name__)

_STATUSES: dict[type, int] = {
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    errors.InvalidInputError: 422,
    errors.UnavailableError: 503,
}


class BodyError(HTTPException):
    """A body that will not be read on. FastAPI lets only its own kind of error out of reading one."""


RESPONSES: dict[int | str, dict[str, Any]] = {
    "default": {"description": "A problem", "content": {PROBLEM_TYPE: {"schema": Problem.model_json_schema()}}}
}


def install(app: FastAPI) -> None:
    @app.exception_handler(errors.PatchwoodError)
    async def ours(request: Request, error: errors.PatchwoodError) -> Response:
        status = next((_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES), 500)
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR and request.scope["path"] not in HEALTH_PATHS:
            logger.warning("%s", error)
        return respond(request.scope, status, str(error))

    @app.exception_handler(VisionError)
    async def coded(request: Request, error: VisionError) -> Response:
        return respond(request.scope, 404 if error.code.startswith("NotFound") else 400, str(error), code=error.code)

    @app.exception_handler(BodyError)
    async def unread(request: Request, error: BodyError) -> Response:
        return respond(request.scope, error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        faults = error.errors()
        if any(fault["type"] == "json_invalid" or tuple(fault["loc"]) == ("body",) for fault in faults):
            return respond(
                request.scope, 422, "the body must be a JSON object, sent as application/json (curl --json does that)"
            )
        return respond(
            request.scope, 422, errors.describe_faults({**fault, "loc": fault["loc"][1:]} for fault in faults)
        )

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        detail = (
            f"{request.method} {request.url.path}: {error.detail}; {dialect_of(request.scope['path']).where_routes_are}"
        )
        return respond(request.scope, error.status_code, detail, error.headers)

    @app.exception_handler(ClientDisconnect)
    async def abandoned(request: Request, error: ClientDisconnect) -> Response:
        return respond(request.scope, 400, "the connection closed before the body ended")

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> Response:
        return respond(request.scope, 500, "the server failed unexpectedly; its log has the cause")


def respond(
    scope: Scope, status: int, detail: str, headers: Mapping[str, str] | None = None, code: str | None = None
) -> Response:
    dialect = dialect_of(scope["path"])
    status = dialect.statuses.get(status, status)
    body = json.dumps(dialect.error(status, errors.printable(detail), code), ensure_ascii=False, separators=(",", ":"))
    retry = {"Retry-After": "1"} if status == HTTPStatus.SERVICE_UNAVAILABLE else {}
    return Response(body, status, {**retry, **(headers or {})}, dialect.media_type)
