"""Bounds on the requests under way, and on the size and pace of their bodies."""

import asyncio

from fastapi import Request
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from patchwood.api.dialects import HEALTH_PATHS
from patchwood.api.health import METRICS
from patchwood.api.problems import BodyError, respond
from patchwood.settings import Settings

_IS_UPLOAD = "patchwood.is_upload"


def allow_upload(request: Request) -> None:
    """Let this request's body be as large as an upload. Any other is read into memory, so it must be small."""
    request.scope[_IS_UPLOAD] = True


class Limits:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._under_way = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in (*HEALTH_PATHS, METRICS):
            return await self._app(scope, receive, send)
        if self._under_way >= (most := self._settings.max_queued_requests):
            detail = f"the server is busy with PATCHWOOD_MAX_QUEUED_REQUESTS ({most:,}); try again shortly"
            return await respond(scope, 503, detail)(scope, receive, send)
        self._under_way += 1
        try:
            await self._app(scope, _Body(scope, receive, self._settings).receive, send)
        finally:
            self._under_way -= 1


class _Body:
    def __init__(self, scope: Scope, receive: Receive, settings: Settings) -> None:
        self._scope, self._receive, self._settings = scope, receive, settings
        self._declared = int(Headers(scope=scope).get("content-length", 0))
        self._received, self._has_ended = 0, False

    async def receive(self) -> Message:
        if self._has_ended:
            return await self._receive()
        self._check(self._declared)
        try:
            async with asyncio.timeout(seconds := self._settings.max_idle_seconds):
                message = await self._receive()
        except TimeoutError:
            # A client that vanished would otherwise keep its place among the requests for ever.
            detail = f"no more of the body came within PATCHWOOD_MAX_IDLE_SECONDS ({seconds:g})"
            raise BodyError(408, detail, {"Connection": "close"}) from None
        self._received += len(message.get("body", b""))
        self._has_ended = not message.get("more_body")
        self._check(self._received)
        return message

    def _check(self, size: int) -> None:
        if self._scope.get(_IS_UPLOAD):
            name, most, remedy = "UPLOAD", self._settings.max_upload_bytes, "send it in parts"
        else:
            name, most, remedy = "JSON", self._settings.max_json_bytes, "this route takes no files"
        if size > most:
            raise BodyError(413, f"the body is larger than PATCHWOOD_MAX_{name}_BYTES ({most:,}); {remedy}")
