"""The thesis's experiment on Fifteen Scenes: accuracy and level weights against the training size."""

from typing import Any

import joblib
import numpy as np

from benchmarks.common import Classes, arguments, fit, percent_right, predict, print_table, read_classes, save, split
from patchwood.compute import ComputePool
from patchwood.forest.weights import mean_weights
from patchwood.model.forest import Forest
from patchwood.model.model import Model

SIZES = (1, 5, 20, 50, 100)
TEST_SIZE = 50
DEFAULT = "LG-HMAP-RF"
VARIANTS: dict[str, dict[str, Any]] = {
    "H": {"estimator": "histogram", "trees": 1},
    "LG-ML": {"estimator": "ml", "trees": 1},
    "LG-HMAP": {"trees": 1},
    DEFAULT: {},
    "LG-HMAP-RF, clutter 0": {"clutter": 0},
}
# The thesis gives its other figures only as a plot.
PAPER = {1: 39, 100: 77.7}


def level_weights(model: Model) -> list[float]:
    forest = model.stages[0].scorers[0]
    assert isinstance(forest, Forest)
    by_class = [mean_weights(forest.trees, own, forest.params.tau).weights for own in forest.statistics.counts]
    return list(np.mean(by_class, axis=0))


def run(classes: Classes, seeds: range, pool: ComputePool) -> dict[str, Any]:
    accuracy: dict[str, dict[int, list[float]]] = {name: {size: [] for size in SIZES} for name in VARIANTS}
    weights: dict[int, list[list[float]]] = {size: [] for size in SIZES}
    for size in SIZES:
        for seed in seeds:
            training, test = split(classes, size, TEST_SIZE, seed)
            for name, params in VARIANTS.items():
                model = fit(training, pool, seed, **params)
                labels = (prediction.label for prediction in predict(model, test, pool))
                accuracy[name][size].append(round(percent_right(labels, test), 2))
                if name == DEFAULT:
                    weights[size].append(level_weights(model))
        print(f"{size} a class: {np.mean(accuracy[DEFAULT][size]):.1f}%", flush=True)
    return {
        "seeds": list(seeds),
        "accuracy": accuracy,
        "level_weights": {size: np.mean(runs, axis=0).round(5).tolist() for size, runs in weights.items()},
    }


def main() -> None:
    parser = arguments(__doc__, "the Fifteen Scenes folder, with 150 or more pictures a class")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0, help="try defaults from 1000 on; 0 to 9 are reported")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.runs)
    figures = run(read_classes(options.data), seeds, ComputePool(joblib.cpu_count()))
    save("scenes", figures)
    rows = [
        [name, *(f"{np.mean(runs):.1f} ± {np.std(runs):.1f}" for runs in by_size.values())]
        for name, by_size in figures["accuracy"].items()
    ]
    print_table(
        ["Pictures a class", *map(str, SIZES)], [*rows, ["The thesis", *(str(PAPER.get(n, "")) for n in SIZES)]]
    )


if __name__ == "__main__":
    main()
