import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patchwood.forest.grow import Growth, best_split, grow_tree
from patchwood.forest.trees import Trees
from tests.forest import plain


def impurity(labels):
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    return -np.sum(shares * np.log(shares))


def gain(labels, goes_right):
    return impurity(labels) - sum(side.mean() * impurity(labels[side]) for side in (goes_right, ~goes_right))


def labelled_columns(seed, count):
    random = np.random.default_rng(seed)
    labels = random.integers(0, 3, count, dtype=np.int32)
    return (random.normal(size=(6, count)) + labels * random.random((6, 1))).round(1).astype(np.float32), labels


@given(plain.cases)
def test_patches_reach_the_leaves_of_a_plain_descent(case):
    patches = case.patches[0]
    expected = [[plain.leaf_of(case.trees, tree, patch) for patch in patches] for tree in range(case.trees.count)]
    assert case.trees.find_leaves(patches).tolist() == expected


@given(plain.cases)
def test_statistics_are_the_leaves_counts_sums_and_squares(case):
    patches = case.patches[-1]
    inside = case.trees.find_leaves(patches)[:, None] == np.arange(case.trees.leaves)[:, None]
    assert np.array_equal(case.statistics.counts[-1], inside.sum(axis=2))
    expected = np.stack([inside @ patches, inside @ patches**2], axis=2)
    np.testing.assert_allclose(case.statistics.moments[-1], expected, rtol=1e-4, atol=1e-4)


@given(st.integers(0, 999), st.integers(20, 200))
def test_the_split_is_the_candidate_with_the_greatest_gain(seed, count):
    columns, labels = labelled_columns(seed, count)
    members, tried = np.arange(0, count, 2, dtype=np.int32), np.array([4, 0, 2], np.int32)
    picks = np.random.default_rng(seed).random((3, 5))
    own = columns[:, members]
    candidates = [
        own[d] > own[d, int(pick * len(members))] for d, row in zip(tried, picks, strict=True) for pick in row
    ]

    dimension, threshold = best_split(columns, labels, 3, members, tried, picks)

    best = max(gain(labels[members], goes_right) for goes_right in candidates if goes_right.any())
    assert gain(labels[members], own[dimension] > threshold) == pytest.approx(best)


@given(st.integers(0, 999), st.integers(2, 60))
def test_growth_splits_exactly_the_nodes_that_are_large_enough(seed, min_node):
    columns, labels = labelled_columns(seed, 200)
    columns += np.random.default_rng(seed).normal(0, 0.01, columns.shape).astype(np.float32)  # No ties.
    dimensions, thresholds = grow_tree(columns, labels, Growth(5, min_node, 1, 6, 8), np.random.default_rng(seed))

    held = {1: np.arange(200)}
    for node in range(1, 32):
        assert np.isfinite(thresholds[node]) == (len(held.get(node, ())) >= min_node)
        if np.isfinite(thresholds[node]):
            goes_right = columns[dimensions[node], held[node]] > thresholds[node]
            assert 0 < goes_right.sum() < len(goes_right)
            held[2 * node], held[2 * node + 1] = held[node][~goes_right], held[node][goes_right]


def test_each_tree_has_its_own_subset():
    columns, labels = np.arange(1000, dtype=np.float32)[None], np.arange(1000, dtype=np.int32) % 2
    growth = Growth(depth=12, min_node=2, subset=0.01, split_dimensions=1, split_thresholds=32)
    grown = [grow_tree(columns, labels, growth, np.random.default_rng(seed)) for seed in range(2)]
    trees = Trees(*map(np.stack, zip(*grown, strict=True)))
    assert trees.is_split.sum(axis=1).tolist() == [9, 9]  # Ten patches each.
    assert set(trees.thresholds[0]) != set(trees.thresholds[1])


def test_identical_patches_are_not_split():
    columns, labels = np.ones((3, 50), np.float32), np.arange(50, dtype=np.int32) % 2
    assert np.isinf(grow_tree(columns, labels, Growth(3, 2, 1, 3, 4), np.random.default_rng(0))[1]).all()
