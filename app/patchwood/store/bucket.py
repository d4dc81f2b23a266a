"""Blobs in an S3 bucket. The endpoint and the credentials come from the usual `AWS_*` variables."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from obstore.exceptions import BaseError, PermissionDeniedError, UnauthenticatedError
from obstore.store import S3Store

from patchwood.errors import InvalidInputError, OutageError, UnavailableError

_PARTS_AT_ONCE = 4
_ADDRESSES = ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT")
_WORDS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_REGION", "AWS_DEFAULT_REGION")


class Bucket:
    is_remote = True

    def __init__(self, url: str) -> None:
        self.place = url
        _check_variables()
        with _translating():
            # The defaults would keep a request waiting for three minutes, and cut off a large file after half of one.
            # Plain HTTP is used only if the endpoint is written with it. A new SeaweedFS stalls for 15 seconds.
            self._store = S3Store.from_url(
                url,
                client_options={"allow_http": True, "connect_timeout": "2s", "read_timeout": "18s", "timeout": "15m"},
                retry_config={"max_retries": 4, "retry_timeout": timedelta(seconds=3)},
            )

    def get(self, key: str) -> bytes | None:
        with _translating(), suppress(FileNotFoundError):
            return bytes(self._store.get(key).bytes())
        return None

    def has(self, key: str) -> bool:
        with _translating(), suppress(FileNotFoundError):
            return bool(self._store.head(key))
        return False

    def put(self, key: str, data: bytes) -> None:
        with _translating():
            self._store.put(key, data, max_concurrency=_PARTS_AT_ONCE)

    def sync(self, keys: Collection[str]) -> None:
        """What S3 has acknowledged is durable."""

    def remove(self, keys: Collection[str]) -> None:
        if keys:
            with _translating():
                self._store.delete(list(keys))

    def list(self) -> Iterator[tuple[str, datetime]]:
        with _translating():
            for page in self._store.list():
                yield from ((entry["path"], entry["last_modified"]) for entry in page)


def _check_variables() -> None:
    """obstore panics at the first request if it cannot make an address or a header of them."""
    for name in _ADDRESSES + _WORDS:
        value = os.environ.get(name, "")
        if not re.fullmatch("[!-~]*", value):
            raise InvalidInputError(f"{name} holds a space, a line break or a character beyond ASCII")
        if value and name in _ADDRESSES and not re.match(r"https?://[^/]", value):
            raise InvalidInputError(f"{name} must start with https:// or http://, and a host")


@contextmanager
def _translating() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        cause = str(error).partition("\n")[0]
        if isinstance(error, PermissionDeniedError | UnauthenticatedError | FileNotFoundError):
            raise UnavailableError(
                f"the bucket at PATCHWOOD_BLOB_URL must exist, and accept the AWS_* credentials ({cause})"
            ) from error
        raise OutageError(f"the bucket at PATCHWOOD_BLOB_URL cannot be reached ({cause})") from error
