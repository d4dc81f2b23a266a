"""Exporting, importing, loading and promoting a model, against what moving and hashing its bytes costs."""

import hashlib
from collections.abc import Iterator
from uuid import uuid4

import patchwood
from benchmarks.speed.bench import METHODS, Bench
from benchmarks.speed.dialects import AzureProject
from benchmarks.speed.floors import CLIENT_LIBRARIES, import_only, keep
from benchmarks.speed.results import Row, beside
from benchmarks.speed.timing import Side, take_turns, timed
from patchwood.naming import Method


def measure(bench: Bench) -> Iterator[Row]:
    bench.deliver(b"")  # This starts the plain app.
    for method in METHODS:
        yield from _move(bench, method)
    azure = AzureProject(bench.server.client.base_url, "forest")
    promoting = {
        "HTTP": timed(bench.lean.send, "PUT", "/v1/models/forest/aliases/a", b'{"version": 1}', "application/json"),
        "`Client`": timed(bench.client.promote, "forest", 1, alias="b"),
        "Azure SDK": timed(azure.publish, azure.iterations()[0].id),
        "CLI": timed(bench.command, "promote", "forest", "1", "--alias", "c"),
    }
    floor = timed(bench.deliver, b"1")
    yield from _compare(bench, "Name a version", promoting, "a request and a write", floor)


def _move(bench: Bench, method: Method) -> Iterator[Row]:
    file, folder = bench.trained(method).file, bench.folder()
    data, target = file.read_bytes(), folder / "exported"
    what = f"{len(data) / 1e6:.0f} MB, `{method}`"
    exporting = {
        "HTTP": timed(lambda: target.write_bytes(bench.lean.send("GET", f"/v1/models/{method}/export"))),
        "`Client`": timed(bench.client.export_model, method, target),
        "CLI": timed(bench.command, "export", method, "--output", target),
    }
    floor = timed(lambda: keep(bench.plain.send("GET", f"/bytes/{len(data)}"), folder))
    yield from _compare(bench, f"Export {what}", exporting, "sending, hashing and writing", floor)

    importing = {
        "HTTP": timed(lambda: bench.lean.send("POST", f"/v1/models/{uuid4().hex}/import", data)),
        "`Client`": timed(lambda: bench.client.import_model(uuid4().hex, file)),
        "CLI": timed(lambda: bench.command("import", file, "--model", uuid4().hex)),
    }
    floor = timed(bench.deliver, data)
    yield from _compare(bench, f"Import {what}", importing, "sending, hashing and writing", floor)

    loading = {
        "in-process": timed(patchwood.load, file),
        "reading and hashing": timed(lambda: hashlib.sha256(file.read_bytes())),
    }
    yield from beside(f"Load {what}", take_turns(loading, bench.rounds(3), warm=False), "reading and hashing")


def _compare(bench: Bench, work: str, sides: dict[str, Side], against: str, floor: Side) -> Iterator[Row]:
    """A command's floor also has its imports."""
    floors = {against: floor, "imports": timed(import_only, CLIENT_LIBRARIES)}
    times = take_turns(sides | floors, bench.rounds(3), warm=False)
    yield Row(f"{work}: CLI", times.pop("CLI"), f"{against}, and imports", times[against] + times.pop("imports"))
    yield from beside(work, times, against)
