"""A short check, for CI, that each method is still as accurate on real pictures."""

import sys

import joblib

from benchmarks.common import arguments, fit, percent_right, predict, read_classes, split
from patchwood.compute import ComputePool
from patchwood.naming import Method

# (method, data set, pictures a class, lowest accuracy): about three points under the figure, for other CPUs' rounding.
_FLOORS: tuple[tuple[Method, str, int, int], ...] = (
    ("forest", "scenes15", 5, 58),
    ("forest", "scenes15", 100, 74),
    ("forest", "steel", 20, 95),
    ("subcategory", "caltech", 20, 57),
    ("auto", "flowers", 5, 86),
)


def main() -> None:
    data = arguments(__doc__, "a folder that holds scenes15, steel, caltech and flowers").parse_args().data
    pool = ComputePool(joblib.cpu_count())
    failed = False
    for method, name, size, floor in _FLOORS:
        training, test = split(read_classes(data / name), size, 50, seed=0)
        accuracy = percent_right((answer.label for answer in predict(fit(training, pool, 0, method), test, pool)), test)
        print(f"{method} on {name}, {size} a class: {accuracy:.1f}%, and at least {floor}% is needed")
        failed |= accuracy < floor
    sys.exit("the accuracy fell" if failed else 0)


if __name__ == "__main__":
    main()
