"""The leaves' densities, laid out for scoring. They are derived at load, and never stored.

For a diagonal Gaussian, −log N(x) = offset + Σ (x·scale + shift)², with scale = 1 / (σ√2) and
shift = −μ·scale. Reading these numbers costs more than the arithmetic does, so scale and shift are
rounded by up to 0.4% to 16 bits, and share a word. The rounded pair is still a Gaussian, and the
offset is that Gaussian's. Classes lie along the vector lanes, in blocks.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from patchwood.arrays import Floats, kernel
from patchwood.forest.lanes import WIDTH
from patchwood.forest.trees import Trees

Words = NDArray[np.uint32]


@dataclass(frozen=True)
class Tables:
    """The leaves' densities, laid out for scoring."""

    classes: int
    offsets: Floats  # (blocks, trees, leaves, WIDTH)
    words: Words  # (blocks, trees, leaves, dimensions, WIDTH)

    @classmethod
    def empty(cls, classes: int, trees: Trees, dimensions: int) -> Self:
        """With no dimensions, a leaf's density is a constant: the histogram."""
        shape = (-(-classes // WIDTH), trees.count, trees.leaves)
        return cls(classes, np.zeros((*shape, WIDTH), np.float32), np.zeros((*shape, dimensions, WIDTH), np.uint32))

    def set_gaussians(self, tree: int, gaussians: Floats) -> None:
        """Take (classes, leaves, 2, dimensions) means and variances."""
        _pack(gaussians, tree, self.offsets, self.words)

    def set_probabilities(self, tree: int, probabilities: Floats) -> None:
        """Take (classes, leaves) values of p(leaf | class)."""
        for label, own in enumerate(probabilities):
            self.offsets[label // WIDTH, tree, :, label % WIDTH] = -np.log(own)


def table_bytes(classes: int, dimensions: int) -> int:
    """The size of one leaf's tables."""
    return -(-classes // WIDTH) * WIDTH * 4 * (dimensions + 1)


@kernel
def _pack(gaussians: Floats, tree: int, offsets: Floats, words: Words) -> None:
    classes, leaves, _, dimensions = gaussians.shape
    scales, shifts = np.empty(dimensions, np.float32), np.empty(dimensions, np.float32)
    scale_bits, shift_bits = scales.view(np.uint32), shifts.view(np.uint32)
    for leaf in range(leaves):
        for label in range(classes):
            block, lane = divmod(label, WIDTH)
            for d in range(dimensions):
                scales[d] = np.sqrt(np.float32(0.5) / gaussians[label, leaf, 1, d])
            _round_to_bfloat16(scale_bits)
            for d in range(dimensions):
                shifts[d] = -gaussians[label, leaf, 0, d] * scales[d]
            _round_to_bfloat16(shift_bits)

            # One logarithm for 16 dimensions, whose product a double holds.
            offset = dimensions / 2 * np.log(np.pi)
            for start in range(0, dimensions, 16):
                product = 1.0
                for d in range(start, min(start + 16, dimensions)):
                    product *= scales[d]
                    words[block, tree, leaf, d, lane] = scale_bits[d] | shift_bits[d] >> 16
                offset -= np.log(product)
            offsets[block, tree, leaf, lane] = offset


@kernel
def _round_to_bfloat16(bits: Words) -> None:
    for i in range(len(bits)):
        bits[i] = (bits[i] + 0x8000) & 0xFFFF0000
