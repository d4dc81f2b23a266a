"""A discriminative head on a forest's own partition: linear ridge regression on Fisher vectors."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from patchwood.arrays import Arrays, Floats, checked
from patchwood.features.extractors import Descriptors, Extractor
from patchwood.forest.fisher import FisherCode
from patchwood.model.examples import Example
from patchwood.model.forest import Forest, stored_trees
from patchwood.model.patch_space import PatchSpace
from patchwood.model.ridge import Kernel, fit_ridge
from patchwood.model.scorer import Scorer, Scores, Training


class FisherHeadParams(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    trees: int = Field(10, ge=1)
    depth: int = Field(6, ge=0)
    penalty: float = 0.05
    landmarks: int = 1750  # Their vectors take 600 MB while it is fitted.


@dataclass(frozen=True)
class FisherHead(Scorer):
    """It is fitted after a forest, and keeps its own copy of what it takes from that."""

    kind: ClassVar[str] = "fisher head"

    params: FisherHeadParams
    space: PatchSpace
    code: FisherCode
    weights: Floats  # (classes, the length of a Fisher vector)

    @classmethod
    def fit(cls, params: FisherHeadParams, training: Training) -> Self:
        (forest,) = (scorer for scorer in training.fitted if isinstance(scorer, Forest))
        code = FisherCode.from_forest(forest.trees, forest.statistics, forest.prior, params.trees, params.depth)

        def encode(example: Example) -> Floats:
            return code(forest.space(example.describe(training.extractor)))

        def linear(landmarks: Floats) -> Kernel:
            return lambda vectors, first: vectors @ landmarks[first:].T

        landmarks, coefficients = fit_ridge(encode, linear, params.landmarks, params.penalty, training)
        return cls(params, forest.space, code, coefficients.T @ landmarks)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.to_arrays().values())

    def score(self, descriptors: Descriptors) -> Scores:
        return Scores((self.weights @ self.code(self.space(descriptors))).astype(np.float64))

    def to_arrays(self) -> Arrays:
        own = {"gaussians": self.code.gaussians, "shares": self.code.shares, "weights": self.weights}
        return {**self.space.to_arrays(), **vars(self.code.trees), **own}

    @classmethod
    def from_arrays(cls, params: Mapping[str, Any], arrays: Arrays, classes: int, extractor: Extractor) -> Self:
        space = PatchSpace.from_arrays(arrays, extractor)
        trees = stored_trees(arrays, space, extractor)
        gaussians = checked(arrays, "gaussians", np.float32, trees.count, trees.leaves, 2, space.dimensions)
        shares = checked(arrays, "shares", np.float32, trees.count, trees.leaves)
        if min(shares.min(), gaussians[:, :, 1].min()) <= 0:
            raise ValueError("a share or a deviation is not positive")
        weights = checked(arrays, "weights", np.float32, classes, gaussians.size)
        return cls(FisherHeadParams(**params), space, FisherCode(trees, gaussians, shares), weights)
