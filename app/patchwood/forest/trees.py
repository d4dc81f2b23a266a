"""Trees as flat arrays, and the way of a patch to its leaves.

Every tree is stored complete. Node 1 is the root, node i has the children 2i and 2i + 1, and leaf l is
node 2^depth + l. A node that was not split has an infinite threshold, so it hands all its patches on
to the left, and the descent needs no branch.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from patchwood.arrays import Floats, Indices, kernel

# Patches descend in blocks that fit the first-level cache.
_BLOCK = 64


@dataclass(frozen=True)
class Trees:
    """Each inner node's question: is `patch[dimension] > threshold`? Column 0 is unused."""

    dimensions: Indices  # (trees, leaves)
    thresholds: Floats  # (trees, leaves)

    @property
    def count(self) -> int:
        return len(self.thresholds)

    @property
    def leaves(self) -> int:
        return int(self.thresholds.shape[1])

    @property
    def depth(self) -> int:
        return self.leaves.bit_length() - 1

    @property
    def is_split(self) -> NDArray[np.bool_]:
        return np.isfinite(self.thresholds)

    def find_leaves(self, patches: Floats) -> Indices:
        """Return (trees, n): the leaf that each of the (n, dimensions) patches reaches."""
        return _descend(self.dimensions, self.thresholds, self.depth, patches)


@kernel
def _descend(dimensions: Indices, thresholds: Floats, depth: int, patches: Floats) -> Indices:
    nodes = np.ones((len(thresholds), len(patches)), np.int32)
    for start in range(0, len(patches), _BLOCK):
        block = patches[start : start + _BLOCK]
        for tree in range(len(thresholds)):
            at, asked, limits = nodes[tree, start : start + _BLOCK], dimensions[tree], thresholds[tree]
            # Level by level, so that one patch's loads do not wait for each other.
            for _ in range(depth):
                for i in range(len(block)):
                    node = np.uint32(at[i])  # Unsigned indices skip the test for negative ones.
                    at[i] = 2 * at[i] + (block[i, np.uint32(asked[node])] > limits[node])
    nodes -= thresholds.shape[1]
    return nodes
