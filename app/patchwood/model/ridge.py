"""Kernel ridge regression onto the classes, in time and memory that grow linearly with the pictures.

A class's score is Σ αⱼ · k(x, xⱼ) over a bounded number of landmark pictures xⱼ (Nyström's method). With K between
all pictures and the landmarks, K₀ among the landmarks, and weights W that make all classes count the same,

    (KᵀWK + λK₀) α = KᵀWY,    or just    (K₀ + λW⁻¹) α = Y    while all pictures are landmarks.

Symmetric matrices are computed in strips of rows, from the diagonal on, so that the cores share the work.
"""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from patchwood.arrays import Doubles, Floats, strips
from patchwood.model.examples import Example, Examples, spread_over_classes
from patchwood.model.scorer import Training

Kernel = Callable[[Floats, int], Floats]  # From n pictures' vectors to (n, the landmarks from an index on).

_BATCH, _STRIP, _BLOCK = 32, 128, 2048
# Identical landmarks would leave the first system singular, as a share of its diagonal.
_JITTER = 1e-7


def fit_ridge(
    encode: Callable[[Example], Floats],
    kernel_around: Callable[[Floats], Kernel],
    most_landmarks: int,
    penalty: float,
    training: Training,
) -> tuple[Floats, Floats]:
    """Return the landmarks' vectors, and the (landmarks, classes) coefficients."""
    examples = spread_over_classes(training.examples, len(training.examples))
    truth, classes = training.classes_of(examples), len(training.labels)
    weights = len(truth) / (classes * np.bincount(truth)[truth])
    targets = np.eye(classes) - 1 / classes
    count = min(most_landmarks, len(examples))

    def reaching(start: float, end: float) -> Training:
        return training.during(start / len(examples), min(end / len(examples), 1), "fitting the head")

    vectors = reaching(0, count / 2).each(encode, examples[:count], _BATCH)
    first = next(vectors)
    landmarks = _stacked(chain([first], vectors), first, count)
    kernel = kernel_around(landmarks)
    among = np.zeros((count, count))
    _add_upper(among, lambda rows: kernel(landmarks[rows], rows.start), reaching(count / 2, count))
    if count == len(examples):
        return landmarks, reaching(count, count).run(lambda: _solve(among, penalty / weights, targets[truth]))

    among = np.triu(among) + np.triu(among, 1).T
    left, right = penalty * among, np.zeros((count, classes))

    def add(block: Doubles, start: int) -> None:
        own = slice(start, start + len(block))
        roots = np.sqrt(weights[own])[:, None]
        block *= roots
        right[:] += block.T @ (targets[truth[own]] * roots)
        _add_upper(left, lambda rows: block[:, rows].T @ block[:, rows.start :], reaching(own.stop, own.stop))

    def compare(some: Examples) -> Floats:
        return kernel(_stacked(map(encode, some), first, len(some)), 0)

    add(among, 0)
    for start in range(count, len(examples), _BLOCK):
        own = examples[start : start + _BLOCK]
        parts = reaching(start, start + _BLOCK).each(compare, [own[rows] for rows in strips(len(own), _STRIP)])
        add(np.concatenate(list(parts), dtype=np.float64), start)
    return landmarks, training.during(1, 1, "fitting the head").run(
        lambda: _solve(left, _JITTER * left.diagonal(), right)
    )


def _stacked(vectors: Iterator[Floats], like: Floats, count: int) -> Floats:
    """Filled in place, since a list of them would take as much memory again."""
    return np.fromiter(vectors, (np.float32, like.shape), count)


def _add_upper(matrix: Doubles, strip: Callable[[slice], Floats | Doubles], training: Training) -> None:
    def add(rows: slice) -> None:
        matrix[rows, rows.start :] += strip(rows)

    training.do_each(add, strips(len(matrix), _STRIP))


def _solve(matrix: Doubles, diagonal: Doubles, right: Doubles) -> Floats:
    """Only the upper triangle counts."""
    from scipy.linalg import cho_factor, cho_solve  # Only training needs it, and it is slow to import.

    matrix[np.diag_indices_from(matrix)] += diagonal
    factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return np.ascontiguousarray(cho_solve(factor, right, check_finite=False), np.float32)
