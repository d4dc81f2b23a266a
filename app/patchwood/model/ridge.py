"""Kernel ridge regression onto the classes, in time and memory that grow linearly with the pictures.

A class's score is Σ αⱼ · k(x, xⱼ) over a bounded number of landmark pictures xⱼ (Nyström's method). With K between
all pictures and the landmarks, K₀ among the landmarks, and weights W that make all classes count the same,

    (KᵀWK + λK₀) α = KᵀWY,    or just    (K₀ + λW⁻¹) α = Y    while all pictures are landmarks.
"""

from collections.abc import Callable
from itertools import chain, islice

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from patchwood.arrays import Doubles, Floats
from patchwood.model.examples import Example, spread_over_classes
from patchwood.model.scorer import Training

Kernel = Callable[[Floats], Floats]  # From n pictures' vectors to (n, landmarks).

_BLOCK = 256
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

    vectors = training.during(0, 1, "fitting the head").each(encode, examples)
    first = next(vectors)
    # Filled in place, since a list of them would take as much memory again.
    landmarks = np.fromiter(chain([first], vectors), (np.float32, first.shape), min(most_landmarks, len(examples)))
    kernel = kernel_around(landmarks)
    among = kernel(landmarks).astype(np.float64)
    if len(landmarks) == len(examples):
        return landmarks, _solve(among, penalty / weights, targets[truth])

    left, right, block, done = penalty * among, np.zeros((len(landmarks), classes)), among, 0
    while True:
        own = slice(done, done := done + len(block))
        roots = np.sqrt(weights[own])[:, None]
        weighted = block * roots
        left += weighted.T @ weighted
        right += weighted.T @ (targets[truth[own]] * roots)
        if done == len(examples):
            return landmarks, _solve(left, _JITTER * left.diagonal(), right)
        block = kernel(np.stack(list(islice(vectors, _BLOCK)))).astype(np.float64)


def _solve(matrix: Doubles, diagonal: Doubles, right: Doubles) -> Floats:
    matrix[np.diag_indices_from(matrix)] += diagonal
    return np.ascontiguousarray(cho_solve(cho_factor(matrix.T, overwrite_a=True), right), np.float32)
