"""A first and a second job of the default model on 1,500 scenes, beside training a DINOv2 linear probe on them."""

import time

import joblib

from benchmarks import common
from benchmarks.auto import draw_split
from benchmarks.probe import Probe, exact_network
from benchmarks.served import fresh_server, run_job, upload
from patchwood.compute import ComputePool

_ADDED_PICTURES = 10


def main() -> None:
    data = common.arguments(__doc__, "the Fifteen Scenes folder").parse_args().data
    training, test = draw_split("scenes15", common.read_classes(data), 100, 0)
    with fresh_server(training, "auto") as server:
        upload(server.client, "scenes", training)
        first = run_job(server, "scenes")
        upload(server.client, "scenes", test[:: len(test) // _ADDED_PICTURES])
        again = run_job(server, "scenes")
        size = server.client.get("/v1/models/scenes/versions/2").json()["size"]
    exact_network()
    start = time.perf_counter()
    Probe(training, ComputePool(joblib.cpu_count()))
    seconds = {"first": first.seconds, "again": again.seconds, "peer": round(time.perf_counter() - start, 1)}
    common.save("auto_training", {"seconds": seconds, "worker_mb": again.worker_peak_mb, "file_mb": size // 10**6})


if __name__ == "__main__":
    main()
