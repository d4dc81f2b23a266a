"""Classify in this process, from an exported file, with the server's own code."""

import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from threadpoolctl import ThreadpoolController

from patchwood.client.batches import Result, classify_all, classify_one
from patchwood.client.replies import Answer, Refusal
from patchwood.client.sources import Source, file_of, name_of, unreadable
from patchwood.compute import Demand
from patchwood.errors import DamagedError, InvalidInputError, configured
from patchwood.model.file import loads_foreign
from patchwood.model.model import Model
from patchwood.pictures.files import File
from patchwood.pictures.memory import PICTURE_MEMORY
from patchwood.settings import Settings

_BLAS = ThreadpoolController().select(user_api="blas")
_LIMITING = threading.Lock()


@contextmanager
def _serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread, as the server does, since its sums depend on their number.

    The setting is the whole process's. So only one of several calls at once changes it, and that one puts it back.
    """
    with ExitStack() as stack:
        if _LIMITING.acquire(blocking=False):
            stack.callback(_LIMITING.release)
            stack.enter_context(_BLAS.limit(limits=1))
        yield


class LocalModel:
    """What `load` returns. Threads may share one."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self._model, self._settings = model, settings
        self._demand = Demand(settings.threads)

    def __repr__(self) -> str:
        return f"<LocalModel of {len(self.labels)} classes on {self._model.card.features}>"

    @property
    def labels(self) -> list[str]:
        return list(self._model.card.labels)

    def classify(self, picture: Source) -> Answer:
        """Label one picture on the calling thread, with idle cores' help, or raise `InvalidInputError`."""
        with _serial_blas(), self._demand.joined():
            return classify_one(lambda files: list(map(self._answer, files)), picture)

    def classify_many(self, pictures: Source | Iterable[Source]) -> Iterator[Answer | Refusal]:
        """Yield a result for each picture, or each file in a folder, in order."""
        return classify_all(self._answer_on_threads, pictures)

    def _answer_on_threads(self, files: list[File]) -> list[Result]:
        with _serial_blas(), self._demand.joined(), ThreadPoolExecutor(self._settings.threads) as pool:
            return list(pool.map(self._answer, files))

    def _answer(self, file: File) -> Result:
        try:
            result = self._model.predict_file(file, self._settings.max_picture_bytes, self._settings.max_pixels)
        except OSError as error:
            result = unreadable(error)
        if isinstance(result, str):
            return Refusal(file=file.name, error=result)
        return Answer(file=file.name, **dict(result))


def load(source: Source, *, threads: int | None = None) -> LocalModel:
    """Check and load an exported model, from its path or its bytes. `threads` bound the cores it uses."""
    settings = configured(Settings, threads=threads)
    PICTURE_MEMORY.size = settings.picture_memory_bytes
    try:
        with _serial_blas():
            return LocalModel(loads_foreign(file_of(source).read()), settings)
    except OSError as error:
        raise InvalidInputError(f"{name_of(source)}: {unreadable(error)}") from error
    except DamagedError as error:
        raise InvalidInputError(
            f"{name_of(source)}: {error}; use a whole file as `patchwood export` writes it"
        ) from error
