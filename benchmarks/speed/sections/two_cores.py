"""A server on two cores against one on a single core."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from uuid import uuid4

from benchmarks.served import run_job, upload
from benchmarks.speed.bench import METHODS, Bench
from benchmarks.speed.lean import Lean
from benchmarks.speed.pictures import unseen
from benchmarks.speed.results import Row, beside
from benchmarks.speed.timing import Side, on_cores, over, take_turns, timed
from patchwood.demo.local_server import LocalServer
from patchwood.model.examples import Example
from patchwood.naming import Method

_ONE = "one core"
_SPEED_UP = 1.7
_TRAINING = {"forest": (20,), "auto": (3, 20)}
_BATCH = {"forest": 150, "auto": 30}


def measure(bench: Bench) -> Iterator[Row]:
    with ExitStack() as stack:
        servers = {}
        for name, count in {"two cores": 2, _ONE: 1}.items():
            with on_cores(count):
                servers[name] = stack.enter_context(bench.new_server(threads=count))
        for method in METHODS:
            yield from _compare(bench, servers, method)


def _compare(bench: Bench, servers: dict[str, LocalServer], method: Method) -> Iterator[Row]:
    files, rounds = bench.files(_BATCH[method]), bench.rounds(3)

    def training(server: LocalServer, examples: list[Example]) -> Side:
        def side(_: int) -> float:
            upload(server.client, name := uuid4().hex, unseen(examples))
            return 1000 * run_job(server, name, method=method).seconds

        return side

    for examples in map(bench.scenes, _TRAINING[method]):
        times = take_turns({name: training(server, examples) for name, server in servers.items()}, rounds, warm=False)
        yield from beside(f"Train, `{method}`, {len(examples)} pictures", times, _ONE, 1 / _SPEED_UP)

    leans = {name: Lean(server.client.base_url) for name, server in servers.items()}
    for lean in leans.values():
        lean.send("POST", f"/v1/models/{method}/import", bench.trained(method).file.read_bytes())
    for work, send in {"A batch of": Lean.classify_batch, "Concurrent requests for": Lean.classify_at_once}.items():
        times = take_turns({name: timed(send, lean, method, files) for name, lean in leans.items()}, rounds)
        yield from beside(f"{work} {len(files)}, `{method}`", times, _ONE, 1 / _SPEED_UP)
    lone = {name: over(bench.files(15), partial(lean.classify, method)) for name, lean in leans.items()}
    yield from beside(f"A lone request, `{method}`", take_turns(lone, rounds), _ONE, 0.85 if method == "auto" else None)
