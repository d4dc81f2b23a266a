"""Mansur and Kuno's table 1 for its five public classes, and a contact sheet of each one's groups."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import joblib
import numpy as np
from sklearn.svm import SVC

from benchmarks.common import Classes, arguments, fit, percent_right, predict, print_table, read_classes, save
from patchwood.compute import ComputePool
from patchwood.features.extractors import Thumbnail
from patchwood.model.examples import Example
from patchwood.model.model import Model
from patchwood.model.subcategories import Subcategories
from patchwood.model.subcategory_params import Finding
from patchwood.pictures.decode import decode
from patchwood.pictures.resize import to_square

BACKGROUND = "background"
# Training and test pictures with the negatives; s; the errors whole, split, and of the SVM.
PAPER = {
    "motorbike": (138, 140, 0.66, 10, 8, 11),
    "face": (140, 138, 0.57, 3, 3, 3.5),
    "watch": (100, 60, 0.59, 23, 21, 23),
    "rooster": (66, 63, 0.60, 13, 9, 12),
    "sunflower": (85, 74, 0.30, 24, 39, 17),
}
_AS_PRINTED = {"split": "always", "shared_variance": 0, "residual": False, "decision": "confident", "tempering": 0.85}
VARIANTS: dict[str, dict[str, Any]] = {
    "whole": {"split": "never"},
    "always": {"split": "always"},
    "by s": {"split": "score"},
    "auto": {},
    "plain": _AS_PRINTED,
    "dinov2": {"features": "dinov2"},
}
_RUNS = 10
_TILE, _TILES_ACROSS, _TILES_DOWN = 96, 12, 3


def draw_split(classes: Classes, label: str, seed: int) -> tuple[list[Example], list[Example]]:
    """Half of each part is background, or more where the class has too few pictures."""
    training, test = PAPER[label][:2]
    random = np.random.default_rng(seed)
    shuffled = [[own[i] for i in random.permutation(len(own))] for own in (classes[label], classes[BACKGROUND])]
    own, others = shuffled
    own = own[: (training + test) // 2]
    cut = round(len(own) * training / (training + test))
    others = others[: training + test - len(own)]
    return own[:cut] + others[: training - cut], own[cut:] + others[training - cut :]


def finding_of(model: Model) -> Finding:
    (scorer,) = model.stages[0].scorers
    assert isinstance(scorer, Subcategories)
    return next(filter(None, scorer.params.findings))


def svm_error(training: list[Example], test: list[Example]) -> float:
    known, new = ([example.describe(Thumbnail(side=20)).views[0] for example in own] for own in (training, test))
    return 100 - percent_right(SVC().fit(known, [example.label for example in training]).predict(new), test)


def run_once(training: list[Example], test: list[Example], seed: int, pool: ComputePool) -> dict[str, float]:
    figures = {"svm": svm_error(training, test)}
    for name, params in VARIANTS.items():
        model = fit(training, pool, seed, "subcategory", background=BACKGROUND, **params)
        figures[name] = 100 - percent_right((answer.label for answer in predict(model, test, pool)), test)
        figures[f"{name}: s"], figures[f"{name}: split"] = finding_of(model).s, finding_of(model).split
    return figures


def contact_sheet(finding: Finding, examples: list[Example], path: Path) -> None:
    """Each group's most typical pictures, one block of rows a group."""
    by_id = {example.digest: example for example in examples}
    sheet = np.full((len(finding.groups), _TILES_DOWN * _TILE + 16, _TILES_ACROSS * _TILE), 128, np.uint8)
    for block, group in zip(sheet, finding.groups, strict=True):
        for i, digest in enumerate(group[: _TILES_ACROSS * _TILES_DOWN]):
            top, left = (_TILE * n for n in divmod(i, _TILES_ACROSS))
            block[top : top + _TILE, left : left + _TILE] = to_square(decode(by_id[digest].read(), _TILE**2), _TILE)
    cv2.imwrite(str(path), np.vstack(list(sheet)))


def compare_training(examples: list[Example], pool: ComputePool) -> dict[str, float]:
    def seconds(method: Any, **params: Any) -> float:
        fresh = [replace(example, cache={}) for example in examples]
        start = time.perf_counter()
        fit(fresh, pool, 0, method, **params)
        return time.perf_counter() - start

    rounds = [(seconds("subcategory", background=BACKGROUND), seconds("forest")) for _ in range(3)]
    ours, forest = np.median(rounds, axis=0).tolist()
    return {"pictures": len(examples), "seconds": round(ours, 2), "forest_seconds": round(forest, 2)}


def main() -> None:
    parser = arguments(__doc__, "the Caltech folder")
    parser.add_argument("--sheets", type=Path, default=Path("contact-sheets"), help="the folder for the contact sheets")
    parser.add_argument("--first-seed", type=int, default=0, help="try defaults from 1000 on; 0 to 9 are reported")
    options = parser.parse_args()
    classes, pool = read_classes(options.data), ComputePool(joblib.cpu_count())
    options.sheets.mkdir(exist_ok=True)
    figures: dict[str, Any] = {"training": compare_training(draw_split(classes, "face", 0)[0], pool)}
    print(figures, flush=True)
    for label in PAPER:
        seeds = range(options.first_seed, options.first_seed + _RUNS)
        runs = [run_once(*draw_split(classes, label, seed), seed, pool) for seed in seeds]
        figures[label] = {name: round(float(np.mean([run[name] for run in runs])), 2) for name in runs[0]}
        training, _ = draw_split(classes, label, seeds[0])
        model = fit(training, pool, 0, "subcategory", background=BACKGROUND)
        contact_sheet(finding_of(model), training, options.sheets / f"{label}.png")
    save("subcategories", figures)
    columns = ["auto: s", *VARIANTS, "svm"]
    print_table(["Class", *columns], [[label, *(str(figures[label][name]) for name in columns)] for label in PAPER])


if __name__ == "__main__":
    main()
