"""The memory that a process's threads share for the pictures that they read and decode."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Budget:
    """Bytes that threads borrow and return. First come, first served, so small pictures cannot starve a large one."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._lent = 0
        self._front_of_queue = threading.Lock()
        self._returned = threading.Condition()
        self._thread = threading.local()

    @contextmanager
    def borrow(self, amount: int) -> Iterator[None]:
        """Wait for the amount, or for all that there is. A thread that holds a loan gets no other, and never waits."""
        if getattr(self._thread, "has_loan", False):
            yield
            return
        amount = min(amount, self.size)
        with self._front_of_queue, self._returned:
            self._returned.wait_for(lambda: self._lent + amount <= self.size)
            self._lent += amount
        self._thread.has_loan = True
        try:
            yield
        finally:
            self._thread.has_loan = False
            with self._returned:
                self._lent -= amount
                self._returned.notify()


# One for the process, as its memory is. The service sets the size when it opens.
PICTURE_MEMORY = Budget(sys.maxsize)
