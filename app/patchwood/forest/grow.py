"""Algorithm 1: grow one randomized tree by entropy."""

import math
from typing import NamedTuple

import numpy as np

from patchwood.arrays import Counts, Doubles, Floats, Indices, kernel


class Growth(NamedTuple):
    """The choices that Algorithm 1 leaves open."""

    depth: int
    min_node: int  # A node with fewer patches is not split.
    subset: float  # The share of the patches that one tree sees.
    split_dimensions: int
    split_thresholds: int


def grow_tree(columns: Floats, labels: Indices, growth: Growth, random: np.random.Generator) -> tuple[Indices, Floats]:
    """Return one row of `Trees`, grown on a random subset of (dimensions, n) patches with (n,) labels."""
    size = max(round(growth.subset * len(labels)), 1)
    members = np.sort(random.choice(len(labels), size, replace=False)).astype(np.int32)
    classes = int(labels.max()) + 1
    dimensions = np.zeros(2**growth.depth, np.int32)
    thresholds = np.full(2**growth.depth, np.inf, np.float32)

    # Drawn up front, so that the kernel is a plain function of its arguments.
    every_dimension = np.tile(np.arange(len(columns), dtype=np.int32), (len(dimensions), 1))
    tried = np.ascontiguousarray(random.permuted(every_dimension, axis=1)[:, : growth.split_dimensions])
    picks = random.random((*tried.shape, growth.split_thresholds))
    _grow(columns, labels, classes, members, tried, picks, growth.min_node, dimensions, thresholds)
    return dimensions, thresholds


@kernel
def _grow(
    columns: Floats,
    labels: Indices,
    classes: int,
    members: Indices,
    tried: Indices,
    picks: Doubles,
    min_node: int,
    dimensions: Indices,
    thresholds: Floats,
) -> None:
    """Split nodes in breadth-first order. Node i owns `members[starts[i]:ends[i]]`."""
    starts, ends = np.zeros(2 * len(thresholds), np.int64), np.zeros(2 * len(thresholds), np.int64)
    ends[1] = len(members)
    for node in range(1, len(thresholds)):
        own = members[starts[node] : ends[node]]
        if len(own) < min_node:
            continue
        dimension, threshold = best_split(columns, labels, classes, own, tried[node], picks[node])
        if threshold == np.inf:
            continue
        dimensions[node], thresholds[node] = dimension, threshold
        goes_right = columns[dimension][own] > threshold
        left, right = own[~goes_right], own[goes_right]
        own[: len(left)], own[len(left) :] = left, right
        starts[2 * node], ends[2 * node] = starts[node], starts[node] + len(left)
        starts[2 * node + 1], ends[2 * node + 1] = starts[node] + len(left), ends[node]


@kernel
def best_split(
    columns: Floats, labels: Indices, classes: int, members: Indices, tried: Indices, picks: Doubles
) -> tuple[int, float]:
    """Return the candidate that maximizes eq. 2.1, or an infinite threshold if none parts the members.

    The thresholds for `tried[i]` are the values of the members at the relative places `picks[i]`.
    """
    best_dimension, best_threshold, least_entropy = 0, np.inf, np.inf
    own_labels = labels[members]
    values, bins = np.empty(len(members), np.float32), np.empty(len(members), np.int32)
    for i, dimension in enumerate(tried):
        column = columns[dimension]
        for m in range(len(members)):
            values[m] = column[np.uint32(members[m])]
        candidates = np.sort(values[(picks[i] * len(members)).astype(np.int64)])
        bins[:] = 0
        for candidate in candidates:
            for m in range(len(members)):
                bins[m] += values[m] > candidate
        histogram = np.zeros((len(candidates) + 1, classes), np.int32)
        for m in range(len(members)):
            histogram[np.uint32(bins[m]), np.uint32(own_labels[m])] += 1

        left, right = np.zeros(classes, np.int64), histogram.sum(axis=0)
        for k, candidate in enumerate(candidates):
            left += histogram[k]
            right -= histogram[k]
            entropy = _total_entropy(left) + _total_entropy(right)
            if entropy < least_entropy and right.any():
                best_dimension, best_threshold, least_entropy = dimension, candidate, entropy
    return best_dimension, best_threshold


@kernel
def _total_entropy(counts: Counts) -> float:
    """Eq. 2.2, with the minus sign that the thesis omits, times the number of patches."""
    total, entropy = 0, 0.0
    for count in counts:
        if count:
            total += count
            entropy -= count * math.log(count)
    return entropy + total * math.log(max(total, 1))
