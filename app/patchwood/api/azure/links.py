"""Addresses of pictures. Azure's need no key, so ours carry a signature that is good for one picture and one day."""

import hmac
import time
from typing import Annotated
from urllib.parse import urlencode
from uuid import UUID

from fastapi import Depends, Request
from starlette.datastructures import QueryParams
from starlette.types import Scope

from patchwood.api.azure.paths import PICTURES
from patchwood.service.keys import Keys
from patchwood.service.vision.images import Link

_LIFE_SECONDS = 24 * 3600


def is_signed(scope: Scope, keys: Keys) -> bool:
    query = QueryParams(scope["query_string"])
    until, signature = query.get("until", ""), query.get("signature", "")
    is_ours = hmac.compare_digest(signature.encode(), _sign(keys.full(), scope["path"], until).encode())
    return is_ours and time.time() < int(until)


def _sign(key: str, path: str, until: str) -> str:
    return hmac.digest(key.encode(), repr((path, until)).encode(), "sha256").hex()


def _linker(request: Request) -> Link:
    keys: Keys | None = request.app.state.keys
    key, until = keys.full() if keys else None, str(int(time.time()) + _LIFE_SECONDS)
    base = str(request.base_url).rstrip("/")

    def link(image_id: UUID, size: int | None) -> str:
        path = f"{PICTURES}{image_id}"
        query = {"size": str(size)} if size else {}
        if key:
            query |= {"until": until, "signature": _sign(key, path, until)}
        return f"{base}{path}?{urlencode(query)}".rstrip("?")

    return link


Linker = Annotated[Link, Depends(_linker)]
