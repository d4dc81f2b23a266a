"""The bounded pool of threads on which a process does all its computing."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import ParamSpec, Protocol, TypeVar

import cv2
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

_PATIENCE_SECONDS = 0.5

_CORES: ContextVar[Callable[[], int]] = ContextVar("cores", default=lambda: 1)


class Mapper(Protocol):
    """`map`, or a version of it that uses several cores."""

    def __call__(self, function: Callable[[Item], Result], items: Sequence[Item], /) -> Iterator[Result]: ...


def keep_libraries_serial() -> None:
    """Their own threads would compete with the pool's, and make sums depend on the core count.

    This reaches only the libraries that are loaded by now.
    """
    threadpool_limits(1)
    cv2.setNumThreads(1)


def cores_at_hand() -> int:
    """How many cores the calling thread's work may use just now."""
    return _CORES.get()()


@contextmanager
def lending(cores: Callable[[], int]) -> Iterator[None]:
    """Inside the block, `cores` answers `cores_at_hand`."""
    token = _CORES.set(cores)
    try:
        yield
    finally:
        _CORES.reset(token)


class Demand(set[object]):
    """The work that wants some of so many cores, running or waiting."""

    def __init__(self, cores: int) -> None:
        self._cores = cores

    @contextmanager
    def joined(self) -> Iterator[None]:
        """Count the block as such work. It has all the cores at hand whenever there is no other."""
        self.add(ticket := object())
        try:
            with lending(lambda: self._cores if len(self) == 1 else 1):
                yield
        finally:
            self.discard(ticket)


class ComputePool(ThreadPoolExecutor):
    """Threads for kernels that release the GIL. Work on the pool must not wait for the pool."""

    def __init__(self, threads: int) -> None:
        super().__init__(threads, thread_name_prefix="compute")
        self.threads = threads
        # Callers of `run` compute too, so the pool's own threads are no bound.
        self._seats = threading.Semaphore(threads)
        self._demand = Demand(threads)
        keep_libraries_serial()

    def submit(
        self, function: Callable[Arguments, Result], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Future[Result]:
        def seated() -> Result:
            with self._seats:
                return function(*args, **kwargs)

        future = super().submit(seated)
        self._demand.add(future)
        future.add_done_callback(self._demand.discard)
        return future

    def run(self, work: Callable[[], Result]) -> Result:
        """Work on the calling thread if that jumps no queue, and with all the cores while nothing else wants any."""
        if len(self._demand) >= self.threads:
            return self.submit(work).result()
        with self._demand.joined(), self._seats:
            return work()

    def stream(
        self, function: Callable[[Item], Result], items: Iterable[Item], waiting: Callable[[], None] = lambda: None
    ) -> Iterator[Result]:
        """Yield the results in order. Only a few are under way at once, so memory stays flat.

        While a result takes long, `waiting` is called twice a second.
        """
        pending: deque[Future[Result]] = deque()

        def oldest() -> Result:
            while True:
                with suppress(TimeoutError):
                    pending[0].exception(_PATIENCE_SECONDS)
                    break
                waiting()
            return pending.popleft().result()

        try:
            for item in items:
                pending.append(self.submit(function, item))
                if len(pending) > 2 * self.threads:
                    yield oldest()
            while pending:
                yield oldest()
        finally:
            for future in pending:
                future.cancel()
