"""Where a picture's time goes on one core, and whether each hot kernel compiles to vector arithmetic."""

# ruff: noqa: E402

import os
import re
import time
from tempfile import TemporaryDirectory
from typing import Any

# numba shows the code only of what this process compiled, so it starts from an empty cache.
_CACHE = TemporaryDirectory()
os.environ["NUMBA_CACHE_DIR"] = _CACHE.name

from benchmarks.common import arguments, fit, read_classes, save, split
from patchwood.compute import ComputePool
from patchwood.features import sift
from patchwood.features.extractors import Sift
from patchwood.forest import estimate, score, statistics
from patchwood.model.forest import Forest
from patchwood.pictures.decode import decode
from patchwood.pictures.resize import to_area

_HOT_KERNELS: list[Any] = [
    sift._vote,
    sift._cell_histograms,
    sift._normalize,
    statistics._accumulate,
    estimate._update,
    score._fill_costs,
    score._sum_relative_densities,
]


def vector_width(kernel: Any) -> int:
    """The most lanes of any sum or product in the optimized code."""
    code = kernel.inspect_llvm(kernel.signatures[0])
    return max(map(int, re.findall(r"= f(?:add|mul) [a-z ]*<(\d+) x (?:float|double)>", code)), default=1)


def main() -> None:
    classes = read_classes(arguments(__doc__, "a folder of class folders").parse_args().data)
    training, test = split(classes, 30, 20, seed=0)
    model = fit(training, ComputePool(1))
    forest, extractor = model.stages[0].scorers[0], Sift()
    assert isinstance(forest, Forest)

    steps: dict[str, Any] = {
        "decode": lambda data: decode(data, extractor.area),
        "resize": lambda pixels: to_area(pixels, extractor.area, extractor.patch),
        "dense SIFT": lambda pixels: sift.dense_sift(pixels, extractor.patch, extractor.step),
        "PCA": lambda descriptors: forest.space.projection(descriptors.reshape(-1, sift.DIMENSIONS)),
        "find leaves": lambda patches: (patches, forest.trees.find_leaves(patches)),
        "densities": lambda found: score.log_densities(forest._tables, *found),
        "clutter": lambda densities: score.allow_for_clutter(densities, forest.params.clutter),
    }
    times = dict.fromkeys(steps, 0.0)
    for example in test:
        value = example.read()
        for name, step in steps.items():
            start = time.perf_counter()
            value = step(value)
            times[name] += 1000 * (time.perf_counter() - start) / len(test)
    widths = {kernel.__name__: vector_width(kernel) for kernel in _HOT_KERNELS}
    save("kernels", {"ms": {name: round(ms, 2) for name, ms in times.items()}, "vector_lanes": widths})


if __name__ == "__main__":
    main()
