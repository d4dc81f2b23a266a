"""Small random forests, and the thesis's maths in plain NumPy, from the patches themselves."""

from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

from patchwood.forest.statistics import Statistics
from patchwood.forest.trees import Trees


class Case(NamedTuple):
    trees: Trees
    patches: list  # One array for each class.
    statistics: Statistics


def make_case(seed, depth, classes, count, dimensions=5, tree_count=3):
    """Some nodes are not split, and many leaves stay empty."""
    random = np.random.default_rng(seed)
    shape = (tree_count, 2**depth)
    thresholds = random.normal(0, 0.7, shape).astype(np.float32)
    thresholds[:, 0] = np.inf
    for node in range(2, 2**depth):
        thresholds[(random.random(tree_count) < 0.15) | np.isinf(thresholds[:, node // 2]), node] = np.inf
    trees = Trees(random.integers(0, dimensions, shape, dtype=np.int32), thresholds)
    patches = [random.normal(random.normal(0, 0.5), 1, (count, dimensions)).astype(np.float32) for _ in range(classes)]
    statistics = Statistics.empty(classes, trees, dimensions)
    for label, own in enumerate(patches):
        statistics.add(label, own, trees.find_leaves(own))
    return Case(trees, patches, statistics)


cases = st.builds(
    make_case,
    seed=st.integers(0, 999),
    depth=st.integers(0, 4),
    classes=st.sampled_from([1, 2, 17]),
    count=st.integers(2, 150),
    dimensions=st.sampled_from([1, 5, 19]),
)


def path(trees, tree, leaf, patches):
    """The patches in each node on the way to a leaf, down to the first node that is not split."""
    node, held = 1, [patches]
    for level in reversed(range(trees.depth)):
        if np.isinf(trees.thresholds[tree, node]):
            break
        right = (leaf >> level) & 1
        held.append(held[-1][(held[-1][:, trees.dimensions[tree, node]] > trees.thresholds[tree, node]) == right])
        node = 2 * node + right
    return held


def leaf_of(trees, tree, patch):
    node = 1
    for _ in range(trees.depth):
        node = 2 * node + int(patch[trees.dimensions[tree, node]] > trees.thresholds[tree, node])
    return node - trees.leaves


def hierarchical_map(held, tau, xi, floor):
    mean, variance = held[0].mean(axis=0), np.maximum(held[0].var(axis=0), floor)
    for own in held[1:]:
        if n := len(own):
            surprise = n * tau / (n + tau) * (own.mean(axis=0) - mean) ** 2
            variance = np.maximum((xi * variance + n * own.var(axis=0) + surprise) / (n + xi), floor)
            mean = (n * own.mean(axis=0) + tau * mean) / (n + tau)
    return mean, variance
