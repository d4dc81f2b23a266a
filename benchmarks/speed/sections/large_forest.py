"""`forest` on 15,000 generated pictures against 1,500, once."""

from collections.abc import Iterator

from benchmarks.speed.bench import Bench
from benchmarks.speed.growth import grow_large
from benchmarks.speed.results import Row


def measure(bench: Bench) -> Iterator[Row]:
    return grow_large(bench, "forest")
