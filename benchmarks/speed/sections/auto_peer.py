"""`auto` against the DINOv2 probe behind a plain FastAPI app, with several clients at once, on four data sets."""

import json
from collections.abc import Iterator
from statistics import geometric_mean, mean

from benchmarks.auto import SIZES
from benchmarks.common import percent_right, split_off_unseen
from benchmarks.probe import Probe, exact_network
from benchmarks.served import run_job, upload
from benchmarks.speed.bench import Bench
from benchmarks.speed.lean import Lean
from benchmarks.speed.pictures import unseen
from benchmarks.speed.plain import plain_server
from benchmarks.speed.results import Row
from benchmarks.speed.timing import Side, milliseconds, take_turns
from patchwood.model.examples import Example

_PEER = "the probe"
_EACH, _TESTED = 30, 120


def measure(bench: Bench) -> Iterator[Row]:
    exact_network()  # Our worker has loaded its network too.
    probes: dict[str, Probe] = {}
    tests = {}
    for name in SIZES:
        classes = bench.classes(name)
        tested = _TESTED // len(classes)
        training, tests[name] = split_off_unseen(classes, bench.count(_EACH), bench.count(tested), seed=0)
        yield _train_both(bench, name, unseen(training), probes)

    with plain_server(probes) as url:
        peer = Lean(url, clients=2 * bench.pool.threads)
        rows = [_race(bench, peer, name, test) for name, test in tests.items()]
    yield from (row for pair in rows for row in pair)
    times, errors = zip(*rows, strict=True)
    ours, theirs = geometric_mean(row.value for row in times), geometric_mean(row.reference for row in times)
    yield Row("A picture over HTTP, `auto`, geometric mean of the sets", ours, _PEER, theirs, 1 / 3.5)
    ours, theirs = mean(row.value for row in errors), mean(row.reference for row in errors)
    yield Row("Errors, `auto`, mean of the sets", ours, _PEER, theirs, 1, "%")


def _train_both(bench: Bench, name: str, training: list[Example], probes: dict[str, Probe]) -> Row:
    upload(bench.server.client, name, training)
    ours = 1000 * run_job(bench.server, name).seconds
    theirs = milliseconds(lambda: probes.update({name: Probe(training, bench.pool)}))
    return Row(f"Train, `auto`, {len(training)} of `{name}`", ours, _PEER, theirs)


def _race(bench: Bench, peer: Lean, name: str, test: list[Example]) -> tuple[Row, Row]:
    """Every round sends all the pictures, since a short one would end with an idle core for much of its time."""
    files, replies = [example.read() for example in test], dict[str, list[bytes]]()

    def side(server: Lean, own: str) -> Side:
        server.classify_at_once(name, bench.files(4))
        return lambda _: milliseconds(lambda: replies.update({own: server.classify_at_once(name, files)})) / len(files)

    times = take_turns({"ours": side(bench.lean, "ours"), _PEER: side(peer, _PEER)}, bench.rounds(2), warm=False)
    ours, theirs = (
        100 - percent_right((json.loads(reply)["results"][0]["label"] for reply in replies[own]), test) for own in times
    )
    return (
        Row(f"A picture over HTTP, `auto`, `{name}`", times["ours"], _PEER, times[_PEER]),
        Row(f"Errors, `auto`, {len(test)} of `{name}`", ours, _PEER, theirs, unit="%"),
    )
