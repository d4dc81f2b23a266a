"""The density forest as a scorer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from patchwood.arrays import Floats
from patchwood.features.pca import Projection
from patchwood.forest.estimate import Prior, leaf_gaussians, leaf_probabilities
from patchwood.forest.overlap import LeafOverlap
from patchwood.forest.score import allow_for_clutter, log_densities
from patchwood.forest.statistics import Statistics
from patchwood.forest.tables import Tables
from patchwood.forest.trees import Trees
from patchwood.model.forest_fit import gather_statistics, partition_space
from patchwood.model.forest_params import ForestParams
from patchwood.model.scorer import Arrays, Scores, Training


@dataclass
class Forest:
    """Scores a class by the mean log-density of the picture's patches, whose maximum is eq. 5.1's decision."""

    kind: ClassVar[str] = "forest"

    params: ForestParams
    projection: Projection
    trees: Trees
    statistics: Statistics

    def __post_init__(self) -> None:
        self._derive_tables()

    def _derive_tables(self) -> None:
        params, counts, moments = self.params, self.statistics.counts, self.statistics.moments
        is_histogram = params.estimator == "histogram"
        prior = Prior(params.tau, params.xi, params.variance_floor)
        self._overlap = LeafOverlap(counts)
        self._tables = Tables.empty(len(counts), self.trees, 0 if is_histogram else params.components)
        for tree, is_split in enumerate(self.trees.is_split):
            if is_histogram:
                self._tables.set_probabilities(tree, leaf_probabilities(counts[:, tree]))
            else:
                self._tables.set_gaussians(tree, leaf_gaussians(is_split, counts[:, tree], moments[:, tree], prior))

    @classmethod
    def fit(cls, params: ForestParams, training: Training) -> Self:
        projection, trees = partition_space(params, training.during(0, 0.35))
        statistics = Statistics.empty(len(training.labels), trees, params.components)
        gather_statistics(projection, trees, statistics, training.during(0.35, 1))
        return cls(params, projection, trees, statistics)

    def absorb(self, training: Training) -> None:
        """The trees stay, since they come from a bounded sample anyway, and the statistics add up."""
        gather_statistics(self.projection, self.trees, self.statistics, training)
        self._derive_tables()

    @property
    def nbytes(self) -> int:
        derived = (self._tables.offsets, self._tables.words, self._overlap.roots)
        return sum(array.nbytes for array in (*self.to_arrays().values(), *derived))

    def score(self, descriptors: Floats) -> Scores:
        rows, columns, _ = descriptors.shape
        patches = self.projection(descriptors.reshape(rows * columns, -1))
        leaves = self.trees.find_leaves(patches)
        evidence = allow_for_clutter(log_densities(self._tables, patches, leaves), self.params.clutter)
        return Scores(
            classes=evidence.mean(axis=1, dtype=np.float64),
            familiarity=float(self._overlap(leaves).max()),
            evidence=evidence.reshape(-1, rows, columns),
        )

    def to_arrays(self) -> Arrays:
        return vars(self.projection) | vars(self.trees) | vars(self.statistics)

    @classmethod
    def from_arrays(cls, params: Mapping[str, Any], arrays: Arrays, classes: int, inputs: int) -> Self:
        known = ForestParams(**params)
        _check(known, arrays, classes, inputs)
        return cls(
            known,
            Projection(arrays["mean"], arrays["axes"]),
            Trees(arrays["dimensions"], arrays["thresholds"]),
            Statistics(arrays["counts"], arrays["moments"]),
        )


def _check(params: ForestParams, arrays: Arrays, classes: int, inputs: int) -> None:
    """Kernels check no bounds, so everything that they index by is checked here."""
    nodes = (params.trees, 2**params.depth)
    expected = {
        "mean": (np.float32, (inputs,)),
        "axes": (np.float32, (inputs, params.components)),
        "dimensions": (np.int32, nodes),
        "thresholds": (np.float32, nodes),
        "counts": (np.int64, (classes, *nodes)),
        "moments": (np.float32, (classes, *nodes, 2, params.components)),
    }
    for name, (dtype, shape) in expected.items():
        array = arrays.get(name)
        if array is None or array.dtype != dtype or array.shape != shape:
            raise ValueError(f"`{name}` is not {dtype.__name__} of shape {shape}")
        if not (array.min() > -np.inf and (array.max() < np.inf or name == "thresholds")):
            raise ValueError(f"`{name}` is not finite")
    if arrays["dimensions"].min() < 0 or arrays["dimensions"].max() >= params.components:
        raise ValueError("`dimensions` is out of range")
    if arrays["counts"].min() < 0 or not arrays["counts"].any(axis=2).all():
        raise ValueError("`counts` is negative, or leaves a class without patches")
