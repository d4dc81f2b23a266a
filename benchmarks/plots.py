"""Redraw the thesis's figures 5.2 and 5.3 from the results of `scenes` and `peers`."""

import json
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.common import PLOTS, RESULTS
from benchmarks.scenes import DEFAULT, PAPER, SIZES


def draw_accuracy(axes: Axes, scenes: Any, peers: Any) -> None:
    for name, by_size in scenes["accuracy"].items():
        runs = np.array(list(by_size.values()))
        width = 2.5 if name == DEFAULT else 1
        axes.errorbar(SIZES, runs.mean(axis=1), runs.std(axis=1), label=name, marker=".", linewidth=width, capsize=2)
    axes.plot(SIZES, list(peers["gmm_accuracy"].values()), "--.", color="0.4", label="GMM-512, one run")
    axes.plot(list(PAPER), list(PAPER.values()), "k*", markersize=10, label="LG-HMAP-RF in the thesis", zorder=5)
    axes.set(xscale="log", xlabel="training pictures a class", ylabel="accuracy, %")
    axes.set_xticks(SIZES, [str(size) for size in SIZES])


def draw_level_weights(axes: Axes, scenes: Any, peers: Any) -> None:
    for size, weights in scenes["level_weights"].items():
        axes.plot(weights, marker="o", label=f"{size} a class")
    axes.set(xlabel="level (0 is the root)", ylabel="mean weight in eq. 3.10", xticks=range(len(weights)))


def main() -> None:
    scenes, peers = (json.loads((RESULTS / f"{name}.json").read_text()) for name in ("scenes", "peers"))
    PLOTS.mkdir(exist_ok=True)
    for name, draw in (("accuracy", draw_accuracy), ("level-weights", draw_level_weights)):
        figure = Figure(figsize=(7, 4.2), dpi=110, layout="constrained")
        axes = figure.add_subplot(title="Fifteen Scenes")
        draw(axes, scenes, peers)
        axes.grid(alpha=0.3)
        axes.legend()
        figure.savefig(PLOTS / f"{name}.png")


if __name__ == "__main__":
    main()
