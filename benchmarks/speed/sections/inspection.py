"""Explaining, evaluating, reports and lists. The floor of what only reads is a plain app that sends as many bytes."""

import io
import json
from collections.abc import Iterator, Mapping
from urllib.parse import quote

from matplotlib.figure import Figure
from PIL import Image

from benchmarks.served import run_job, upload
from benchmarks.speed.bench import METHODS, Bench
from benchmarks.speed.dialects import AzureProject, Triton
from benchmarks.speed.floors import CLIENT_LIBRARIES, import_only
from benchmarks.speed.results import Row, beside
from benchmarks.speed.timing import Side, take_turns, timed
from patchwood.naming import Method

_FLOOR, _IMPORTS = "a plain app's reply", "importing its libraries"


def measure(bench: Bench) -> Iterator[Row]:
    for method in METHODS:
        yield from _explain(bench, method)
        yield from _evaluate(bench, method)
    yield from _plot(bench)
    yield from _read(bench)


def _explain(bench: Bench, method: Method) -> Iterator[Row]:
    local, file = bench.trained(method).local, bench.files(1)[0]
    shown = Image.open(io.BytesIO(bench.client.explain(method, file))).copy()

    def floor() -> None:
        local.classify(file)
        shown.save(io.BytesIO(), "PNG", compress_level=1)

    sides = {
        "HTTP": timed(bench.lean.send, "POST", f"/v1/models/{method}/explain", file),
        "`Client`": timed(bench.client.explain, method, file),
        "classifying, and writing the PNG": timed(floor),
    }
    yield from beside(f"Explain, `{method}`", take_turns(sides, bench.rounds(5)), "classifying, and writing the PNG")


def _evaluate(bench: Bench, method: Method) -> Iterator[Row]:
    """Once, since a second job would find the descriptors cached."""
    examples, dataset = bench.test_scenes(300 if method == "forest" else 45), f"test-{method}"
    upload(bench.server.client, dataset, examples)
    sides = {
        "HTTP": timed(run_job, bench.server, dataset, kind="evaluate", model=method),
        "a batch": timed(bench.lean.classify_batch, method, [example.read() for example in examples]),
    }
    yield from beside(f"Evaluate on {len(examples)}, `{method}`", take_turns(sides, 1, warm=False), "a batch")


def _plot(bench: Bench) -> Iterator[Row]:
    def floor() -> None:
        figure = Figure()
        figure.add_subplot().plot(range(10))
        figure.savefig(io.BytesIO())

    sides = {
        "HTTP": timed(bench.lean.send, "GET", "/v1/models/forest/map-weights.png"),
        "`Client`": timed(bench.client.plot_map_weights, "forest"),
        "plotting one line": timed(floor),
    }
    yield from beside("Plot the MAP weights", take_turns(sides, bench.rounds(3)), "plotting one line")


def _read(bench: Bench) -> Iterator[Row]:
    client, url, count = bench.client, bench.server.client.base_url, len(bench.trained("forest").examples)
    azure, model, dataset = AzureProject(url, "forest"), "/v1/models/forest", "/v1/datasets/forest"
    picture, iteration = next(client.pictures("forest")).id, azure.iterations()[0].id
    bench.trained("subcategory")

    def read(work: str, paths: list[str], through_client: Side, others: Mapping[str, Side] = {}) -> Iterator[Row]:
        sizes = [len(bench.lean.send("GET", path)) for path in paths]
        sides = {
            "HTTP": timed(lambda: [bench.lean.send("GET", path) for path in paths]),
            "`Client`": through_client,
            **others,
            _FLOOR: timed(lambda: [bench.plain.send("GET", f"/bytes/{size}") for size in sizes]),
        }
        return beside(work, take_turns(sides, bench.rounds(5)), _FLOOR)

    yield from read(
        "Report", [f"{model}/report"], timed(client.report, "forest"), {"Azure SDK": timed(azure.report, iteration)}
    )
    yield from read(
        f"List {count:,} pictures",
        _pages(bench, f"{dataset}/images?limit=1000"),
        timed(lambda: list(client.pictures("forest"))),
        {"Azure SDK": timed(azure.pictures)},
    )
    yield from read(
        "Describe a model",
        [model],
        timed(client.model, "forest"),
        {"Azure SDK": timed(azure.iterations), "tritonclient": timed(Triton(url).client.get_model_metadata, "forest")},
    )
    for work, (path, side) in {
        "Describe a dataset": (dataset, timed(client.dataset, "forest")),
        "A thumbnail": (
            f"{dataset}/images/{picture}/content?size=128",
            timed(client.picture_content, "forest", picture, size=128),
        ),
        "MAP weights": (f"{model}/map-weights", timed(client.map_weights, "forest")),
        "Sub-categories": ("/v1/models/subcategory/subcategories", timed(client.subcategories, "subcategory")),
    }.items():
        yield from read(work, [path], side)

    commands = {f"CLI `{name}`": timed(bench.command, name, "forest") for name in ("report", "models")}
    times = take_turns(commands | {_IMPORTS: timed(import_only, CLIENT_LIBRARIES)}, bench.rounds(3), warm=False)
    yield from beside("Read", times, _IMPORTS)


def _pages(bench: Bench, path: str) -> list[str]:
    paths = [path]
    while after := json.loads(bench.lean.send("GET", paths[-1]))["next"]:
        paths.append(f"{path}&after={quote(after)}")
    return paths
