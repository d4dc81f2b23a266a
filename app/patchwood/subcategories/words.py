"""Section 2.1: a picture as a bag of visual words."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from patchwood.arrays import Counts, Floats

# The words have nearly settled by then.
_ITERATIONS = 10


@dataclass(frozen=True)
class Vocabulary:
    words: Floats  # (words, dimensions)

    @classmethod
    def fit(cls, descriptors: Floats, size: int, random: np.random.Generator) -> Self:
        """Cluster (n, dimensions) descriptors by k-means. There are no more words than distinct descriptors."""
        from sklearn.cluster import KMeans  # It takes a second to import.

        candidates = np.unique(descriptors[random.permutation(len(descriptors))[: 4 * size]], axis=0)
        first = random.permutation(candidates)[:size]
        # On several threads its sums, and so the words, would depend on the number of cores.
        with threadpool_limits(1):
            return cls(KMeans(len(first), init=first, max_iter=_ITERATIONS).fit(descriptors).cluster_centers_)

    def count(self, descriptors: Floats) -> Counts:
        """Return (words,): how many of the descriptors lie nearest to each."""
        closeness = descriptors @ self.words.T
        closeness -= (self.words**2).sum(axis=1) / 2
        return np.bincount(closeness.argmax(axis=1), minlength=len(self.words))
