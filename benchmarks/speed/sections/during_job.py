"""A request's time while a job trains on the same cores."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import numpy as np

from benchmarks.served import run_job
from benchmarks.speed.bench import METHODS, Bench
from benchmarks.speed.results import Row
from benchmarks.speed.timing import milliseconds

# Requests with no gaps would starve the job, whose priority is lower.
_GAP_SECONDS = 0.02


def measure(bench: Bench) -> Iterator[Row]:
    files = bench.files(45)
    for method in METHODS:
        bench.trained(method)

    def request(model: str, file: bytes) -> float:
        time.sleep(_GAP_SECONDS)
        return milliseconds(bench.lean.classify, model, file)

    for method in METHODS:
        request(method, files[0])
        idle = [request(method, file) for file in files]
        with ThreadPoolExecutor(1) as thread:
            job = thread.submit(run_job, bench.server, "forest", model="beside", method="forest")
            busy, waiting = [], cycle(files)
            while not job.done():
                busy.append(request(method, next(waiting)))
            job.result()
        for name, percent in {"median": 50, "99th percentile": 99}.items():
            during, alone = (float(np.percentile(times, percent)) for times in (busy, idle))
            yield Row(f"A request while a job trains, `{method}`, {name}", during, "an idle server", alone)
