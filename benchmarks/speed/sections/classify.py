"""One picture of each size, and a batch, through every interface, against the same call in-process."""

from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.speed.bench import METHODS, Bench
from benchmarks.speed.dialects import AzureProject, Triton
from benchmarks.speed.floors import CLIENT_LIBRARIES, MODEL_LIBRARIES, import_only
from benchmarks.speed.pictures import PHOTO, THUMBNAIL, resized, write
from benchmarks.speed.results import Row, beside
from benchmarks.speed.timing import over, take_turns, timed
from patchwood.naming import Method

_LOCAL = "in-process"
_OVERHEAD_MS = 1.5
# How many pictures make a turn, and a batch.
_TURN, _BATCH = {"forest": 30, "auto": 5}, {"forest": 150, "auto": 15}


def measure(bench: Bench) -> Iterator[Row]:
    for method in METHODS:
        yield from _one(bench, method)
        yield from _many(bench, method)
    yield from _commands(bench, "auto")


def _one(bench: Bench, method: Method) -> Iterator[Row]:
    local, url, files = bench.trained(method).local, bench.server.client.base_url, bench.files(_TURN[method])
    azure = AzureProject(url, method)
    azure.publish(azure.iterations()[0].id)
    interfaces: dict[str, Callable[[bytes], object]] = {
        _LOCAL: local.classify,
        "HTTP": partial(bench.lean.classify, method),
        "`Client`": partial(bench.client.classify, method),
        "Azure SDK": azure.classify,
        "tritonclient": partial(Triton(url).classify, method),
    }
    sizes = {"a thumbnail": [resized(file, THUMBNAIL) for file in files], "a photo": [resized(files[0], PHOTO)]}
    for size, own in sizes.items():
        times = take_turns({name: over(own, classify) for name, classify in interfaces.items()}, bench.rounds(3))
        yield from beside(f"Classify {size}, `{method}`", times, _LOCAL)
    times = take_turns({name: over(files, classify) for name, classify in interfaces.items()}, bench.rounds(7))
    work, over_http = f"Classify one, `{method}`", times.pop("HTTP")
    yield from beside(work, times, _LOCAL)
    notes = {"ms more": over_http - times[_LOCAL]}
    yield Row(
        f"{work}: HTTP", over_http, f"{_LOCAL} and {_OVERHEAD_MS} ms", times[_LOCAL] + _OVERHEAD_MS, 1, "ms", notes
    )


def _many(bench: Bench, method: Method) -> Iterator[Row]:
    local, files = bench.trained(method).local, bench.files(_BATCH[method])
    sides = {
        _LOCAL: timed(lambda: list(local.classify_many(files))),
        "HTTP": timed(bench.lean.classify_batch, method, files),
        "`Client`": timed(lambda: list(bench.client.classify_many(method, files))),
        "tritonclient": timed(Triton(bench.server.client.base_url).classify, method, *files),
    }
    yield from beside(f"Classify {len(files)}, `{method}`", take_turns(sides, bench.rounds(3)), _LOCAL)


def _commands(bench: Bench, method: Method) -> Iterator[Row]:
    trained, examples = bench.trained(method), bench.test_scenes(_BATCH[method])
    folder = write(examples, bench.folder())
    sides = {
        _LOCAL: timed(lambda: list(trained.local.classify_many(folder))),
        "CLI": timed(bench.command, "classify", method, folder),
        "CLI imports": timed(import_only, CLIENT_LIBRARIES),
        "CLI with a model file": timed(bench.command, "classify", trained.file, folder),
        "CLI with a model file imports": timed(import_only, f"{CLIENT_LIBRARIES}, {MODEL_LIBRARIES}"),
    }
    times = take_turns(sides, bench.rounds(3), warm=False)
    for name in ("CLI", "CLI with a model file"):
        floor = times[_LOCAL] + times[f"{name} imports"]
        yield Row(f"Classify {len(examples)}, `{method}`: {name}", times[name], f"{_LOCAL} and imports", floor)
