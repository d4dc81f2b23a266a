"""What every kind of scorer takes and gives, so that all the rest is written once."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from patchwood.arrays import Arrays, Counts, Doubles, Floats
from patchwood.compute import ComputePool
from patchwood.features.extractors import Descriptors, Extractor
from patchwood.model.examples import Examples
from patchwood.model.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Training:
    examples: Examples  # Ordered by label, then digest.
    labels: list[str]
    extractor: Extractor
    seed: int
    pool: ComputePool
    progress: Progress
    fitted: tuple["Scorer", ...] = ()  # The stage's earlier scorers, on which a later one may build.

    def during(self, start: float, end: float, stage: str | None = None) -> Self:
        """The same training, for a span of its progress."""
        return replace(self, progress=self.progress.part(start, end, stage))

    def each(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """Map over the items on all cores, and report the progress."""
        return self.progress.track(self.pool.stream(function, items), len(items))

    def classes_of(self, examples: Examples) -> Counts:
        index = {label: i for i, label in enumerate(self.labels)}
        return np.array([index[example.label] for example in examples], np.int64)


class Scores(NamedTuple):
    classes: Doubles  # (classes,); higher is likelier.
    familiarity: float | None = None  # Up to 1, for a picture that is just like the training pictures.
    evidence: Floats | None = None  # (classes, rows, columns), where patches are scored.
    subcategories: list[int | None] | None = None  # For each class that is split, its likeliest group.


class Scorer(Protocol):
    kind: ClassVar[str]

    @property
    def params(self) -> Any:
        """A pydantic model, with all that the scorer keeps beside its arrays."""

    @property
    def nbytes(self) -> int:
        """Its memory, once loaded."""

    @classmethod
    def fit(cls, params: Any, training: Training) -> Self: ...

    def refit(self, training: Training, added: Examples) -> Self:
        """Learn from all of `training`, of which only the `added` pictures are new. This scorer may be used up."""

    def score(self, descriptors: Descriptors) -> Scores: ...

    def to_arrays(self) -> Arrays: ...

    @classmethod
    def from_arrays(cls, params: Mapping[str, Any], arrays: Arrays, classes: int, extractor: Extractor) -> Self:
        """Raise ValueError for arrays that are not safe to score with."""


def familiarity_of(scores: Iterable[Scores]) -> float:
    """The mean opinion of the scorers that have one."""
    opinions = [own.familiarity for own in scores if own.familiarity is not None]
    return sum(opinions) / max(len(opinions), 1)
