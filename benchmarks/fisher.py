"""`auto` on SIFT beside VLFeat's dense SIFT and Fisher vectors with a linear SVM, on Fifteen Scenes."""

import os

import joblib
import numpy as np
from sklearn.mixture import GaussianMixture
from sklearn.svm import LinearSVC

from benchmarks import common, vlfeat
from benchmarks.auto import draw_split
from benchmarks.gmm import describe
from patchwood.arrays import Floats
from patchwood.compute import ComputePool
from patchwood.features.pca import Projection
from patchwood.model.examples import Example

_SIZES = (1, 5, 30, 100)
_RUNS = 5


class FisherSvm:
    def __init__(self, examples: list[Example], pool: ComputePool) -> None:
        sample = np.vstack([describe(example.read())[::50].copy() for example in examples])
        self._projection = Projection.fit(sample, 64)
        options = {"max_iter": 20, "init_params": "random_from_data", "reg_covar": 1e-4, "random_state": 0}
        mixture = GaussianMixture(256, covariance_type="diag", **options).fit(self._projection(sample))
        parts = mixture.means_, mixture.covariances_, mixture.weights_
        self._mixture = [np.ascontiguousarray(part, np.float32) for part in parts]
        vectors = list(pool.stream(lambda example: self._encode(example.read()), examples))
        svm = LinearSVC().fit(vectors, [example.label for example in examples])
        self._labels, self._weights, self._biases = svm.classes_, svm.coef_.astype(np.float32), svm.intercept_

    def predict(self, data: bytes) -> str:
        return str(self._labels[(self._weights @ self._encode(data) + self._biases).argmax()])

    def _encode(self, data: bytes) -> Floats:
        return vlfeat.fisher_vector(self._projection(describe(data)), *self._mixture)


def main() -> None:
    classes = common.read_classes(common.arguments(__doc__, "the Fifteen Scenes folder").parse_args().data)
    pool = ComputePool(joblib.cpu_count())
    accuracy: dict[int, list[float]] = {size: [] for size in _SIZES}
    for size in _SIZES:
        for seed in range(_RUNS):
            training, test = draw_split("scenes15", classes, size, seed)
            model = common.fit(training, pool, seed, "auto", features="sift")
            labels = (answer.label for answer in common.predict(model, test, pool))
            accuracy[size].append(round(common.percent_right(labels, test), 2))
        print(f"{size} a class: {np.mean(accuracy[size]):.1f}%", flush=True)

    peer, files = FisherSvm(training, pool), [example.read() for example in test]
    peer_accuracy = round(common.percent_right(pool.map(peer.predict, files), test), 2)
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    speed = common.compare(model.predict, peer.predict, files[::5])
    common.save("fisher", {"accuracy": accuracy, "peer_accuracy_in_last_run": peer_accuracy, "bytes_to_label": speed})


if __name__ == "__main__":
    main()
