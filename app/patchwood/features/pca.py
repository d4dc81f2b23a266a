"""Principal component analysis of descriptors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from patchwood.arrays import Doubles, Floats, strips
from patchwood.compute import Mapper

_STRIP = 8192


@dataclass(frozen=True)
class Projection:
    """A map onto the leading principal axes, centred on the mean."""

    mean: Floats  # (inputs,)
    axes: Floats  # (inputs, outputs)

    @classmethod
    def fit(cls, samples: Floats, dimensions: int, each: Mapper = map) -> Self:
        """Find the `dimensions` directions along which the (n, inputs) samples vary most."""

        def moments(rows: slice) -> Doubles:
            return np.vstack([samples[rows].sum(axis=0, dtype=np.float64), samples[rows].T @ samples[rows]])

        means = np.asarray(sum(each(moments, strips(len(samples), _STRIP)))) / len(samples)
        mean, covariance = means[0], means[1:] - np.outer(means[0], means[0])
        axes = np.linalg.eigh(covariance).eigenvectors[:, ::-1][:, :dimensions]
        return cls(mean.astype(np.float32), np.ascontiguousarray(axes, np.float32))

    def __call__(self, descriptors: Floats) -> Floats:
        """Map (n, inputs) to (n, outputs)."""
        projected = descriptors @ self.axes
        projected -= self.mean @ self.axes
        return projected

    def columns(self, descriptors: Floats, count: int, each: Mapper = map) -> Floats:
        """Map (n, inputs) to the first (count, n) outputs, for work that goes through one dimension at a time."""
        axes, centre = self.axes[:, :count].T, (self.mean @ self.axes)[:count, None]
        projected = np.empty((len(axes), len(descriptors)), np.float32)

        def project(rows: slice) -> None:
            np.subtract(axes @ descriptors[rows].T, centre, out=projected[:, rows])

        list(each(project, strips(len(descriptors), _STRIP)))
        return projected
