"""Time every feature through each interface that offers it, beside its peer or its floor. Needs Linux."""

import sys
import time
import traceback
from importlib import import_module

from benchmarks.common import arguments
from benchmarks.speed import results
from benchmarks.speed.bench import Bench

_USUAL = (
    "forest_peers",
    "auto_peer",
    "classify",
    "photos",
    "two_cores",
    "scaling",
    "starts",
    "first_start",
    "upload",
    "train",
    "inspection",
    "transfer",
    "during_job",
)
_LARGE = "large_forest"
_SECTIONS = (*_USUAL, _LARGE, "large_auto")


def main() -> None:
    parser = arguments(__doc__, "a folder that holds scenes15, steel, beans, flowers and caltech")
    parser.add_argument("--only", nargs="*", choices=_SECTIONS, help="these sections; with none, show what is saved")
    parser.add_argument("--large", action="store_true", help=f"add {_LARGE}; large_auto must be named in --only")
    parser.add_argument("--quick", action="store_true", help="only try the sections, on tiny inputs, and save nothing")
    options = parser.parse_args()
    names = [*(_USUAL if options.only is None else options.only), *[_LARGE] * options.large]
    # They are imported first, since the pool limits the threads of those libraries only that are loaded.
    sections = {name: import_module(f"{__package__}.sections.{name}") for name in names}
    rows, failed = {} if options.quick else results.load(), []
    with Bench(options.data, quick=options.quick) as bench:
        for name, section in sections.items():
            start = time.perf_counter()
            try:
                rows[name] = list(section.measure(bench))
            except Exception:  # The other sections are still worth having.
                traceback.print_exc()
                failed.append(name)
            if not options.quick:
                results.save(rows)
            print(f"{name}: {time.perf_counter() - start:.0f} s", file=sys.stderr)
    results.show([row for own in rows.values() for row in own])
    if options.quick:
        print("These inputs are too small, and the rounds too few, for the figures to mean anything.")
    if failed:
        sys.exit(f"These sections failed, and keep any earlier figures: {' '.join(failed)}")


if __name__ == "__main__":
    main()
