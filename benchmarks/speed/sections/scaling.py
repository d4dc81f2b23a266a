"""Ten times the pictures, and ten times the classes."""

from collections.abc import Iterator

from benchmarks.speed.bench import Bench
from benchmarks.speed.growth import TENFOLD, grow
from benchmarks.speed.results import Row
from benchmarks.speed.timing import take_turns, timed


def measure(bench: Bench) -> Iterator[Row]:
    classes, each = bench.count(20), bench.count(10)
    # A peak of memory covers all that a process has done, so each method has its own, and the smaller case is first.
    with bench.new_server("forest") as server:
        yield from grow(bench, server, "forest", (bench.count(15), each), (bench.count(15), 10 * each), rounds=3)
        yield from grow(bench, server, "forest", (classes, bench.count(5)), (10 * classes, bench.count(5)), rounds=1)
    with bench.new_server("auto") as server:
        yield from grow(bench, server, "auto", (2, bench.count(15)), (2, 10 * bench.count(15)), rounds=1)
        yield from grow(bench, server, "auto", (classes, 2), (10 * classes, 2), rounds=1)

    bench.trained("forest")
    files, classify = bench.files(30), bench.lean.classify_batch
    sides = {"few": timed(classify, "forest", files), "many": timed(classify, "forest", 10 * files)}
    times = take_turns(sides, bench.rounds(3))
    yield Row(f"A batch of {10 * len(files)}, `forest`", times["many"], f"one of {len(files)}", times["few"], TENFOLD)
