"""Principal component analysis of descriptors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from patchwood.arrays import Floats


@dataclass(frozen=True)
class Projection:
    """A map onto the leading principal axes, centred on the mean."""

    mean: Floats  # (inputs,)
    axes: Floats  # (inputs, outputs)

    @classmethod
    def fit(cls, samples: Floats, dimensions: int) -> Self:
        """Find the `dimensions` directions along which the (n, inputs) samples vary most."""
        mean = samples.mean(axis=0, dtype=np.float64)
        covariance = (samples.T @ samples) / len(samples) - np.outer(mean, mean)
        axes = np.linalg.eigh(covariance).eigenvectors[:, ::-1][:, :dimensions]
        return cls(mean.astype(np.float32), np.ascontiguousarray(axes, np.float32))

    def __call__(self, descriptors: Floats) -> Floats:
        """Map (n, inputs) to (n, outputs)."""
        projected = descriptors @ self.axes
        projected -= self.mean @ self.axes
        return projected

    def columns(self, descriptors: Floats, count: int) -> Floats:
        """Map (n, inputs) to the first (count, n) outputs, for work that goes through one dimension at a time."""
        projected = self.axes[:, :count].T @ descriptors.T
        projected -= (self.mean @ self.axes)[:count, None]
        return projected
