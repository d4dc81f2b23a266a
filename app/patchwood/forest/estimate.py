"""Algorithm 2: each leaf's Gaussian, estimated from the root down with the parent as the prior.

For a node with n patches of mean μ̃ and variance σ̃², under a parent estimated as μₚ and σₚ²:

    μ  = (n·μ̃ + τ·μₚ) / (n + τ)                                       (3.5)
    σ² = (ξ·σₚ² + n·σ̃² + n·τ / (n + τ) · (μ̃ − μₚ)²) / (n + ξ)         (3.6)

The thesis prints σₚ² without the factor ξ, which would shrink an empty node's variance at every level.
With τ = ξ = 0 these are the maximum-likelihood estimates, as they always are at the root.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from patchwood.arrays import Counts, Floats, kernel

# Keeps a density finite when all the training patches are the same, as in blank pictures.
SMALLEST_VARIANCE = 1e-8
# Laplace's rule, so that a leaf which a class never reached is not impossible for it.
_HISTOGRAM_PRIOR = 1


class Prior(NamedTuple):
    tau: float
    xi: float
    variance_floor: float  # As a share of each dimension's variance over all patches.


def leaf_gaussians(is_split: NDArray[np.bool_], counts: Counts, moments: Floats, prior: Prior) -> Floats:
    """Turn one tree's (classes, leaves, 2, dimensions) sums and squares into means and variances."""
    mean, square = moments.sum(axis=0).sum(axis=0, dtype=np.float64) / counts.sum()
    floor = np.maximum(prior.variance_floor * (square - mean**2), SMALLEST_VARIANCE).astype(np.float32)
    estimates = np.empty(moments.shape, np.float32)
    for label in range(len(counts)):
        estimates[label] = _hierarchical_map(is_split, counts[label], moments[label], prior.tau, prior.xi, floor)
    return estimates


def pooled_gaussians(is_split: NDArray[np.bool_], counts: Counts, moments: Floats, prior: Prior) -> Floats:
    """Likewise (leaves, 2, dimensions), for all classes as one."""
    estimates = leaf_gaussians(is_split, counts.sum(axis=0, keepdims=True), moments.sum(axis=0, keepdims=True), prior)
    return np.asarray(estimates[0])


def leaf_probabilities(counts: Counts) -> Floats:
    """The histogram of section 3.1: p(leaf | class) from one tree's (classes, leaves) counts."""
    smoothed = (counts + _HISTOGRAM_PRIOR * counts.any(axis=0)).astype(np.float32)
    probabilities: Floats = np.maximum(smoothed, _HISTOGRAM_PRIOR) / smoothed.sum(axis=1, keepdims=True)
    return probabilities


@kernel
def _hierarchical_map(
    is_split: NDArray[np.bool_], counts: Counts, moments: Floats, tau: float, xi: float, floor: Floats
) -> Floats:
    """Return (leaves, 2, dimensions): one class's means and variances in one tree."""
    leaves, _, dimensions = moments.shape
    sizes = np.empty(2 * leaves, np.int64)
    # A node's sums and squares, until the way down replaces them by its mean and variance.
    nodes = np.empty((2 * leaves, 2, dimensions), np.float32)
    flat, flat_moments = nodes.reshape(2 * leaves, -1), moments.reshape(leaves, -1)
    for leaf in range(leaves):
        sizes[leaves + leaf] = counts[leaf]
        for i in range(2 * dimensions):
            flat[leaves + leaf, i] = flat_moments[leaf, i]
    for node in range(leaves - 1, 0, -1):
        sizes[node] = sizes[2 * node] + sizes[2 * node + 1]
        for i in range(2 * dimensions):
            flat[node, i] = flat[2 * node, i] + flat[2 * node + 1, i]

    _update(nodes[1], nodes[1], sizes[1], 0.0, 0.0, floor)
    for node in range(2, 2 * leaves):
        if is_split[node // 2] and sizes[node]:
            _update(nodes[node], nodes[node // 2], sizes[node], tau, xi, floor)
        else:
            for i in range(2 * dimensions):
                flat[node, i] = flat[node // 2, i]
    return nodes[leaves:]


@kernel
def _update(node: Floats, parent: Floats, n: int, tau: float, xi: float, floor: Floats) -> None:
    """Eqs. 3.5 and 3.6, in place."""
    for d in range(len(floor)):
        mean = node[0, d] / n
        scatter = node[1, d] - node[0, d] * mean
        surprise = n * tau / (n + tau) * (mean - parent[0, d]) ** 2
        node[0, d] = (node[0, d] + tau * parent[0, d]) / (n + tau)
        node[1, d] = max((xi * parent[1, d] + scatter + surprise) / (n + xi), floor[d])
