"""A 12-megapixel JPEG should cost little more than its reduced decode and a small picture."""

from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.speed.bench import METHODS, Bench
from benchmarks.speed.pictures import PHOTO, SMALL, reduced_decode, resized
from benchmarks.speed.results import Row
from benchmarks.speed.timing import take_turns, timed

_DECODES = 1.2


def measure(bench: Bench) -> Iterator[Row]:
    # They show the same, so that the cascade goes as far for both.
    photo, small = (resized(bench.files(1)[0], size) for size in (PHOTO, SMALL))
    for method in METHODS:
        interfaces: dict[str, Callable[[bytes], object]] = {
            "in-process": bench.trained(method).local.classify,
            "HTTP": partial(bench.lean.classify, method),
        }
        sides = {
            "decode": timed(reduced_decode, photo, "L" if method == "forest" else "RGB"),
            "sending": timed(bench.plain.send, "POST", "/bytes", photo),
        }
        for name, classify in interfaces.items():
            sides |= {f"photo {name}": timed(classify, photo), f"small {name}": timed(classify, small)}
        times = take_turns(sides, bench.rounds(15))
        for name in interfaces:
            yield Row(
                f"A 12-megapixel JPEG, `{method}`: {name}",
                times[f"photo {name}"],
                f"{_DECODES} reduced decodes and a small picture",
                _DECODES * times["decode"] + times[f"small {name}"],
                limit=1,
                notes={"ms to decode": times["decode"]} | ({"ms to send": times["sending"]} if name == "HTTP" else {}),
            )
