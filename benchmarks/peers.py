"""The forest beside VLFeat and 512-component GMMs on Fifteen Scenes: accuracy and training time."""

import json
from typing import Any

import joblib

from benchmarks.common import RESULTS, arguments, percent_right, read_classes, save, split
from benchmarks.gmm import GmmClassifier
from benchmarks.scenes import SIZES, TEST_SIZE
from benchmarks.served import fresh_server, run_job, upload
from patchwood.compute import ComputePool
from patchwood.model.examples import Example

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


def main() -> None:
    parser = arguments(__doc__, "the Fifteen Scenes folder")
    parser.add_argument("--time-only", action="store_true", help="keep the GMMs' recorded accuracy at smaller sizes")
    options = parser.parse_args()
    classes, pool = read_classes(options.data), ComputePool(joblib.cpu_count())
    accuracy = json.loads((RESULTS / "peers.json").read_text())["gmm_accuracy"] if options.time_only else {}
    for size in SIZES[-1:] if options.time_only else SIZES:
        training, test = split(classes, size, TEST_SIZE, _SEED)
        gmm = GmmClassifier(training, _SEED, pool)
        accuracy[str(size)] = round(percent_right(pool.map(gmm.predict, [e.read() for e in test]), test), 1)
        print(f"GMM, {size} a class: {accuracy[str(size)]}%, fitted in {gmm.fit_seconds:.0f} s", flush=True)

    save("peers", {"gmm_accuracy": accuracy, "training": compare_training(training, gmm)})


if __name__ == "__main__":
    main()
