"""Each patch's log-density under each class, averaged over the forest as in eq. 4.1."""

import numpy as np

from patchwood.arrays import Floats, Indices, kernel
from patchwood.forest.lanes import WIDTH, add_square, load, load_pair, prefetch, store
from patchwood.forest.tables import Tables, Words

# A smaller term is lost in a float32 sum anyway, and a much smaller one is denormal and slow.
_NEGLIGIBLE_LOG = -24
# Columns that stay in the first-level cache between two passes over their rows.
_TILE = 512


def log_densities(tables: Tables, patches: Floats, leaves: Indices) -> Floats:
    """Return (classes, n) for (n, dimensions) patches that reached the (trees, n) leaves."""
    order = _order_by_leaf(leaves, tables.offsets.shape[2])
    by_tree = np.empty((len(leaves), len(patches) * WIDTH), np.float32)
    densities = np.empty((len(tables.words), WIDTH, len(patches)), np.float32)
    for block, (offsets, words) in enumerate(zip(tables.offsets, tables.words, strict=True)):
        _fill_costs(patches, leaves, order, offsets, words, by_tree)
        densities[block] = _log_mean_density(by_tree).reshape(-1, WIDTH).T
    return densities.reshape(-1, len(patches))[: tables.classes]


def allow_for_clutter(densities: Floats, clutter: float) -> Floats:
    """Mix each class's (classes, n) log-densities with the mean of all classes', at the weight `clutter`.

    A patch of background, unlike any that a class was trained on, then cannot veto that class.
    """
    if not clutter:
        return densities
    common = _log_mean_density(-densities)
    # No class exceeds the mean by more than their number, so this cannot overflow.
    ratios = np.exp(np.maximum(densities - common, _NEGLIGIBLE_LOG))
    mixed: Floats = np.log((1 - clutter) * ratios + clutter) + common
    return mixed


def _log_mean_density(costs: Floats) -> Floats:
    """log mean exp(−cost), down the rows."""
    least, total = _sum_relative_densities(costs)
    result: Floats = np.log(total / len(costs)) - least
    return result


@kernel
def _sum_relative_densities(costs: Floats) -> tuple[Floats, Floats]:
    rows, columns = costs.shape
    least, total = costs[0].copy(), np.zeros(columns, np.float32)
    for start in range(0, columns, _TILE):
        first, end = np.uintp(start), np.uintp(min(start + _TILE, columns))
        for row in range(1, rows):
            for i in range(first, end):
                least[i] = min(least[i], costs[row, i])
        for row in range(rows):
            for i in range(first, end):
                total[i] += _exp(max(least[i] - costs[row, i], np.float32(_NEGLIGIBLE_LOG)))
    return least, total


@kernel
def _exp(x: np.float32) -> np.float32:
    """exp(x / 32) by its series, to the 32nd power: within 0.00001 from −24 to 0. Unlike libm's, it vectorizes."""
    x *= np.float32(1 / 32)
    power = np.float32(1 / 24)
    for coefficient in (1 / 6, 1 / 2, 1.0, 1.0):
        power = power * x + np.float32(coefficient)
    for _ in range(5):
        power *= power
    return power


@kernel
def _order_by_leaf(leaves: Indices, leaf_count: int) -> Indices:
    """A counting sort of each tree's patches."""
    order = np.empty_like(leaves)
    for tree, reached in enumerate(leaves):
        places = np.zeros(leaf_count + 1, np.int32)
        for leaf in reached:
            places[leaf + 1] += 1
        places = np.cumsum(places)
        for patch, leaf in enumerate(reached):
            order[tree, places[leaf]] = patch
            places[leaf] += 1
    return order


@kernel
def _fill_costs(patches: Floats, leaves: Indices, order: Indices, offsets: Floats, words: Words, costs: Floats) -> None:
    """Fill (trees, n × WIDTH) with −log N for one block of classes.

    Patches come in the order of their leaves, so a leaf's table is read once, and four patches share each load.
    """
    count, dimensions = len(patches), words.shape[2]
    for tree in range(len(leaves)):
        queue, reached, out = order[tree], leaves[tree], costs[tree]
        at = 0
        while at < count:
            leaf = reached[queue[at]]
            last = at
            while last < min(at + 3, count - 1) and reached[queue[last + 1]] == leaf:
                last += 1
            # Short of four patches, the last one is repeated.
            a, b, c, d = queue[at], queue[min(at + 1, last)], queue[min(at + 2, last)], queue[last]
            xa, xb, xc, xd, table = patches[a], patches[b], patches[c], patches[d], words[tree, leaf]
            next_table = words[tree, reached[queue[min(last + 1, count - 1)]]]
            cost_a = cost_b = cost_c = cost_d = load(offsets[tree, leaf], 0)
            for k in range(dimensions):
                prefetch(next_table, k * WIDTH)
                scale, shift = load_pair(table, k * WIDTH)
                cost_a = add_square(cost_a, xa[k], scale, shift)
                cost_b = add_square(cost_b, xb[k], scale, shift)
                cost_c = add_square(cost_c, xc[k], scale, shift)
                cost_d = add_square(cost_d, xd[k], scale, shift)
            store(out, a * WIDTH, cost_a)
            store(out, b * WIDTH, cost_b)
            store(out, c * WIDTH, cost_c)
            store(out, d * WIDTH, cost_d)
            at = last + 1
