"""What the leaves have seen: counts, sums and sums of squares, which add up over pictures."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from patchwood.arrays import Counts, Floats, Indices, kernel
from patchwood.forest.trees import Trees


@dataclass(frozen=True)
class Statistics:
    """All that the estimates need to know of the training patches."""

    counts: Counts  # (classes, trees, leaves)
    moments: Floats  # (classes, trees, leaves, 2, dimensions): Σx and Σx²

    @classmethod
    def empty(cls, classes: int, trees: Trees, dimensions: int) -> Self:
        shape = (classes, trees.count, trees.leaves)
        return cls(np.zeros(shape, np.int64), np.zeros((*shape, 2, dimensions), np.float32))

    def add(self, label: int, patches: Floats, leaves: Indices) -> None:
        """Count (n, dimensions) patches of one class, which reached the (trees, n) leaves."""
        _accumulate(patches, leaves, self.counts[label], self.moments[label])

    def merge(self, label: int, part: Self, sign: int = 1) -> None:
        """Add one-class statistics to those of `label`, or with a `sign` of −1 take them away."""
        combine = np.add if sign > 0 else np.subtract
        combine(self.counts[label], part.counts[0], out=self.counts[label])
        combine(self.moments[label], part.moments[0], out=self.moments[label])


@kernel
def _accumulate(patches: Floats, leaves: Indices, counts: Counts, moments: Floats) -> None:
    count, dimensions = patches.shape
    for tree in range(len(leaves)):
        for i in range(count):
            leaf = np.uint32(leaves[tree, i])
            counts[tree, leaf] += 1
            for d in range(dimensions):
                value = patches[i, d]
                moments[tree, leaf, 0, d] += value
                moments[tree, leaf, 1, d] += value * value
