"""How far training has come."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class Progress:
    """Reports (fraction, stage) for a span of the work. An error from `report` stops the work."""

    report: Callable[[float, str], None] = lambda fraction, stage: None
    start: float = 0.0
    end: float = 1.0
    stage: str | None = None  # Stands for the stages within.

    def part(self, start: float, end: float, stage: str | None = None) -> "Progress":
        return Progress(self.report, self._at(start), self._at(end), self.stage or stage)

    def tell(self, fraction: float) -> None:
        self.report(self._at(fraction), self.stage or "working")

    def track(self, items: Iterable[Item], total: int) -> Iterator[Item]:
        for done, item in enumerate(items, start=1):
            self.tell(done / total)
            yield item

    def _at(self, fraction: float) -> float:
        return self.start + fraction * (self.end - self.start)
