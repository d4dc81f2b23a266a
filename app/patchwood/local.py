"""Classify in this process, from an exported file, with the server's own code."""

import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from threadpoolctl import ThreadpoolController

from patchwood.client.batches import Result, classify_all, classify_one
from patchwood.client.replies import Answer, Refusal
from patchwood.client.sources import Source, file_of, name_of, unreadable
from patchwood.errors import DamagedError, InvalidInputError, configured
from patchwood.model.file import loads_foreign
from patchwood.model.model import Model
from patchwood.pictures.files import File
from patchwood.pictures.memory import PICTURE_MEMORY
from patchwood.settings import Settings


class _SerialBlas:
    """Keeps BLAS on one thread while any call is under way, as the server does: its sums depend on their number.

    The setting is the whole process's, so the last call to end gives the host program its own back.
    """

    def __init__(self) -> None:
        self._libraries = ThreadpoolController().select(user_api="blas")
        self._lock, self._calls, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._calls:
                self._limit.enter_context(self._libraries.limit(limits=1))
            self._calls += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._calls -= 1
            if not self._calls:
                self._limit.close()


_SERIAL_BLAS = _SerialBlas()


class LocalModel:
    """What `load` returns. Threads may share one."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self._model, self._settings = model, settings

    def __repr__(self) -> str:
        return f"<LocalModel of {len(self.labels)} classes on {self._model.card.features}>"

    @property
    def labels(self) -> list[str]:
        return list(self._model.card.labels)

    def classify(self, picture: Source) -> Answer:
        """Label one picture on the calling thread, or raise `InvalidInputError`."""
        with _SERIAL_BLAS:
            return classify_one(lambda files: list(map(self._answer, files)), picture)

    def classify_many(self, pictures: Source | Iterable[Source]) -> Iterator[Answer | Refusal]:
        """Yield a result for each picture, or each file in a folder, in order."""
        return classify_all(self._answer_on_threads, pictures)

    def _answer_on_threads(self, files: list[File]) -> list[Result]:
        with _SERIAL_BLAS, ThreadPoolExecutor(self._settings.threads) as pool:
            return list(pool.map(self._answer, files))

    def _answer(self, file: File) -> Result:
        try:
            with file.picture_bytes(self._settings.max_picture_bytes) as data:
                return Answer(file=file.name, **dict(self._model.predict(data, self._settings.max_pixels)))
        except InvalidInputError as error:
            return Refusal(file=file.name, error=str(error))
        except OSError as error:
            return Refusal(file=file.name, error=unreadable(error))


def load(source: Source, *, threads: int | None = None) -> LocalModel:
    """Check and load an exported model, from its path or its bytes. `threads` are for `classify_many`."""
    settings = configured(Settings, threads=threads)
    PICTURE_MEMORY.size = settings.picture_memory_bytes
    try:
        with _SERIAL_BLAS:
            return LocalModel(loads_foreign(file_of(source).read()), settings)
    except OSError as error:
        raise InvalidInputError(f"{name_of(source)}: {unreadable(error)}") from error
    except DamagedError as error:
        raise InvalidInputError(
            f"{name_of(source)}: {error}; use a whole file as `patchwood export` writes it"
        ) from error
