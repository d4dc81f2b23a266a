"""Sides that take turns, so that a change in the machine's speed meets them all."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from statistics import median
from typing import Any, TypeVar

Item = TypeVar("Item")

# Given the round's number, it does its work and returns the milliseconds that count.
Side = Callable[[int], float]


def milliseconds(function: Callable[..., object], *arguments: Any, **options: Any) -> float:
    start = time.perf_counter()
    function(*arguments, **options)
    return 1000 * (time.perf_counter() - start)


def timed(function: Callable[..., object], *arguments: Any, **options: Any) -> Side:
    """The same call in every round."""
    return lambda _: milliseconds(function, *arguments, **options)


def over(items: Sequence[Item], function: Callable[[Item], object]) -> Side:
    """The mean over the items. Called in a row, the function finds the CPU's caches as it does in steady use."""
    return lambda _: milliseconds(lambda: [function(item) for item in items]) / len(items)


def take_turns(sides: Mapping[str, Side], rounds: int, *, warm: bool = True) -> dict[str, float]:
    """Each side's median. If `warm`, a further round comes first, and does not count."""
    times: dict[str, list[float]] = {name: [] for name in sides}
    for number in range(rounds + warm):
        # No side always follows the same other one.
        for name in reversed(list(sides)) if number % 2 else sides:
            times[name].append(sides[name](number))
    return {name: median(own[warm:]) for name, own in times.items()}


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Pin this thread for a while, and for good any process that it starts meanwhile."""
    granted = os.sched_getaffinity(0)
    if len(granted) < count:
        raise RuntimeError(f"this needs {count} cores")
    os.sched_setaffinity(0, sorted(granted)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, granted)
