"""Calls to a Custom Vision training endpoint, Azure's or Patchwood's, and downloads of its pictures."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any, TypeVar
from uuid import UUID

import httpx
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from patchwood import errors
from patchwood.client.connection import ERRORS, NEVER_PROXIED

Parsed = TypeVar("Parsed")

_TRAINING = "/customvision/v3.4-preview/training"
_PAGE_IMAGES = 256
_TIMEOUT = httpx.Timeout(600, connect=10)
_PATIENCE_SECONDS = 900
_LONGEST_BACKOFF_SECONDS = 30
_TRIES_ON_FAILURE = 3
# Azure takes 6 MB. A batch of them is held in memory.
_LARGEST_PICTURE = 64 * 1024**2


class _Shape(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


class Settings(_Shape):
    domain_id: UUID | None = None
    classification_type: str | None = None


class Project(_Shape):
    id: UUID
    name: str
    description: str | None = None
    settings: Settings
    dataset: str | None = None


class Domain(_Shape):
    id: UUID
    type: str


class Tag(_Shape):
    id: UUID
    name: str
    description: str | None = None
    type: str | None = None


class ImageTag(_Shape):
    tag_id: UUID


class Image(_Shape):
    id: UUID
    original_image_uri: str | None = None
    tags: list[ImageTag] | None = None
    metadata: dict[str, str] | None = None
    name: str | None = None

    @property
    def tag_ids(self) -> list[UUID]:
        return [tag.tag_id for tag in self.tags or ()]


class Outcome(_Shape):
    status: str
    message: str | None = None


class Summary(_Shape):
    images: list[Outcome]


class Iteration(_Shape):
    id: UUID
    status: str
    publish_name: str | None = None
    training_error_details: str | None = None


class RefusedError(errors.InvalidInputError):
    """A 400, with Custom Vision's code for the cause."""

    def __init__(self, message: str, code: str | None) -> None:
        super().__init__(message)
        self.code = code


class Endpoint:
    """The key goes only with calls to the endpoint: not with downloads, and not after a redirect."""

    def __init__(self, url: str, key: str | None, key_setting: str) -> None:
        """`key_setting` is where the user gives the key."""
        address = _web_address(url)
        if address is None or address.query:
            raise errors.InvalidInputError("an endpoint looks like https://NAME.cognitiveservices.azure.com")
        if key and not (key.isascii() and key.isprintable()):
            raise errors.InvalidInputError("a key is made of ASCII letters, digits and punctuation")
        self._base = str(address).rstrip("/") + _TRAINING
        self.name = str(address.copy_with(userinfo=b"")).rstrip("/")
        self._headers, self._key_setting = {"Training-Key": key} if key else {}, key_setting
        self._http = httpx.Client(timeout=_TIMEOUT, mounts=NEVER_PROXIED)

    def close(self) -> None:
        self._http.close()

    def ask(self, reply: type[Parsed], method: str, path: str, body: object = None, **query: Any) -> Parsed:
        params = {name: value for name, value in query.items() if value is not None}
        request = self._http.build_request(method, self._base + path, params=params, json=body, headers=self._headers)
        response, content = self._send(request, self.name)
        if not response.is_success:
            raise self._error(response, content)
        try:
            return TypeAdapter(reply).validate_json(content)
        except ValidationError as error:
            fault = errors.describe_faults(error.errors()[:1]).lstrip(": ")
            raise errors.PatchwoodError(f"{self.name} does not answer as Custom Vision does ({fault})") from None

    def pages_of_images(self, project: UUID) -> Iterator[list[Image]]:
        """Each page is fetched when it is wanted, so its addresses have not expired."""
        for kind in ("tagged", "untagged"):
            path, skip = f"/projects/{project}/images/{kind}", 0
            while page := self.ask(list[Image], "GET", path, orderBy="Oldest", take=_PAGE_IMAGES, skip=skip):
                yield page
                skip += len(page)

    def download(self, image: Image) -> bytes:
        """Raise `InvalidInputError` if this picture cannot be had. Its address is a secret, so no message has it."""
        address = _web_address(image.original_image_uri or "")
        if address is None:
            raise errors.InvalidInputError("the source gives no web address for it")
        response, content = self._send(self._http.build_request("GET", address), address.host, follow_redirects=True)
        if not response.is_success:
            kind = errors.UnavailableError if _is_passing(response) else errors.InvalidInputError
            raise kind(f"{address.host} answered {response.status_code} {response.reason_phrase} to the download")
        return content

    def _send(self, request: httpx.Request, name: str, **options: Any) -> tuple[httpx.Response, bytes]:
        """A busy server has done nothing, so any request may go again. After other failures, only a GET may."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        tries_left = _TRIES_ON_FAILURE if request.method == "GET" else 1
        for attempt in count():
            pause = min(0.25 * 2**attempt, _LONGEST_BACKOFF_SECONDS)
            try:
                with closing(self._http.send(request, stream=True, **options)) as response:
                    content = _read(response)
            except httpx.RequestError as error:
                if not (tries_left := tries_left - 1):
                    raise errors.UnavailableError(f"{name} does not answer ({type(error).__name__})") from None
            else:
                tries_left -= response.status_code not in (429, 503)
                pause = max(pause, _asked_pause(response))
                if not _is_passing(response) or not tries_left or time.monotonic() + pause > deadline:
                    break
            time.sleep(pause)
        return response, content

    def _error(self, response: httpx.Response, content: bytes) -> errors.PatchwoodError:
        code, message = None, f"{response.status_code} {response.reason_phrase}"
        with suppress(ValidationError, KeyError, TypeError, AttributeError):
            body = TypeAdapter(dict[str, Any]).validate_json(content)
            body = body.get("error", body)  # Azure's gateway wraps its own errors once more.
            code, message = body.get("code"), body["message"]
        if response.status_code == httpx.codes.UNAUTHORIZED:
            message = f"the key is wrong or missing; give its own in {self._key_setting}"
        text = errors.printable(f"{self.name}: {message}")
        if response.status_code == httpx.codes.BAD_REQUEST:
            return RefusedError(text, code)
        kind = errors.UnavailableError if _is_passing(response) else ERRORS.get(response.status_code)
        return (kind or errors.PatchwoodError)(text)


def _web_address(text: str) -> httpx.URL | None:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        return None
    return url if url.scheme in ("http", "https") and url.host else None


def _read(response: httpx.Response) -> bytes:
    content = bytearray()
    for chunk in response.iter_bytes():
        content += chunk
        if len(content) > _LARGEST_PICTURE:
            raise errors.TooLargeError(f"it has more than {_LARGEST_PICTURE:,} bytes")
    return bytes(content)


def _is_passing(response: httpx.Response) -> bool:
    return response.is_server_error or response.status_code == httpx.codes.TOO_MANY_REQUESTS


def _asked_pause(response: httpx.Response) -> float:
    """Retry-After is in seconds, or a date."""
    text = response.headers.get("Retry-After", "")
    try:
        return int(text) if text.isdecimal() else parsedate_to_datetime(text).timestamp() - time.time()
    except ValueError:
        return 0
