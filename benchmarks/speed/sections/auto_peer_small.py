"""The same from 90 to 150 training pictures a set, with which the cascade answers early less often."""

from collections.abc import Iterator

from benchmarks.speed.bench import Bench
from benchmarks.speed.results import Row
from benchmarks.speed.sections.auto_peer import against_probe


def measure(bench: Bench) -> Iterator[Row]:
    return against_probe(bench, "small-", lambda classes: max(10, 90 // classes), None)
