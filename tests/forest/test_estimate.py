import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from patchwood.forest.estimate import Prior, leaf_gaussians, leaf_probabilities
from patchwood.forest.trees import Trees
from patchwood.forest.weights import mean_weights, path_weights
from tests.forest import plain

strengths = st.sampled_from([0.0, 0.5, 20.0, 3000.0])


def gaussians(case, prior):
    """(classes, leaves, 2, dimensions), in the first tree."""
    return leaf_gaussians(case.trees.is_split[0], case.statistics.counts[:, 0], case.statistics.moments[:, 0], prior)


@given(plain.cases, strengths, strengths, st.sampled_from([0.01, 0.3]))
def test_the_kernel_is_algorithm_2(case, tau, xi, variance_floor):
    floor = variance_floor * np.vstack(case.patches).var(axis=0)
    paths = [plain.path(case.trees, 0, leaf, case.patches[-1]) for leaf in range(case.trees.leaves)]
    expected = [plain.hierarchical_map(held, tau, xi, floor) for held in paths]
    np.testing.assert_allclose(gaussians(case, Prior(tau, xi, variance_floor))[-1], expected, rtol=1e-3, atol=1e-4)


@given(plain.cases, strengths)
def test_weights_sum_to_one(case, tau):
    counts = case.statistics.counts[0]
    weights = path_weights(case.trees, counts, tau).weights
    assert weights.min() >= 0
    np.testing.assert_allclose(weights.sum(axis=2), 1)
    np.testing.assert_allclose(mean_weights(case.trees, counts, tau).weights.sum(), 1)


@given(plain.cases, strengths)
def test_eq_3_9_equals_the_recursion(case, tau):
    means = gaussians(case, Prior(tau, 1.0, 0.0))[0, :, 0]
    levels = path_weights(case.trees, case.statistics.counts[0], tau)
    for leaf in set(case.trees.find_leaves(np.vstack(case.patches))[0]):
        held = plain.path(case.trees, 0, leaf, case.patches[0])
        weights, counts = levels.of_leaf(0, leaf)
        assert counts.tolist() == [len(own) for own in held] + [0] * (case.trees.depth + 1 - len(held))
        weighted = sum(weights[level] * own.mean(axis=0) for level, own in enumerate(held) if len(own))
        np.testing.assert_allclose(means[leaf], weighted, atol=1e-4)


@given(st.integers(0, 999), strengths, strengths)
def test_an_empty_node_equals_its_parent(seed, tau, xi):
    case = plain.make_case(seed, depth=4, classes=1, count=12)
    trees, (counts, moments) = case.trees, (case.statistics.counts[:, 0], case.statistics.moments[:, 0])
    empty = np.flatnonzero(counts[0] == 0)
    assume(len(empty))
    above = Trees(trees.dimensions[:, :8], trees.thresholds[:, :8])
    prior = Prior(tau, xi, 0.01)

    parents = leaf_gaussians(
        above.is_split[0], counts[:, ::2] + counts[:, 1::2], moments[:, ::2] + moments[:, 1::2], prior
    )

    np.testing.assert_allclose(gaussians(case, prior)[0, empty], parents[0, empty // 2], rtol=1e-5)


@given(st.integers(0, 999))
def test_much_data_gives_the_ml_estimate(seed):
    case = plain.make_case(seed, depth=2, classes=1, count=100_000)
    estimates = gaussians(case, Prior(10.0, 10.0, 0.0))[0]
    for leaf in np.flatnonzero(case.statistics.counts[0, 0] > 10_000):
        own = plain.path(case.trees, 0, leaf, case.patches[0])[-1]
        np.testing.assert_allclose(estimates[leaf], [own.mean(axis=0), own.var(axis=0)], atol=0.005)


def test_the_histogram_is_each_class_s_smoothed_share():
    probabilities = leaf_probabilities(np.array([[6, 1, 0], [0, 3, 14]]))
    np.testing.assert_allclose(probabilities, [[0.7, 0.2, 0.1], [0.05, 0.2, 0.75]], rtol=1e-6)
