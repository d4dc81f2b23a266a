"""Which workers are alive. Each holds a lock in the database that ends when it does."""

import logging
import secrets
import time

from patchwood.errors import UnavailableError
from patchwood.store.blobs import digest_of
from patchwood.store.folder import Store

logger = logging.getLogger(__name__)


class Presence:
    def __init__(self, store: Store) -> None:
        self.name = f"worker-{secrets.token_hex(6)}"
        self._store, self._database = store, store.catalogue.database
        self._absent_since: dict[str, float] = {}

    def keep(self) -> None:
        with self._store.catalogue.translating():
            self._database.hold(_lock_of(self.name))

    def rescue_jobs(self) -> None:
        """Queue again the jobs of workers that have died."""
        earlier, self._absent_since = self._absent_since, {}  # After an outage, everyone gets their time anew.
        try:
            claims = [claim for claim in self._store.queue.claims() if claim.worker != self.name]
            with self._store.catalogue.translating():
                claims = [claim for claim in claims if not self._database.is_held(_lock_of(claim.worker))]
            absent_since = {claim.worker: earlier.get(claim.worker, time.monotonic()) for claim in claims}
            for claim in claims:
                if time.monotonic() - absent_since[claim.worker] >= self._database.lapse_seconds:
                    about = {"fields": {"job_id": claim.job}}
                    logger.warning("%s is gone, so its job is queued again", claim.worker, extra=about)
                    self._store.queue.hand_on(claim)
        except UnavailableError:
            return
        self._absent_since = absent_since


def _lock_of(worker: str) -> int:
    return int(digest_of(worker.encode())[:15], 16)
