"""Requests to one server. HTTP's failures become the project's errors here."""

import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, TypeVar

import httpx
from pydantic import ValidationError

from patchwood import errors
from patchwood.client.replies import Page, Reply
from patchwood.naming import NAME_PATTERN, NAME_RULE
from patchwood.settings import ClientSettings

AnyReply = TypeVar("AnyReply", bound=Reply)

_CONNECT_SECONDS = 10
_PAGE_ITEMS = 1000
# A proxy named in the environment cannot reach this machine's loopback, and should not see its pictures.
NEVER_PROXIED = dict.fromkeys(("all://127.0.0.1", "all://localhost", "all://[::1]"))
ERRORS: dict[int, type[errors.PatchwoodError]] = {
    401: errors.AccessError,
    403: errors.AccessError,
    404: errors.NotFoundError,
    408: errors.UnavailableError,
    409: errors.ConflictError,
    413: errors.TooLargeError,
    422: errors.InvalidInputError,
    502: errors.UnavailableError,
    503: errors.UnavailableError,
    504: errors.UnavailableError,
}


class _Problem(Reply):
    status: int
    detail: str


def checked_name(name: object) -> str:
    """Let through only what is one part of a route: as a version to delete, `..` would stand for the whole model."""
    if not re.fullmatch(NAME_PATTERN, str(name)):
        raise errors.InvalidInputError(f"{str(name)!r} is not a name: that is {NAME_RULE}")
    return str(name)


def route(*parts: object) -> str:
    return "/v1/" + "/".join(map(checked_name, parts))


class Connection:
    def __init__(self, settings: ClientSettings, timeout: float, patience: float) -> None:
        url = _parse_url(settings.url)
        key = settings.api_key or settings.predict_key
        self.url = str(url.copy_with(userinfo=b"")).rstrip("/")
        self._patience = patience
        self.http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {key.get_secret_value()}"} if key else {},
            timeout=httpx.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            mounts=NEVER_PROXIED,
        )

    def ask(self, reply: type[AnyReply], method: str, path: str, **request: Any) -> AnyReply:
        try:
            return reply.model_validate_json(self.send(method, path, **request))
        except ValidationError as error:
            fault = errors.describe_faults(error.errors()[:1]).lstrip(": ")
            raise errors.PatchwoodError(
                f"the reply of {self.url} is not what this release of Patchwood expects "
                f"({fault}); check PATCHWOOD_URL and the server's release"
            ) from None

    def each(self, page: type[Page[AnyReply]], path: str, **query: Any) -> Iterator[AnyReply]:
        """Yield the items of every page of a list."""
        after = None
        while True:
            reply = self.ask(page, "GET", path, query=query | {"limit": _PAGE_ITEMS, "after": after})
            yield from reply.items
            if (after := reply.next) is None:
                return

    def send(self, method: str, path: str, **request: Any) -> bytes:
        with self.stream(method, path, **request) as response:
            return response.read()

    @contextmanager
    def stream(
        self, method: str, path: str, query: dict[str, Any] | None = None, **body: Any
    ) -> Iterator[httpx.Response]:
        """Yield a successful response, unread. Parameters of the query that are None are left out."""
        params = {name: value for name, value in (query or {}).items() if value is not None}
        try:
            with closing(self._succeed(self.http.build_request(method, path, params=params, **body))) as response:
                yield response
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise errors.UnavailableError(
                f"no server answers at {self.url} ({error}); "
                "start one with `patchwood serve`, or name another in PATCHWOOD_URL"
            ) from None
        except httpx.RequestError as error:
            raise errors.UnavailableError(
                f"the connection to {self.url} broke ({type(error).__name__}); "
                "the server may have carried out the request, and its jobs go on"
            ) from None

    def _succeed(self, request: httpx.Request) -> httpx.Response:
        """A request that got 503 has changed nothing, so any may be sent again."""
        deadline = time.monotonic() + self._patience
        while not (response := self.http.send(request, stream=True)).is_success:
            response.read()
            pause = response.headers.get("Retry-After", "")
            if response.status_code != 503 or not pause.isdecimal() or time.monotonic() + int(pause) > deadline:
                raise self._error(response)
            time.sleep(int(pause))
        return response

    def _error(self, response: httpx.Response) -> errors.PatchwoodError:
        status = response.status_code
        try:
            detail = _Problem.model_validate_json(response.content).detail
        except ValidationError:
            detail = (
                f"{self.url} answered {status} {response.reason_phrase}, and not as Patchwood does; check PATCHWOOD_URL"
            )
            if status == httpx.codes.NOT_FOUND:
                return errors.PatchwoodError(detail)
        if status == httpx.codes.UNAUTHORIZED:
            detail = f"{detail.partition(';')[0]}; set PATCHWOOD_API_KEY to what `patchwood key` shows on the server"
        return ERRORS.get(status, errors.PatchwoodError)(errors.printable(detail))


def _parse_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.query:
        raise errors.InvalidInputError("PATCHWOOD_URL: a server's address looks like http://127.0.0.1:8000")
    return url
