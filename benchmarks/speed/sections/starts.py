"""A later start of `serve`, and the first request after it, after a job and after a promotion."""

from collections.abc import Iterator
from statistics import median
from time import perf_counter

from benchmarks.served import run_job, upload
from benchmarks.speed.bench import METHODS, Bench
from benchmarks.speed.floors import SERVER_LIBRARIES, import_only
from benchmarks.speed.lean import Lean
from benchmarks.speed.results import Row, beside
from benchmarks.speed.timing import milliseconds, take_turns, timed
from patchwood.demo.local_server import local_server
from patchwood.naming import Method

_IMPORTS = "importing its libraries"
_TRAINING = {"forest": 10, "auto": 2}


def measure(bench: Bench) -> Iterator[Row]:
    for method in METHODS:
        yield from _restart(bench, method)
        yield from _switch(bench, method)


def _restart(bench: Bench, method: Method) -> Iterator[Row]:
    store, requests = bench.folder(), []
    with local_server(store, workers=0) as server, server.connect() as client:
        client.import_model(method, bench.trained(method).file)

    def start(_: int) -> float:
        begun = perf_counter()
        with local_server(store) as server:
            ready = perf_counter()
            requests.append(_first_and_warm(bench, Lean(server.client.base_url), method))
        return 1000 * (ready - begun)

    times = take_turns({"`serve`": start, _IMPORTS: timed(import_only, SERVER_LIBRARIES)}, bench.rounds(3), warm=False)
    yield from beside(f"Start to ready, with a model of `{method}`", times, _IMPORTS, 2)
    yield _row(f"First request after ready, `{method}`", requests)


def _switch(bench: Bench, method: Method) -> Iterator[Row]:
    """Each seed gives a model that the server has never loaded."""
    name, after_job, after_promotion = f"switched-{method}", [], []
    upload(bench.server.client, name, bench.scenes(_TRAINING[method]))
    for number in range(bench.rounds(3)):
        run_job(bench.server, name, method=method, seed=2 * number)
        after_job.append(_first_and_warm(bench, bench.lean, name))
        job = bench.client.train(name, method=method, seed=2 * number + 1, activate=False)
        assert job.version
        bench.client.promote(name, job.version)
        after_promotion.append(_first_and_warm(bench, bench.lean, name))
    yield _row(f"First request after a job, `{method}`", after_job)
    yield _row(f"First request after a promotion, `{method}`", after_promotion)


def _first_and_warm(bench: Bench, lean: Lean, model: str) -> tuple[float, float]:
    file = bench.files(1)[0]
    first, *later = (milliseconds(lean.classify, model, file) for _ in range(10))
    return first, median(later)


def _row(work: str, requests: list[tuple[float, float]]) -> Row:
    first, warm = map(median, zip(*requests, strict=True))
    return Row(work, first, "a warm one", warm, 3)
