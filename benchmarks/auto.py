"""The default model beside a DINOv2 linear probe: its accuracy, and how far its doubts and its report are right."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import joblib
import numpy as np

from benchmarks import common
from benchmarks.common import Classes, fit, in_memory, percent_right, predict
from benchmarks.confidence import calibration_error
from benchmarks.probe import Probe
from patchwood.compute import ComputePool
from patchwood.model.examples import Example
from patchwood.model.model import Model
from patchwood.pictures.decode import decode
from patchwood.store.descriptors import DescriptorCache

SIZES = {"scenes15": (1, 5, 30, 100), "steel": (1, 5, 30), "beans": (1, 5, 30), "flowers": (1, 5, 30)}
_BURST_SIZES = (5, 30)
_RUNS = 5
# With one picture a class, the draw matters more than the classifier does.
_RUNS_FROM_ONE = 25
_STRANGERS_PER_SET = 60


def draw_split(name: str, classes: Classes, size: int, seed: int) -> tuple[list[Example], list[Example]]:
    return common.split_off_unseen(classes, size, 50 if name == "scenes15" else 30, seed)


def burst(example: Example) -> list[Example]:
    """The picture and two more frames of it: moved, turned and zoomed a little, in other light, with new noise."""
    pixels, random = decode(example.read(), 10**8, mode="RGB"), np.random.default_rng(int(example.digest, 16))
    size = pixels.shape[1::-1]
    frames = [example]
    for _ in range(2):
        warp = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), random.uniform(-2, 2), random.uniform(1, 1.04))
        warp[:, 2] = warp[:, 2] + random.uniform(-0.02, 0.02, 2) * size
        moved = cv2.warpAffine(pixels[..., ::-1], warp, size, borderMode=cv2.BORDER_REFLECT)
        frame = moved * random.uniform(0.92, 1.08) + random.normal(0, 2, (*moved.shape[:2], 1))
        data = cv2.imencode(".jpg", frame.clip(0, 255).astype(np.uint8))[1].tobytes()
        frames.append(in_memory(example.label, data, example.cache))
    return frames


def judge(model: Model, test: list[Example], strangers: list[Example], pool: ComputePool) -> dict[str, Any]:
    answers = predict(model, test, pool)
    return {
        "accuracy": percent_right((answer.label for answer in answers), test),
        "reported": 100 * (model.report.accuracy or np.nan),
        "known_flagged": 100 * np.mean([answer.unknown for answer in answers]),
        "strangers_flagged": 100 * np.mean([answer.unknown for answer in predict(model, strangers, pool)]),
        "outcomes": [(answer.confidence, answer.label == e.label) for answer, e in zip(answers, test, strict=True)],
    }


def run_once(training: list[Example], test: list[Example], strangers: list[Example], pool: ComputePool) -> Any:
    model = fit(training, pool, method="auto")
    # `cascade: false` gives just this model, without its exit.
    thorough = model.without_exits()
    return judge(model, test, strangers, pool) | {
        "without_cascade": percent_right((answer.label for answer in predict(thorough, test, pool)), test),
        "peer": percent_right(Probe(training, pool).predict_cached(test, pool), test),
    }


def summarize(runs: list[dict[str, Any]]) -> dict[str, float]:
    figures = {name: np.mean([run[name] for run in runs]) for name in runs[0] if name != "outcomes"}
    figures["report_error"] = np.mean([abs(run["reported"] - run["accuracy"]) for run in runs])
    figures["calibration_error"] = 100 * calibration_error(*np.concatenate([run["outcomes"] for run in runs]).T)
    return {name: round(float(value), 2) for name, value in figures.items() if np.isfinite(value)}


def run(sets: dict[str, Classes], pool: ComputePool) -> dict[str, Any]:
    runs: dict[str, dict[str, list[Any]]] = {}
    unseen = {name: draw_split(name, classes, 0, 0)[1] for name, classes in sets.items()}
    for name, classes in sets.items():
        strangers = [e for other, own in unseen.items() if other != name for e in _evenly(own, _STRANGERS_PER_SET)]
        for size in SIZES[name]:
            for seed in range(_RUNS_FROM_ONE if size == 1 else _RUNS):
                training, test = draw_split(name, classes, size, seed)
                result = run_once(training, test, strangers, pool)
                results = {f"{size} a class": result} if seed < _RUNS else {}
                if size == 1:
                    results[f"1 a class in {_RUNS_FROM_ONE} runs"] = result
                if size in _BURST_SIZES:
                    model = fit([frame for e in training for frame in burst(e)], pool, method="auto")
                    results[f"{size} bursts a class"] = judge(model, test, strangers, pool)
                for case, result in results.items():
                    runs.setdefault(case, {}).setdefault(name, []).append(result)
            print(name, size, summarize(runs[f"{size} a class"][name]), flush=True)
    pooled = {case: {"all": [run for own in by_set.values() for run in own]} for case, by_set in runs.items()}
    return {f"{case}, {name}": summarize(own) for case in runs for name, own in (runs[case] | pooled[case]).items()}


def _evenly(examples: list[Example], count: int) -> list[Example]:
    return [examples[i] for i in np.linspace(0, len(examples) - 1, count, dtype=int)]


def main() -> None:
    parser = common.arguments(__doc__, f"a folder that holds {', '.join(SIZES)}")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the descriptors for another run")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        cache = DescriptorCache(options.cache or Path(scratch))
        sets = {name: common.read_classes(options.data / name, cache) for name in SIZES}
        common.save("auto", run(sets, ComputePool(joblib.cpu_count())))


if __name__ == "__main__":
    main()
