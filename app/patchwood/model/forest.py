"""The density forest as a scorer."""

from collections.abc import Mapping
from dataclasses import InitVar, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from patchwood.arrays import Arrays, checked
from patchwood.compute import Mapper
from patchwood.features.extractors import Descriptors, Extractor
from patchwood.forest.estimate import Prior, leaf_gaussians, leaf_probabilities, pooled_gaussians
from patchwood.forest.overlap import LeafOverlap
from patchwood.forest.score import allow_for_clutter, log_densities
from patchwood.forest.statistics import Statistics
from patchwood.forest.tables import Tables, table_bytes
from patchwood.forest.trees import Trees
from patchwood.model.examples import Examples
from patchwood.model.forest_fit import gather_statistics, is_barely_sampled, partition_space
from patchwood.model.forest_params import MODEL_BUDGET, MOST_DESCENTS, ForestParams
from patchwood.model.patch_space import PatchSpace
from patchwood.model.scorer import Scorer, Scores, Training


@dataclass
class Forest(Scorer):
    """Scores a class by the mean log-density of the picture's patches, whose maximum is eq. 5.1's decision."""

    kind: ClassVar[str] = "forest"

    params: ForestParams
    space: PatchSpace
    trees: Trees
    statistics: Statistics
    each: InitVar[Mapper] = map

    def __post_init__(self, each: Mapper) -> None:
        counts, moments = self.statistics.counts, self.statistics.moments
        is_histogram = self.params.estimator == "histogram"
        self._overlap = LeafOverlap(counts)
        self._tables = Tables.empty(len(counts), self.trees, 0 if is_histogram else self.space.dimensions)

        def derive(tree: int) -> None:
            if is_histogram:
                self._tables.set_probabilities(tree, leaf_probabilities(counts[:, tree]))
                return
            own = self.trees.is_split[tree], counts[:, tree], moments[:, tree], self.prior
            gaussians = leaf_gaussians(*own)
            if self.params.variances == "shared":
                gaussians[:, :, 1] = pooled_gaussians(*own)[:, 1]
            self._tables.set_gaussians(tree, gaussians)

        list(each(derive, range(self.trees.count)))

    @classmethod
    def fit(cls, params: ForestParams, training: Training) -> Self:
        space, trees = partition_space(params, training.during(0, 0.35))
        statistics = Statistics.empty(len(training.labels), trees, space.dimensions)
        return cls._learn(params, space, trees, statistics, training.during(0.35, 1))

    def refit(self, training: Training, added: Examples) -> Self:
        """The trees stay, since they come from a bounded sample anyway, and the statistics add up."""
        del self._tables
        return self._learn(self.params, self.space, self.trees, self.statistics, replace(training, examples=added))

    def without(self, training: Training, removed: Examples) -> Self:
        """Trees that have seen little of each class stay, and the statistics are taken away again."""
        if not is_barely_sampled(self.params, training):
            return self.fit(self.params, training)
        statistics = Statistics(self.statistics.counts.copy(), self.statistics.moments.copy())
        return self._learn(self.params, self.space, self.trees, statistics, replace(training, examples=removed), -1)

    @classmethod
    def _learn(
        cls,
        params: ForestParams,
        space: PatchSpace,
        trees: Trees,
        statistics: Statistics,
        training: Training,
        sign: int = 1,
    ) -> Self:
        training = training.during(0, 1, "estimating densities")
        for label, part in gather_statistics(space, trees, training.during(0, 0.95)):
            statistics.merge(label, part, sign)
        return cls(params, space, trees, statistics, training.during(0.95, 1).each)

    @property
    def prior(self) -> Prior:
        return Prior(self.params.tau, self.params.xi, self.params.variance_floor)

    @property
    def nbytes(self) -> int:
        derived = (self._tables.offsets, self._tables.words, self._overlap.roots)
        return sum(array.nbytes for array in (*self.to_arrays().values(), *derived))

    def score(self, descriptors: Descriptors) -> Scores:
        patches = self.space(descriptors)
        leaves = self.trees.find_leaves(patches)
        evidence = allow_for_clutter(log_densities(self._tables, patches, leaves), self.params.clutter)
        return Scores(
            classes=evidence.mean(axis=1, dtype=np.float64),
            # Where there are views of the whole picture, their heads are the better judges.
            familiarity=None if descriptors.views.size else float(self._overlap(leaves).max()),
            evidence=evidence.reshape(-1, *descriptors.grid.shape[:2]),
        )

    def to_arrays(self) -> Arrays:
        return {**self.space.to_arrays(), **vars(self.trees), **vars(self.statistics)}

    @classmethod
    def from_arrays(cls, params: Mapping[str, Any], arrays: Arrays, classes: int, extractor: Extractor) -> Self:
        space = PatchSpace.from_arrays(arrays, extractor)
        trees = stored_trees(arrays, space, extractor)
        counts = checked(arrays, "counts", np.int64, classes, trees.count, trees.leaves)
        if counts.min() < 0 or not counts.any(axis=2).all():
            raise ValueError("`counts` is negative, or leaves a class without patches")
        if counts[0].size * table_bytes(classes, space.dimensions) > MODEL_BUDGET:
            raise ValueError(f"its scoring tables would pass the budget of {MODEL_BUDGET // 10**6} MB")
        moments = checked(arrays, "moments", np.float32, *counts.shape, 2, space.dimensions)
        return cls(ForestParams(**params), space, trees, Statistics(counts, moments))


def stored_trees(arrays: Arrays, space: PatchSpace, extractor: Extractor) -> Trees:
    """Kernels check no bounds, so everything that they index by is checked here."""
    dimensions = checked(arrays, "dimensions", np.int32, None, None)
    if dimensions.min() < 0 or dimensions.max() >= space.dimensions or dimensions.shape[1].bit_count() != 1:
        raise ValueError("`dimensions` is out of range, or not of complete trees")
    if len(dimensions) * extractor.patches > MOST_DESCENTS:
        raise ValueError("it has too many trees for so many patches")
    return Trees(dimensions, checked(arrays, "thresholds", np.float32, *dimensions.shape, infinite=True))
