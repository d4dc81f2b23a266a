"""What the service's functions work with."""

import logging
from dataclasses import dataclass
from typing import Self

from patchwood.compute import ComputePool
from patchwood.pictures.decode import take_over_pillow
from patchwood.pictures.memory import PICTURE_MEMORY
from patchwood.service.metrics import Metrics
from patchwood.service.serving import ServedModels
from patchwood.settings import Settings
from patchwood.store.folder import Store

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Context:
    """One process's settings, store, threads, loaded models and counters."""

    settings: Settings
    store: Store
    pool: ComputePool
    models: ServedModels
    metrics: Metrics

    @classmethod
    def open(cls, settings: Settings) -> Self:
        take_over_pillow()
        PICTURE_MEMORY.size = settings.picture_memory_bytes
        store = Store.of(settings)
        database = store.catalogue.database.engine.url.set(query={})  # It hides a password, but not one in a query.
        logger.info("the catalogue is %s, and the files are in %s", database, store.blobs.files.place)
        models = ServedModels(store, settings.model_cache_bytes, settings.threads)
        return cls(settings, store, ComputePool(settings.threads), models, Metrics(store, models))

    def close(self) -> None:
        self.pool.shutdown(cancel_futures=True)
        self.store.close()
