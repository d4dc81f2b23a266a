"""`auto` against the DINOv2 probe behind a plain FastAPI app, with several clients at once, on four data sets."""

import json
from collections.abc import Callable, Iterator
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
_TESTED = 120


def measure(bench: Bench) -> Iterator[Row]:
    return against_probe(bench, "", lambda classes: 30, 1 / 3.5)


def against_probe(bench: Bench, prefix: str, each_of: Callable[[int], int], limit: float | None) -> Iterator[Row]:
    """`each_of` gives the training pictures a class, for so many classes."""
    exact_network()  # Our worker has loaded its network too.
    probes: dict[str, Probe] = {}
    tests = {}
    for name in SIZES:
        classes = bench.classes(name)
        each, tested = each_of(len(classes)), _TESTED // len(classes)
        name = prefix + name
        training, tests[name] = split_off_unseen(classes, bench.count(each), bench.count(tested), seed=0)
        yield _train_both(bench, name, unseen(training), probes)

    with plain_server(probes) as url:
        peer = Lean(url, clients=2 * bench.pool.threads)
        rows = [_race(bench, peer, name, test) for name, test in tests.items()]
    yield from (row for pair in rows for row in pair)
    times, errors = zip(*rows, strict=True)
    ours, theirs = geometric_mean(row.value for row in times), geometric_mean(row.reference for row in times)
    yield Row(f"A picture over HTTP, `auto`, geometric mean of the {prefix}sets", ours, _PEER, theirs, limit)
    ours, theirs = mean(row.value for row in errors), mean(row.reference for row in errors)
    yield Row(f"Errors, `auto`, mean of the {prefix}sets", ours, _PEER, theirs, 1, "%")


def _train_both(bench: Bench, name: str, training: list[Example], probes: dict[str, Probe]) -> Row:
    upload(bench.server.client, name, training)
    ours = 1000 * run_job(bench.server, name).seconds
    theirs = milliseconds(lambda: probes.update({name: Probe(training, bench.pool)}))
    return Row(f"Train, `auto`, {len(training)} of `{name}`", ours, _PEER, theirs)


def _race(bench: Bench, peer: Lean, name: str, test: list[Example]) -> tuple[Row, Row]:
    """Each round has its own part of the pictures, from all classes, so that the time spent also tells the accuracy."""
    rounds = bench.rounds(5)
    parts = [test[number::rounds] for number in range(rounds)]
    replies: dict[str, list[bytes]] = {"ours": [], _PEER: []}

    def side(server: Lean, own: list[bytes]) -> Side:
        def turn(number: int) -> float:
            files = [example.read() for example in parts[number]]
            return milliseconds(lambda: own.extend(server.classify_at_once(name, files))) / len(files)

        server.classify_at_once(name, bench.files(4))
        return turn

    sides = {"ours": side(bench.lean, replies["ours"]), _PEER: side(peer, replies[_PEER])}
    times, asked = take_turns(sides, rounds, warm=False), [example for part in parts for example in part]
    ours, theirs = (
        100 - percent_right((json.loads(reply)["results"][0]["label"] for reply in own), asked)
        for own in replies.values()
    )
    return (
        Row(f"A picture over HTTP, `auto`, `{name}`", times["ours"], _PEER, times[_PEER]),
        Row(f"Errors, `auto`, {len(asked)} of `{name}`", ours, _PEER, theirs, unit="%"),
    )
