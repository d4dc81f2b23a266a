"""What the service's functions work with."""

from dataclasses import dataclass
from threading import Condition
from typing import Self

from cachetools import LRUCache, cached

from patchwood.compute import ComputePool
from patchwood.model import file
from patchwood.model.model import Model
from patchwood.pictures.decode import take_over_pillow
from patchwood.pictures.memory import PICTURE_MEMORY
from patchwood.settings import Settings
from patchwood.store.blobs import Blobs
from patchwood.store.folder import Store


class LoadedModels:
    """The most recently used models, within a memory budget. Requests for one model share its load."""

    def __init__(self, blobs: Blobs, budget: int) -> None:
        # A model beyond the budget is kept alone, not loaded anew for each request.
        cache: LRUCache[object, Model] = LRUCache(budget, getsizeof=lambda model: min(model.nbytes, budget))

        @cached(cache, condition=Condition())
        def get(digest: str) -> Model:
            return file.loads(blobs.get(digest))

        self.get = get


@dataclass(frozen=True)
class Context:
    """One process's settings, store, threads and loaded models."""

    settings: Settings
    store: Store
    pool: ComputePool
    models: LoadedModels

    @classmethod
    def open(cls, settings: Settings) -> Self:
        take_over_pillow()
        PICTURE_MEMORY.size = settings.picture_memory_bytes
        store = Store(settings.store)
        models = LoadedModels(store.blobs, settings.model_cache_bytes)
        return cls(settings, store, ComputePool(settings.threads), models)

    def close(self) -> None:
        self.pool.shutdown(cancel_futures=True)
        self.store.close()
