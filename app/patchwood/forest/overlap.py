"""How much a picture's patches fall where each class's did."""

import numpy as np

from patchwood.arrays import Counts, Floats, Indices


class LeafOverlap:
    """The Bhattacharyya coefficient of two histograms over the leaves: 1 if equal, 0 if disjoint.

    The densities cannot tell a strange picture, since they are highest for plain ones, whatever those show.
    """

    def __init__(self, counts: Counts) -> None:
        """Take the (classes, trees, leaves) counts of training."""
        _, trees, leaves = counts.shape
        self._first_leaves = leaves * np.arange(trees)[:, None]
        self.roots = _root_shares(counts.reshape(len(counts), -1))

    def __call__(self, leaves: Indices) -> Floats:
        """Return (classes,) for patches that reached the (trees, n) leaves."""
        counts = np.bincount((leaves + self._first_leaves).ravel(), minlength=self.roots.shape[1])
        return self.roots @ _root_shares(counts)


def _root_shares(counts: Counts) -> Floats:
    roots: Floats = np.sqrt(counts / counts.sum(axis=-1, keepdims=True), dtype=np.float32)
    return roots
