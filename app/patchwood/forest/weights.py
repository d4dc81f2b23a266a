"""Eq. 3.10: a leaf's mean as a weighted sum of the sample means of the nodes on its path.

cₖ = nₖ / (nₖ + τ) · Π τ / (nⱼ + τ) over the deeper levels j,    with τ = 0 at the root.
"""

from typing import NamedTuple

import numpy as np

from patchwood.arrays import Counts, Doubles
from patchwood.forest.trees import Trees


class Levels(NamedTuple):
    """Figures by level, along the last axis. Both are 0 below a leaf that lies above the full depth."""

    weights: Doubles
    counts: Doubles

    def of_leaf(self, tree: int, leaf: int) -> "Levels":
        return Levels(self.weights[tree, leaf], self.counts[tree, leaf])


def path_weights(trees: Trees, counts: Counts, tau: float) -> Levels:
    """Return (trees, leaves, depth + 1) figures from one class's (trees, leaves) counts."""
    leaf_nodes = trees.leaves + np.arange(trees.leaves)
    sizes = np.zeros((trees.count, trees.leaves, trees.depth + 1))
    for level in range(trees.depth + 1):
        below = trees.depth - level
        sizes[..., level] = counts.reshape(trees.count, 2**level, -1).sum(axis=2).repeat(2**below, axis=1)
        if level:
            sizes[..., level] *= trees.is_split[:, leaf_nodes >> (below + 1)]

    kept = np.divide(sizes, sizes + tau, out=np.zeros_like(sizes), where=sizes > 0)
    kept[..., 0] = 1
    passed_up = np.ones_like(kept)
    passed_up[..., :-1] = np.cumprod(1 - kept[..., :0:-1], axis=-1)[..., ::-1]
    return Levels(kept * passed_up, sizes)


def mean_weights(trees: Trees, counts: Counts, tau: float) -> Levels:
    """Average the paths over the trees, and over the leaves in proportion to their patches."""
    shares = counts / counts.sum()
    return Levels(*(np.tensordot(shares, figures) for figures in path_weights(trees, counts, tau)))
