"""A discriminative head on views of the whole picture: ridge regression with a Gaussian kernel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt

from patchwood.arrays import Arrays, Floats, checked
from patchwood.features.extractors import Descriptors, Extractor
from patchwood.model.folds import LONGEST_BURST, count_units
from patchwood.model.ridge import fit_ridge
from patchwood.model.scorer import Scorer, Scores, Training

# Familiarity is the mean cosine to so many distinct pictures, since one alone may be alike by chance.
_NEIGHBOURS = 3
_SMALLEST_SPREAD = 1e-6


class KernelHeadParams(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    views: list[NonNegativeInt] = Field(min_length=1)
    penalty: float = 0.1
    landmarks: int = 2000
    neighbours: PositiveInt = _NEIGHBOURS  # In landmarks, of which each frame of a burst is one.


class _GaussianKernel:
    """Each view counts the same, in units of the landmarks' own spread, so the width suits any data."""

    def __init__(self, landmarks: Floats) -> None:
        """Take (landmarks, views, dimensions)."""
        self._centre = landmarks.mean(axis=0)
        spread = np.maximum(landmarks.var(axis=0).sum(axis=1, keepdims=True), _SMALLEST_SPREAD)
        self._scale = 1 / np.sqrt(spread * len(spread))
        self._points, self._halves = self._place(landmarks)

    def __call__(self, vectors: Floats, first: int = 0) -> Floats:
        points, halves = self._place(vectors)
        exponents: Floats = points @ self._points[first:].T
        exponents -= halves[:, None]
        exponents -= self._halves[first:]
        np.exp(exponents, out=exponents)
        return exponents

    def _place(self, vectors: Floats) -> tuple[Floats, Floats]:
        points = ((vectors - self._centre) * self._scale).reshape(len(vectors), -1)
        return points, np.einsum("ij,ij->i", points, points) / 2


@dataclass
class KernelHead(Scorer):
    kind: ClassVar[str] = "kernel head"

    params: KernelHeadParams
    landmarks: Floats  # (landmarks, views, dimensions)
    coefficients: Floats  # (landmarks, classes)

    def __post_init__(self) -> None:
        self._kernel = _GaussianKernel(self.landmarks)

    @classmethod
    def fit(cls, params: KernelHeadParams, training: Training) -> Self:
        landmarks, coefficients = fit_ridge(
            lambda example: training.views(example)[params.views],
            _GaussianKernel,
            params.landmarks,
            params.penalty,
            training,
        )
        frames = np.clip(len(landmarks) / count_units(training.examples), 1, LONGEST_BURST)
        return cls(
            params.model_copy(update={"neighbours": round(_NEIGHBOURS * float(frames))}), landmarks, coefficients
        )

    @property
    def nbytes(self) -> int:
        return 2 * self.landmarks.nbytes + self.coefficients.nbytes

    def score(self, descriptors: Descriptors) -> Scores:
        return self.score_all([descriptors])[0]

    def score_all(self, pictures: Sequence[Descriptors]) -> list[Scores]:
        """Reading the landmarks takes longer than the arithmetic, and these pictures share one reading."""
        views = np.stack([descriptors.views[self.params.views] for descriptors in pictures])
        nearest = np.sort(views[:, 0] @ self.landmarks[:, 0].T)[:, -self.params.neighbours :]
        classes = (self._kernel(views) @ self.coefficients).astype(np.float64)
        return list(map(Scores, classes, nearest.mean(axis=1).tolist()))

    def to_arrays(self) -> Arrays:
        return {"landmarks": self.landmarks, "coefficients": self.coefficients}

    @classmethod
    def from_arrays(cls, params: Mapping[str, Any], arrays: Arrays, classes: int, extractor: Extractor) -> Self:
        known = KernelHeadParams(**params)
        if max(known.views) >= extractor.views:
            raise ValueError("`views` is out of range")
        landmarks = checked(arrays, "landmarks", np.float32, None, len(known.views), extractor.dimensions)
        return cls(known, landmarks, checked(arrays, "coefficients", np.float32, len(landmarks), classes))
