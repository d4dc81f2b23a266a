"""The forest beside VLFeat and 512-component GMMs on Fifteen Scenes: accuracy, training time and speed."""

import json
import os
from typing import Any

import joblib

from benchmarks import vlfeat
from benchmarks.common import RESULTS, arguments, compare, fit, percent_right, read_classes, save, split
from benchmarks.gmm import GmmClassifier
from benchmarks.scenes import SIZES, TEST_SIZE
from benchmarks.served import fresh_server, run_job, upload
from patchwood.compute import ComputePool
from patchwood.features.extractors import Sift
from patchwood.features.sift import dense_sift
from patchwood.model.examples import Example
from patchwood.model.model import Model
from patchwood.pictures.decode import decode

_SEED = 0
_ROUNDS = 3


def compare_training(examples: list[Example], gmm: GmmClassifier) -> dict[str, Any]:
    """Our side is a whole job, with its features and cross-validation; the peer's is the fit alone."""
    with fresh_server(examples) as server:
        upload(server.client, "scenes", examples)
        jobs = sorted(run_job(server, "scenes", method="forest", seed=seed) for seed in range(_ROUNDS))
    seconds = jobs[_ROUNDS // 2].seconds
    return {
        "pictures": len(examples),
        "seconds": seconds,
        "peer_seconds": round(gmm.fit_seconds, 1),
        "ratio": round(gmm.fit_seconds / seconds, 1),
        "worker_peak_mb": max(job.worker_peak_mb for job in jobs),
    }


def compare_on_one_core(model: Model, gmm: GmmClassifier, examples: list[Example]) -> dict[str, Any]:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    files = [example.read() for example in examples]
    pictures = [decode(data, Sift().area) for data in files]
    return {
        "bytes_to_label": compare(model.predict, gmm.predict, files),
        "dense_sift": compare(lambda pixels: dense_sift(pixels, 20, 5), vlfeat.dense_sift, pictures),
    }


def main() -> None:
    parser = arguments(__doc__, "the Fifteen Scenes folder")
    parser.add_argument("--speed-only", action="store_true", help="keep the GMMs' recorded accuracy at smaller sizes")
    options = parser.parse_args()
    classes, pool = read_classes(options.data), ComputePool(joblib.cpu_count())
    accuracy = json.loads((RESULTS / "peers.json").read_text())["gmm_accuracy"] if options.speed_only else {}
    for size in SIZES[-1:] if options.speed_only else SIZES:
        training, test = split(classes, size, TEST_SIZE, _SEED)
        gmm = GmmClassifier(training, _SEED, pool)
        accuracy[str(size)] = round(percent_right(pool.map(gmm.predict, [e.read() for e in test]), test), 1)
        print(f"GMM, {size} a class: {accuracy[str(size)]}%, fitted in {gmm.fit_seconds:.0f} s", flush=True)

    figures = {"gmm_accuracy": accuracy, "training": compare_training(training, gmm)}
    figures |= compare_on_one_core(fit(training, pool), gmm, test[::5])
    save("peers", figures)


if __name__ == "__main__":
    main()
