"""Who may ask what. It is decided from the path and the headers, before any of the body is read."""

import re
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Response
from fastapi.security import HTTPBearer
from fastapi.security.utils import get_authorization_scheme_param
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from patchwood.api import health, web
from patchwood.api.problems import respond
from patchwood.service.keys import Keys

# It only puts the key into OpenAPI, since dependencies run after the body is read.
BEARER = HTTPBearer(auto_error=False, description="Needed unless the server is on loopback and has no key set.")

_PREDICTING = re.compile(r"POST /v1/models/[^/]+/(classify|explain)")


@dataclass
class Guard:
    app: ASGIApp
    keys: Keys | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unsniffable(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["X-Content-Type-Options"] = "nosniff"
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(scope)
        await (refusal or self.app)(scope, receive, send_unsniffable)

    def _refusal(self, scope: Scope) -> Response | None:
        path, headers = scope["path"], Headers(scope=scope)
        if path in health.PATHS:
            return None
        if self.keys is None:
            return _refuse_other_sites(headers, is_page=web.is_public(path))
        if web.is_public(path):
            return None
        return _refuse_strangers(self.keys, headers, f"{scope.get('method')} {path}")


def _refuse_strangers(keys: Keys, headers: Headers, route: str) -> Response | None:
    scheme, key = get_authorization_scheme_param(headers.get("authorization"))
    is_given = scheme.lower() == "bearer"
    access = keys.access_of(key) if is_given else None
    if access is None:
        cause = "the key is wrong" if is_given else "this server needs a key"
        remedy = "send the header `Authorization: Bearer KEY`, with the key that `patchwood key` shows on the server"
        return respond(401, f"{cause}; {remedy}", {"WWW-Authenticate": "Bearer"})
    if access == "predict" and not _PREDICTING.fullmatch(route):
        return respond(403, "the predict key can only classify and explain; this needs the server's full key")
    return None


def _refuse_other_sites(headers: Headers, *, is_page: bool) -> Response | None:
    """Any page that the user visits can have the browser call loopback, even under a name that the page controls."""
    host = headers.get("host", "localhost").lower()
    if not _is_local_name(host):
        return respond(403, "without a key, the Host must be localhost or an IP address; set PATCHWOOD_API_KEY")
    is_own_origin = headers.get("origin", f"http://{host}").lower() in (f"http://{host}", f"https://{host}")
    # Browsers send no Origin for links, pictures and scripts. A link to a page of ours does no harm.
    is_link = is_page and headers.get("sec-fetch-dest") == "document"
    if not is_own_origin or not (is_link or headers.get("sec-fetch-site", "none") in ("none", "same-origin")):
        return respond(403, "a web page from another Origin may not use this server; call it from a program instead")
    return None


def _is_local_name(host: str) -> bool:
    """Whether no one else's DNS can be behind it."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or name.endswith(".localhost") or bool(ip_address(name))
    except ValueError:
        return False
