"""The space in which a forest works: a patch's principal components and, if wanted, its place in the picture."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from patchwood.arrays import Arrays, Floats, checked
from patchwood.features.extractors import Descriptors, Extractor
from patchwood.features.pca import Projection

POSITION_DIMENSIONS = 2


@dataclass(frozen=True)
class PatchSpace:
    projection: Projection
    has_positions: bool

    @property
    def dimensions(self) -> int:
        return int(self.projection.axes.shape[1]) + POSITION_DIMENSIONS * self.has_positions

    def __call__(self, descriptors: Descriptors) -> Floats:
        """Return (patches, dimensions), with the place first."""
        components = self.projection(descriptors.patches)
        return np.hstack([positions(descriptors), components]) if self.has_positions else components

    def to_arrays(self) -> Arrays:
        return vars(self.projection) | {"has_positions": np.array([self.has_positions])}

    @classmethod
    def from_arrays(cls, arrays: Arrays, extractor: Extractor) -> Self:
        if not extractor.patches:
            raise ValueError(f"the features `{extractor.name}` have no patches")
        mean = checked(arrays, "mean", np.float32, extractor.dimensions)
        projection = Projection(mean, checked(arrays, "axes", np.float32, extractor.dimensions, None))
        return cls(projection, bool(checked(arrays, "has_positions", np.bool_, 1)[0]))


def positions(descriptors: Descriptors) -> Floats:
    """Return (patches, 2): how far down and across each lies, from −½ to ½."""
    rows, columns = ((np.arange(side, dtype=np.float32) + 0.5) / side - 0.5 for side in descriptors.grid.shape[:2])
    return np.stack([rows.repeat(len(columns)), np.tile(columns, len(rows))], axis=1)
