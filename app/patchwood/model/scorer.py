"""What every kind of scorer takes and gives, so that all the rest is written once."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Protocol, Self

from numpy.typing import NDArray

from patchwood.arrays import Doubles, Floats
from patchwood.compute import ComputePool
from patchwood.features.extractors import Extractor
from patchwood.model.examples import Examples
from patchwood.model.progress import Progress

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Training:
    examples: Examples  # Ordered by label, then digest.
    labels: list[str]
    extractor: Extractor
    seed: int
    pool: ComputePool
    progress: Progress

    def during(self, start: float, end: float, stage: str | None = None) -> Self:
        """The same training, for a span of its progress."""
        return replace(self, progress=self.progress.part(start, end, stage))


class Scores(NamedTuple):
    classes: Doubles  # (classes,); higher is likelier.
    familiarity: float  # Higher for a picture that is more like some class.
    evidence: Floats | None = None  # (classes, rows, columns), where patches are scored.


class Scorer(Protocol):
    kind: ClassVar[str]

    @property
    def params(self) -> Any:
        """A pydantic model, with every default resolved."""

    @property
    def nbytes(self) -> int:
        """Its memory, once loaded."""

    @classmethod
    def fit(cls, params: Any, training: Training) -> Self: ...

    def absorb(self, training: Training) -> None:
        """Learn from further pictures, as well as if `fit` had had them too."""

    def score(self, descriptors: Floats) -> Scores: ...

    def to_arrays(self) -> Arrays: ...

    @classmethod
    def from_arrays(cls, params: Mapping[str, Any], arrays: Arrays, classes: int, inputs: int) -> Self:
        """Raise ValueError for arrays that are not safe to score with."""
