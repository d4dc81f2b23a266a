"""What workers clear away in passing."""

import logging
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import timedelta
from typing import NoReturn

from patchwood.errors import UnavailableError
from patchwood.service.context import Context
from patchwood.store.collector import collect, named, sweep
from patchwood.store.tables import now

logger = logging.getLogger(__name__)

_QUEUE_MEMORY = timedelta(days=7)


def repeat(work: Callable[[], None], seconds: float, *, first_after: float = 0) -> None:
    """Do the work on a thread of its own for as long as the process lives, whatever goes wrong with it."""

    def loop() -> NoReturn:
        time.sleep(first_after)
        while True:
            try:
                with suppress(UnavailableError):
                    work()
            except Exception:
                logger.exception("background work failed, and will be tried again")
            time.sleep(seconds)

    threading.Thread(target=loop, daemon=True).start()


def tidy(context: Context) -> None:
    """Free what was deleted while a job needed it, and bring the cache within its budget."""
    store = context.store

    def still_stored(digests: Collection[str]) -> set[str]:
        with store.catalogue.read() as session:
            return named(session, digests)

    with suppress(UnavailableError):
        collect(store)
        store.descriptors.trim(context.settings.descriptor_cache_bytes, still_stored)


def clear_leftovers(context: Context) -> None:
    sweep(context.store)
    context.store.queue.prune(now() - _QUEUE_MEMORY)
