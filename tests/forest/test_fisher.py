import numpy as np

from patchwood.forest.estimate import Prior
from patchwood.forest.fisher import FisherCode
from patchwood.forest.statistics import Statistics
from patchwood.forest.trees import Trees


def test_the_vector_is_the_plain_formula_on_the_top_of_the_trees():
    random = np.random.default_rng(0)
    trees = Trees(np.tile(np.arange(8, dtype=np.int32), (3, 1)), random.normal(0, 0.3, (3, 8)).astype(np.float32))
    known, new = (random.normal(size=(count, 8)).astype(np.float32) for count in (4000, 50))
    statistics = Statistics.empty(2, trees, 8)
    for label, patches in enumerate(np.split(known, 2)):
        statistics.add(label, patches, trees.find_leaves(patches))

    expected = []
    for known_leaves, new_leaves in zip(*(trees.find_leaves(x)[:2] // 2 for x in (known, new)), strict=True):
        for leaf in range(4):
            own = known[known_leaves == leaf]
            z, share = (new[new_leaves == leaf] - own.mean(axis=0)) / own.std(axis=0), len(own) / len(known)
            expected += [z.sum(axis=0) / np.sqrt(share), (z**2 - 1).sum(axis=0) / np.sqrt(2 * share)]
    expected = np.sign(expected) * np.sqrt(np.abs(expected))

    vector = FisherCode.from_forest(trees, statistics, Prior(0, 0, 0), count=2, depth=2)(new)
    np.testing.assert_allclose(vector, expected.ravel() / np.linalg.norm(expected), atol=1e-3)
