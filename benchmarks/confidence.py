"""Accuracy, and how far `confidence` and `unknown` can be believed, on several data sets."""

import joblib
import numpy as np

from benchmarks.common import Classes, arguments, fit, predict, read_classes, save, split
from patchwood.arrays import Doubles
from patchwood.compute import ComputePool
from patchwood.model.examples import Example

_SIZES = (1, 5, 30)
_RUNS = 5
_TEST_SIZE = 19
_BINS = 10


def calibration_error(confidences: Doubles, right: Doubles) -> float:
    """The mean gap between confidence and accuracy, over bins of confidence."""
    gaps = np.bincount((confidences * _BINS).astype(int), weights=confidences - right)
    return float(np.abs(gaps).sum() / len(right))


def measure(classes: Classes, strangers: list[Example], size: int, pool: ComputePool) -> dict[str, float]:
    known, flagged = [], []
    for seed in range(_RUNS):
        training, test = split(classes, size, _TEST_SIZE, seed)
        model = fit(training, pool, seed)
        answers = zip(predict(model, test, pool), test, strict=True)
        known += [(answer.confidence, answer.label == example.label, answer.unknown) for answer, example in answers]
        flagged += [answer.unknown for answer in predict(model, strangers, pool)]
    confidences, right, unknown = np.transpose(known)
    figures = {
        "accuracy": right.mean(),
        "confidence": confidences.mean(),
        "calibration_error": calibration_error(confidences, right),
        "known_flagged": unknown.mean(),
        "other_sets_flagged": np.mean(flagged),
    }
    return {name: round(float(value), 3) for name, value in figures.items()}


def measure_unequal(classes: Classes, pool: ComputePool) -> dict[str, float]:
    """Random pairs of classes, one with 30 training pictures and one with 5: each one's recall."""
    recalls = []
    for seed in range(_RUNS):
        large, small = np.random.default_rng(seed).choice(list(classes), 2, replace=False).tolist()
        training, test = split({label: classes[label] for label in (large, small)}, 30, _TEST_SIZE, seed)
        answers = predict(fit(training[:35], pool, seed), test, pool)
        right = [answer.label == example.label for answer, example in zip(answers, test, strict=True)]
        recalls.append(np.reshape(right, (2, -1)).mean(axis=1))
    return dict(zip(("large_recall", "small_recall"), np.mean(recalls, axis=0).round(3).tolist(), strict=True))


def main() -> None:
    data = arguments(__doc__, "a folder of data sets, each a folder of class folders").parse_args().data
    sets = {folder.name: read_classes(folder) for folder in sorted(data.iterdir()) if folder.is_dir()}
    pool = ComputePool(joblib.cpu_count())
    figures = {}
    for name, classes in sets.items():
        strangers = [e for other in sets if other != name for own in sets[other].values() for e in own[:3]]
        for size in _SIZES:
            figures[f"{name}, {size} a class"] = measure(classes, strangers, size, pool)
        figures[f"{name}, 30 against 5"] = measure_unequal(classes, pool)
    save("confidence", figures)


if __name__ == "__main__":
    main()
