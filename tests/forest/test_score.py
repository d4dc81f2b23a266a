import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from patchwood.forest.overlap import LeafOverlap
from patchwood.forest.score import allow_for_clutter, log_densities
from patchwood.forest.tables import Tables
from tests.forest import plain


def random_gaussians(case):
    """(trees, classes, leaves, 2, dimensions), and their tables."""
    classes, trees, leaves, _, dimensions = case.statistics.moments.shape
    gaussians = np.random.default_rng(0).normal(size=(trees, classes, leaves, 2, dimensions)).astype(np.float32)
    gaussians[..., 1, :] = np.exp(gaussians[..., 1, :])
    tables = Tables.empty(classes, case.trees, dimensions)
    for tree in range(trees):
        tables.set_gaussians(tree, gaussians[tree])
    return gaussians, tables


def unpacked(tables):
    """The Gaussians that the tables hold, after their rounding."""
    words = tables.words.transpose(1, 0, 4, 2, 3)
    words = words.reshape(len(words), -1, *words.shape[3:])[:, : tables.classes]
    scale, shift = ((half).view(np.float32).astype(float) for half in (words & 0xFFFF0000, words << 16))
    return np.stack([-shift / scale, 0.5 / scale**2], axis=3)


@given(plain.cases)
def test_the_tables_round_the_gaussians_only_slightly(case):
    gaussians, tables = random_gaussians(case)
    np.testing.assert_allclose(unpacked(tables), gaussians, rtol=0.008)


@given(plain.cases, st.sampled_from([1, 100]))
def test_densities_are_averaged_over_the_trees(case, spread):
    _, tables = random_gaussians(case)
    patches = case.patches[0] * spread
    leaves = case.trees.find_leaves(patches)
    reached = np.array([own[:, leaves[tree]] for tree, own in enumerate(unpacked(tables))])
    means, variances = reached[..., 0, :], reached[..., 1, :]
    by_tree = -0.5 * np.sum((patches - means) ** 2 / variances + np.log(2 * np.pi * variances), axis=-1)

    expected = np.logaddexp.reduce(by_tree, axis=0) - np.log(case.trees.count)

    np.testing.assert_allclose(log_densities(tables, patches, leaves), expected, rtol=1e-4, atol=1e-4)


@given(plain.cases)
def test_histograms_are_averaged_over_the_trees(case):
    classes, trees, leaf_count = case.statistics.counts.shape
    probabilities = np.random.default_rng(0).uniform(0.01, 1, (trees, classes, leaf_count)).astype(np.float32)
    tables = Tables.empty(classes, case.trees, 0)
    for tree in range(trees):
        tables.set_probabilities(tree, probabilities[tree])
    leaves = case.trees.find_leaves(case.patches[0])

    expected = np.log(np.mean([probabilities[tree][:, leaves[tree]] for tree in range(trees)], axis=0))

    np.testing.assert_allclose(log_densities(tables, case.patches[0], leaves), expected, atol=1e-4)


@given(st.integers(0, 999), st.sampled_from([0.0, 0.001, 0.5]), st.sampled_from([1, 100]))
def test_clutter_mixes_in_the_mean_density(seed, clutter, spread):
    logs = np.random.default_rng(seed).normal(0, spread, (4, 700)).astype(np.float32)
    densities = np.exp(logs.astype(float))
    expected = np.log((1 - clutter) * densities + clutter * densities.mean(axis=0))
    np.testing.assert_allclose(allow_for_clutter(logs, clutter), expected, atol=2e-4)


@given(plain.cases)
def test_overlap_is_the_trees_mean_bhattacharyya_coefficient(case):
    shares = case.statistics.counts / len(case.patches[0])
    overlap = LeafOverlap(case.statistics.counts)(case.trees.find_leaves(case.patches[0]))
    np.testing.assert_allclose(overlap, np.sqrt(shares * shares[0]).sum(axis=2).mean(axis=1), rtol=1e-5)
