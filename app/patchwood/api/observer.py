"""Give each request an id, a line in the log and its place in the metrics."""

import logging
import re
import secrets
import time
from dataclasses import dataclass
from http import HTTPMethod

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from patchwood.api import health
from patchwood.service import logs
from patchwood.service.metrics import Metrics

logger = logging.getLogger(__name__)

_ID_HEADER = "x-request-id"
_ID = re.compile(r"[\w.:=/+-]{1,128}", re.ASCII)


@dataclass
class Observer:
    app: ASGIApp
    metrics: Metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        given = Headers(scope=scope).get(_ID_HEADER, "")
        request_id = given if _ID.fullmatch(given) else secrets.token_hex(8)
        status, start = 500, time.perf_counter()

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (_ID_HEADER.encode(), request_id.encode())]
            await send(message)

        with logs.about(request_id=request_id), self.metrics.under_way.track_inprogress():
            try:
                await self.app(scope, receive, send_with_id)
            except Exception:  # The client has its 500. Uvicorn would log this too, but without the id.
                logger.exception("the request failed")
            finally:
                self._record(scope, status, time.perf_counter() - start)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # Only names from the code become labels, or strangers could make any number of series.
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        route = getattr(scope.get("route"), "path", "other")
        self.metrics.requests.labels(method, route, status).inc()
        self.metrics.seconds.labels(method, route).observe(seconds)
        if route not in (*health.PATHS, health.METRICS):
            # The query is left out, since a client may put its key there by mistake.
            fields = {"method": method, "path": scope["path"], "status": status, "ms": round(1000 * seconds, 1)}
            logger.info("request", extra={"fields": fields | {"client": (scope.get("client") or [None])[0]}})
