"""What every kind of scorer takes and gives, so that all the rest is written once."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import call
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np

from patchwood.arrays import Arrays, Counts, Doubles, Floats, strips
from patchwood.compute import ComputePool
from patchwood.features.extractors import Descriptors, Extractor
from patchwood.model.examples import Example, Examples
from patchwood.model.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_VIEWS_BYTES = 250 * 10**6


@dataclass(frozen=True)
class Training:
    examples: Examples  # Ordered by label, then digest.
    labels: list[str]
    extractor: Extractor
    seed: int
    pool: ComputePool
    progress: Progress
    fitted: tuple["Scorer", ...] = ()  # The stage's earlier scorers, on which a later one may build.
    known_views: dict[tuple[str, str | None], Floats] = field(default_factory=dict)

    def during(self, start: float, end: float, stage: str | None = None) -> Self:
        """The same training, for a span of its progress."""
        return replace(self, progress=self.progress.part(start, end, stage))

    def each(self, function: Callable[[Item], Result], items: Sequence[Item], batch: int = 1) -> Iterator[Result]:
        """Map over the items on all cores. Progress is reported during slow ones too, so that a cancel is noticed.

        Quick items should come in a `batch`, since each task costs the threads a few turns at the GIL.
        """
        done = 0

        def tell() -> None:
            self.progress.tell(done / max(len(items), 1))

        tell()
        for results in self.pool.stream(lambda own: list(map(function, items[own])), strips(len(items), batch), tell):
            done += len(results)
            tell()
            yield from results

    def do_each(self, function: Callable[[Item], object], items: Sequence[Item], batch: int = 1) -> None:
        """Likewise, for the effects alone."""
        deque(self.each(function, items, batch), maxlen=0)

    def run(self, work: Callable[[], Result]) -> Result:
        """Likewise, for one piece of work."""
        (result,) = self.each(call, [work])
        return result

    def views(self, example: Example) -> Floats:
        """Every head of every fold wants them, so they stay in memory as far as there is room."""
        key = example.digest, self.extractor.cache_key
        if (views := self.known_views.get(key)) is None:
            views = example.describe(self.extractor).views
            if len(self.known_views) * views.nbytes < _VIEWS_BYTES:
                self.known_views[key] = views
        return views

    def classes_of(self, examples: Examples) -> Counts:
        index = {label: i for i, label in enumerate(self.labels)}
        return np.array([index[example.label] for example in examples], np.int64)


class Scores(NamedTuple):
    classes: Doubles  # (classes,); higher is likelier.
    familiarity: float | None = None  # Up to 1, for a picture that is just like the training pictures.
    evidence: Floats | None = None  # (classes, rows, columns), where patches are scored.
    subcategories: list[int | None] | None = None  # For each class that is split, its likeliest group.


class Scorer(ABC):
    kind: ClassVar[str]

    params: Any  # A pydantic model, with all that the scorer keeps beside its arrays.

    @property
    @abstractmethod
    def nbytes(self) -> int:
        """Its memory, once loaded."""

    @classmethod
    @abstractmethod
    def fit(cls, params: Any, training: Training) -> Self: ...

    def refit(self, training: Training, added: Examples) -> Self:
        """Learn from all of `training`, of which only the `added` pictures are new. This scorer may be used up."""
        return self.fit(self.params, training)

    def without(self, training: Training, removed: Examples) -> Self:
        """Another scorer, of `training`: this one's pictures less the `removed`, whose labels must not help it."""
        return self.fit(self.params, training)

    @abstractmethod
    def score(self, descriptors: Descriptors) -> Scores: ...

    def score_all(self, pictures: Sequence[Descriptors]) -> list[Scores]:
        return list(map(self.score, pictures))

    @abstractmethod
    def to_arrays(self) -> Arrays: ...

    @classmethod
    @abstractmethod
    def from_arrays(cls, params: Mapping[str, Any], arrays: Arrays, classes: int, extractor: Extractor) -> Self:
        """Raise ValueError for arrays that are not safe to score with."""


def familiarity_of(scores: Iterable[Scores]) -> float:
    """The mean opinion of the scorers that have one."""
    opinions = [own.familiarity for own in scores if own.familiarity is not None]
    return sum(opinions) / max(len(opinions), 1)
