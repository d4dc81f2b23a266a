"""The web page and the API's reference, as plain files that load nothing from other hosts."""

import mimetypes

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

_PAGES = {"/": "index.html", "/docs": "docs.html"}
_FILES = "/web"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    # The browser asks each time whether its copy is current, so that an upgrade never mixes old and new modules.
    "Cache-Control": "no-cache",
}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


def is_public(path: str) -> bool:
    """These show nothing of the store, and a browser cannot send a key for them."""
    return path in _PAGES or path == "/openapi.json" or path.startswith(f"{_FILES}/")


def install(app: FastAPI) -> None:
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may call it plain text, which no browser runs.
    files = _Files(packages=[("patchwood", "web"), ("fastapi_offline", "static")])

    async def page(request: Request) -> Response:
        return await files.get_response(_PAGES[request.scope["route"].path], request.scope)

    for path in _PAGES:
        app.add_api_route(path, page, include_in_schema=False)
    app.mount(_FILES, files)
