"""A picture's Fisher vector, with the leaves of shallow trees in the place of a mixture's components.

For a leaf with the share w of all training patches, and their mean μ and deviation σ, the patches x that reach it give

    Σ z / √w    and    Σ (z² − 1) / √(2w),    where z = (x − μ) / σ.

As in Perronnin's improved vector, signed square roots are taken and the whole is scaled to unit length.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from patchwood.arrays import Floats, unit_length
from patchwood.forest.estimate import Prior, pooled_gaussians
from patchwood.forest.statistics import Statistics
from patchwood.forest.trees import Trees


@dataclass(frozen=True)
class FisherCode:
    trees: Trees
    gaussians: Floats  # (trees, leaves, 2, dimensions): means and deviations, of all classes together.
    shares: Floats  # (trees, leaves)

    @classmethod
    def from_forest(cls, trees: Trees, statistics: Statistics, prior: Prior, count: int, depth: int) -> Self:
        """Use the top `depth` levels of a forest's first `count` trees."""
        leaves = min(2**depth, trees.leaves)
        top = Trees(trees.dimensions[:count, :leaves].copy(), trees.thresholds[:count, :leaves].copy())
        counts, moments = (
            array[:, :count].reshape(len(array), top.count, leaves, -1, *array.shape[3:]).sum(axis=3)
            for array in (statistics.counts, statistics.moments)
        )
        gaussians = np.stack(
            [pooled_gaussians(own, counts[:, i], moments[:, i], prior) for i, own in enumerate(top.is_split)]
        )
        gaussians[:, :, 1] **= 0.5
        patches = counts.sum(axis=0) + 1
        return cls(top, gaussians, (patches / patches.sum(axis=1, keepdims=True)).astype(np.float32))

    def __call__(self, patches: Floats) -> Floats:
        """Map (n, dimensions) to a vector as long as `gaussians` is large."""
        own = Statistics.empty(1, self.trees, patches.shape[1])
        own.add(0, patches, self.trees.find_leaves(patches))
        counts, vector = own.counts[0, :, :, None].astype(np.float32), own.moments[0]
        (means, deviations), (sums, squares) = np.moveaxis(self.gaussians, 2, 0), np.moveaxis(vector, 2, 0)
        squares[:] = ((squares - means * (2 * sums - counts * means)) / deviations**2 - counts) * 0.5**0.5
        sums[:] = (sums - counts * means) / deviations
        vector /= np.sqrt(self.shares)[:, :, None, None]
        return unit_length(np.copysign(np.sqrt(np.abs(vector)), vector).ravel())
