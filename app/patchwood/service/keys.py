"""The keys that a server accepts, and what each may do."""

import hashlib
import secrets
from typing import Literal, Self

from patchwood.errors import ConflictError
from patchwood.settings import Settings
from patchwood.store.key import StoredKey

Access = Literal["full", "predict"]


class Keys:
    def __init__(self, settings: Settings) -> None:
        self._full, self._predict = settings.api_key, settings.predict_key
        if settings.database_url and not settings.api_key:
            raise ConflictError("servers that share a database need one key; set PATCHWOOD_API_KEY alike on each")
        self._stored = StoredKey(settings.store)

    @classmethod
    def required_by(cls, settings: Settings) -> Self | None:
        return cls(settings) if settings.needs_key else None

    def full(self) -> str:
        """The key that is set, or else the store's. That is read each time, so that rotating needs no restart."""
        return self._full.get_secret_value() if self._full else self._stored.get()

    def rotate(self) -> str:
        if self._full:
            raise ConflictError("PATCHWOOD_API_KEY is set, so the store's key is not in use; change that variable")
        return self._stored.rotate()

    def access_of(self, key: str) -> Access | None:
        if _matches(key, self.full()):
            return "full"
        return "predict" if self._predict and _matches(key, self._predict.get_secret_value()) else None


def _matches(given: str, key: str) -> bool:
    """In constant time. Digests hide the key's length as well."""
    return secrets.compare_digest(hashlib.sha256(given.encode()).digest(), hashlib.sha256(key.encode()).digest())
