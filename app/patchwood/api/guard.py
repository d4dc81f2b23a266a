"""Who may ask what. It is decided from the path and the headers, before any of the body is read."""

from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Response
from fastapi.security import HTTPBearer
from fastapi.security.utils import get_authorization_scheme_param
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from patchwood.api import web
from patchwood.api.azure import links, paths
from patchwood.api.dialects import HEALTH_PATHS, dialect_of
from patchwood.api.problems import respond
from patchwood.service.keys import Keys

# It only puts the key into OpenAPI, since dependencies run after the body is read.
BEARER = HTTPBearer(auto_error=False, description="Needed unless the server is on loopback and has no key set.")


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
        if path in HEALTH_PATHS:
            return None
        if self.keys is None:
            return _refuse_other_sites(scope, headers, is_page=web.is_public(path))
        if web.is_public(path):
            return None
        if path.startswith(paths.PICTURES) and links.is_signed(scope, self.keys):
            return None
        return _refuse_strangers(scope, headers, self.keys)


def _refuse_strangers(scope: Scope, headers: Headers, keys: Keys) -> Response | None:
    dialect = dialect_of(scope["path"])
    scheme, bearer = get_authorization_scheme_param(headers.get("authorization"))
    given = [headers[name] for name in dialect.key_headers if name in headers]
    given += [bearer] if scheme.lower() == "bearer" else []
    granted = {keys.access_of(key) for key in given} - {None}
    if not granted:
        cause = "the key is wrong" if given else "this server needs a key"
        remedy = f"send {dialect.how_to_send_key}, with the key that `patchwood key` shows on the server"
        return respond(scope, 401, f"{cause}; {remedy}", {"WWW-Authenticate": "Bearer"})
    if "full" not in granted and not dialect.predicting.fullmatch(f"{scope.get('method')} {scope['path']}"):
        return respond(scope, 403, "the predict key can only classify and explain; this needs the server's full key")
    return None


def _refuse_other_sites(scope: Scope, headers: Headers, *, is_page: bool) -> Response | None:
    """Any page that the user visits can have the browser call loopback, even under a name that the page controls."""
    host = headers.get("host", "localhost").lower()
    if not _is_local_name(host):
        return respond(scope, 403, "without a key, the Host must be localhost or an IP address; set PATCHWOOD_API_KEY")
    is_own_origin = headers.get("origin", f"http://{host}").lower() in (f"http://{host}", f"https://{host}")
    # Browsers send no Origin for links, pictures and scripts. A link to a page of ours does no harm.
    is_link = is_page and headers.get("sec-fetch-dest") == "document"
    if not is_own_origin or not (is_link or headers.get("sec-fetch-site", "none") in ("none", "same-origin")):
        return respond(
            scope, 403, "a web page from another Origin may not use this server; call it from a program instead"
        )
    return None


def _is_local_name(host: str) -> bool:
    """Whether no one else's DNS can be behind it."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or name.endswith(".localhost") or bool(ip_address(name))
    except ValueError:
        return False
