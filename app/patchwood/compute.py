"""The bounded pool of threads on which a process does all its computing."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import cv2
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")


class ComputePool(ThreadPoolExecutor):
    """Threads for kernels that release the GIL. Work on the pool must not wait for the pool."""

    def __init__(self, threads: int) -> None:
        super().__init__(threads, thread_name_prefix="compute")
        self.threads = threads
        # The libraries' own threads would compete with these, and make sums depend on the core count.
        threadpool_limits(1)
        cv2.setNumThreads(1)

    def stream(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yield the results in order. Only a few are under way at once, so memory stays flat."""
        pending: deque[Future[Result]] = deque()
        try:
            for item in items:
                pending.append(self.submit(function, item))
                if len(pending) > 2 * self.threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()
