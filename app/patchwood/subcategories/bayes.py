"""Section 3: a Naive Bayes classifier between one group of pictures and the negatives, and their joint decision."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

import numpy as np

from patchwood.arrays import Doubles, Floats

Decision = Literal["mixture", "confident", "positive"]

# PCA needs several pictures an axis, or it describes those pictures and not their kind.
_PICTURES_PER_COMPONENT = 3
# Keeps densities finite for identical pictures, as a share of the features' variance and absolutely.
_RELATIVE_FLOOR, _FLOOR = 1e-3, 1e-6


class Shape(NamedTuple):
    """The choices that the paper leaves open."""

    components: int
    shared_variance: float  # How far each side's variance is drawn to the mean of both.
    residual: bool  # Whether the distance from the PCA subspace is a feature too.


class Classifiers(NamedTuple):
    """One or more classifiers, along the first axis. Side 0 is the group's, side 1 the negatives'."""

    centres: Floats  # (classifiers, dimensions)
    axes: Floats  # (classifiers, components, dimensions); unused ones are zero.
    means: Floats  # (classifiers, 2, components + 1); the last feature is the residual.
    variances: Floats  # Likewise.

    @classmethod
    def fit(cls, positives: Floats, negatives: Floats, shape: Shape) -> Self:
        both = np.concatenate([positives, negatives])
        centre = both.mean(axis=0)
        axes = np.zeros((shape.components, len(centre)), np.float32)
        used = min(shape.components, max(len(both) // _PICTURES_PER_COMPONENT, 1))
        axes[:used] = _principal_axes(both - centre, used)

        features = _features(centre[None], axes[None], both)[0]
        features[:, -1] *= shape.residual
        sides = features[: len(positives)], features[len(positives) :]
        means, variances = np.stack([side.mean(axis=0) for side in sides]), np.stack([s.var(axis=0) for s in sides])
        variances += shape.shared_variance * (variances.mean(axis=0) - variances)
        variances = np.maximum(variances, _RELATIVE_FLOOR * features.var(axis=0) + _FLOOR)
        # An unused feature is the same on both sides, and so wide that no value of it is strange.
        variances[:, -1] += 0 if shape.residual else 1 / _FLOOR
        return cls(centre[None], axes[None], means[None], variances[None])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def judge(self, vectors: Floats) -> tuple[Doubles, Doubles]:
        """Return (classifiers, n) log-odds by eqs. 5 and 6, and mean squared deviations from the nearer side."""
        features = _features(self.centres, self.axes, vectors).astype(np.float64)
        squares = (features[:, None] - self.means[:, :, None]) ** 2 / self.variances[:, :, None]
        costs = (squares + np.log(self.variances[:, :, None])).sum(axis=3) / 2
        return costs[:, 1] - costs[:, 0], squares.mean(axis=3).min(axis=1)


def decide(log_odds: Doubles, sizes: Sequence[int], decision: Decision) -> tuple[Doubles, Doubles]:
    """Join the (groups, n) log-odds of one class's groups. Return the class's (n,), and each group's claim."""
    if decision == "mixture":
        claims = log_odds + np.log(np.divide(sizes, sum(sizes)))[:, None]
        return np.logaddexp.reduce(claims), claims
    deciding = (np.abs(log_odds) if decision == "confident" else log_odds).argmax(axis=0)
    return np.take_along_axis(log_odds, deciding[None], axis=0)[0], log_odds


def _principal_axes(centred: Floats, count: int) -> Floats:
    """Return (count, dimensions), through the pictures' products with each other where those are fewer."""
    from scipy.linalg import eigh  # Only training needs it, and it is slow to import.

    is_wide = len(centred) < centred.shape[1]
    products = centred @ centred.T if is_wide else centred.T @ centred
    vectors = eigh(products, subset_by_index=(len(products) - count, len(products) - 1))[1]
    return np.asarray(np.linalg.qr(centred.T @ vectors[:, ::-1] if is_wide else vectors[:, ::-1]).Q.T)


def _features(centres: Floats, axes: Floats, vectors: Floats) -> Floats:
    """Return (classifiers, n, components + 1): the coordinates, and the log of the squared length that they miss."""
    centred = vectors - centres[:, None]
    coordinates = centred @ axes.swapaxes(1, 2)
    missed = (centred**2).sum(axis=2, keepdims=True) - (coordinates**2).sum(axis=2, keepdims=True)
    return np.concatenate([coordinates, np.log(np.maximum(missed, 0) + np.float32(1e-3))], axis=2)
