"""The very first start, which compiles the kernels. Requests must find none left to compile."""

import os
from collections.abc import Iterator
from time import perf_counter
from unittest.mock import patch

from benchmarks.speed.bench import METHODS, Bench
from benchmarks.speed.floors import SERVER_LIBRARIES, import_only
from benchmarks.speed.results import Row
from benchmarks.speed.timing import milliseconds
from patchwood.demo.local_server import local_server


def measure(bench: Bench) -> Iterator[Row]:
    models = {method: bench.trained(method).file for method in (*METHODS, "subcategory")}
    kernels, file = bench.folder(), bench.files(1)[0]
    imports, begun = milliseconds(import_only, SERVER_LIBRARIES), perf_counter()
    # Without a worker, whatever is in the cache was compiled by the server.
    with patch.dict(os.environ, NUMBA_CACHE_DIR=str(kernels)), local_server(bench.folder(), workers=0) as server:
        ready, before = perf_counter(), len(list(kernels.rglob("*.nbc")))
        with server.connect() as client:
            for name, model in models.items():
                client.import_model(name, model)
                client.classify(name, file)
            for name in METHODS:
                client.explain(name, file)
    after = len(list(kernels.rglob("*.nbc"))) - before
    yield Row("The very first start to ready", 1000 * (ready - begun), "importing its libraries", imports)
    yield Row("Compiled by the first requests", after, "compiled before ready", before, 0, "kernels")
