"""The default model beside a DINOv2 linear probe: the time to train, to retrain and to classify, on all cores."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import joblib

from benchmarks import common
from benchmarks.auto import SIZES, draw_split
from benchmarks.probe import Probe, exact_network
from benchmarks.served import fresh_server, run_job, upload
from patchwood.compute import ComputePool
from patchwood.model.examples import Example

Result = TypeVar("Result")

_TIMED_PICTURES = 90
_ADDED_PICTURES = 10


def timed(work: Callable[[list[Example]], Result], examples: list[Example]) -> tuple[Result, float]:
    """Nothing is cached from before."""
    start = time.perf_counter()
    return work([replace(example, cache={}) for example in examples]), round(time.perf_counter() - start, 1)


def compare(training: list[Example], test: list[Example], pool: ComputePool) -> dict[str, float]:
    model, seconds = timed(lambda examples: common.fit(examples, pool, method="auto"), training)
    probe, peer_seconds = timed(lambda examples: Probe(examples, pool), training)
    files = [example.read() for example in test[:: len(test) // _TIMED_PICTURES]]
    batch = common.compare(
        lambda batch: list(pool.stream(model.predict, batch)),
        lambda batch: list(pool.stream(probe.predict, batch)),
        [files],
    )
    return {
        "training_seconds": seconds,
        "peer_training_seconds": peer_seconds,
        "pictures_a_second": round(1000 * len(files) / batch["ms"], 1),
        "peer_pictures_a_second": round(1000 * len(files) / batch["peer_ms"], 1),
        "ratio": batch["ratio"],
    }


def retrain(training: list[Example], added: list[Example]) -> dict[str, float]:
    """Whole jobs, through a real server."""
    with fresh_server([training[0], added[-1]], "auto") as server:
        upload(server.client, "scenes", training)
        first = run_job(server, "scenes")
        upload(server.client, "scenes", added)
        again = run_job(server, "scenes")
        size = server.client.get("/v1/models/scenes/versions/2").json()["size"]
    return {"first": first.seconds, "again": again.seconds, "worker_mb": again.worker_peak_mb, "file_mb": size // 10**6}


def main() -> None:
    data = common.arguments(__doc__, f"a folder that holds {', '.join(SIZES)}").parse_args().data
    sets = {name: common.read_classes(data / name) for name in SIZES}
    # Loading the networks and the libraries is left out of both sides' times.
    exact_network()
    pool = ComputePool(joblib.cpu_count())
    common.fit(draw_split("beans", sets["beans"], 2, 1)[0], pool, method="auto")

    figures = {}
    for name, size in ((name, size) for name, sizes in SIZES.items() for size in sizes if size >= 30):
        figures[f"{name}, {size} a class"] = own = compare(*draw_split(name, sets[name], size, 0), pool)
        print(name, size, own, flush=True)
    training, test = draw_split("scenes15", sets["scenes15"], 100, 0)
    figures["retraining"] = retrain(training, test[:: len(test) // _ADDED_PICTURES])
    common.save("auto_speed", figures)


if __name__ == "__main__":
    main()
