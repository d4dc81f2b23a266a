"""The thesis's baseline from stock parts: VLFeat dense SIFT, PCA, and a scikit-learn GMM for each class."""

import time
import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from benchmarks import vlfeat
from patchwood.arrays import Floats
from patchwood.compute import ComputePool
from patchwood.features.extractors import Sift
from patchwood.features.pca import Projection
from patchwood.model.examples import Example
from patchwood.pictures.decode import decode

warnings.filterwarnings("ignore", category=ConvergenceWarning)


def describe(data: bytes) -> Floats:
    return vlfeat.dense_sift(decode(data, Sift().area))


class GmmClassifier:
    """At its fastest: float32 throughout, and one class to a core."""

    def __init__(self, examples: list[Example], seed: int, pool: ComputePool) -> None:
        self.labels = sorted({example.label for example in examples})
        self._projection = Projection.fit(np.vstack([describe(e.read())[::10].copy() for e in examples]), 64)
        patches = [
            np.vstack([self._projection(describe(e.read())) for e in examples if e.label == label])
            for label in self.labels
        ]

        def fit(own: Floats) -> GaussianMixture:
            options = {"max_iter": 10, "tol": 0, "init_params": "random_from_data", "reg_covar": 1e-4}
            return GaussianMixture(512, covariance_type="diag", random_state=seed, **options).fit(own)

        start = time.perf_counter()
        self._mixtures = list(pool.map(fit, patches))
        self.fit_seconds = time.perf_counter() - start

    def predict(self, data: bytes) -> str:
        patches = self._projection(describe(data))
        return self.labels[int(np.argmax([mixture.score(patches) for mixture in self._mixtures]))]
