"""A rare, small defect: 380 good parts and 20 with a drawn pit, on drawn washers and on real steel."""

from collections.abc import Callable

import cv2
import joblib
import numpy as np
from numpy.random import Generator

from benchmarks.common import DEVELOPMENT_PICTURES, arguments, fit, in_memory, predict, read_classes, save
from patchwood.arrays import Floats
from patchwood.compute import ComputePool
from patchwood.model.examples import Example
from patchwood.pictures.decode import decode

_SIDE = 256
_TRAINING, _TEST = {"good": 380, "pit": 20}, {"good": 150, "pit": 50}

# From a generator to a part's grey levels, and a point of its surface.
Part = Callable[[Generator], tuple[Floats, tuple[int, int]]]


def washer(random: Generator) -> tuple[Floats, tuple[int, int]]:
    """Brushed metal in a loose fixture, under light that varies."""
    centre = _SIDE / 2 + random.uniform(-8, 8, 2)
    y, x = np.mgrid[:_SIDE, :_SIDE]
    radius = np.hypot(x - centre[0], y - centre[1])
    metal = np.clip(105 - radius, 0, 1) * np.clip(radius - 35, 0, 1)
    brushing = cv2.blur(random.normal(0, 25, (_SIDE, _SIDE)), (15, 1))
    light = random.uniform(150, 190) + random.uniform(-0.15, 0.15) * (x - _SIDE / 2)
    angle, distance = random.uniform(0, 2 * np.pi), random.uniform(45, 95)
    across, down = (centre + distance * np.array([np.cos(angle), np.sin(angle)])).astype(int).tolist()
    return 45 + metal * (light + brushing - 45), (across, down)


def sheets(photos: list[Example]) -> Part:
    def sheet(random: Generator) -> tuple[Floats, tuple[int, int]]:
        pixels = decode(photos[random.integers(len(photos))].read(), _SIDE**2)
        side = len(pixels) * 3 // 4
        top, left = random.integers(len(pixels) - side, size=2)
        crop = pixels[top : top + side, left : left + side][:: random.choice([1, -1]), :: random.choice([1, -1])]
        across, down = random.integers(20, _SIDE - 20, 2).tolist()
        return cv2.resize(crop, (_SIDE, _SIDE)).astype(np.float32), (across, down)

    return sheet


def make(part: Part, counts: dict[str, int], random: Generator) -> list[Example]:
    """A pit is 5 to 9 pixels across, which is about 0.05% of the picture."""

    def one(label: str) -> Example:
        pixels, place = part(random)
        if label == "pit":
            pit = cv2.circle(np.zeros((_SIDE, _SIDE), np.float32), place, int(random.integers(2, 5)), (1,), -1)
            pixels = pixels * (1 - random.uniform(0.3, 0.6) * cv2.GaussianBlur(pit, (0, 0), 1))
        noisy = (pixels + random.normal(0, 3, pixels.shape)).clip(0, 255).astype(np.uint8)
        return in_memory(label, cv2.imencode(".jpg", noisy)[1].tobytes())

    return [one(label) for label, count in counts.items() for _ in range(count)]


def main() -> None:
    parser = arguments(__doc__, "the steel folder")
    parser.add_argument("--seed", type=int, default=0, help="try defaults from 1000 on")
    options = parser.parse_args()
    steel = read_classes(options.data)
    parts: dict[str, tuple[Part, Part]] = {"washers": (washer, washer)}
    # Crazing has dark specks of its own, among which a pit hardly stands out.
    for name in ("inclusion", "crazing"):
        photos = sorted(steel[name], key=lambda example: example.digest)
        parts[name] = sheets(photos[:DEVELOPMENT_PICTURES]), sheets(photos[DEVELOPMENT_PICTURES:])
    pool, random, figures = ComputePool(joblib.cpu_count()), np.random.default_rng(options.seed), {}
    for name, (known, new) in parts.items():
        model, test = fit(make(known, _TRAINING, random), pool, method="auto"), make(new, _TEST, random)
        right = [answer.label == e.label for answer, e in zip(predict(model, test, pool), test, strict=True)]
        good = _TEST["good"]
        figures[name] = {"passed": 100 * sum(right[:good]) / good, "found": 100 * sum(right[good:]) / _TEST["pit"]}
        figures[name]["reported_balanced_accuracy"] = 100 * (model.report.balanced_accuracy or 0)
    save("defects", figures)


if __name__ == "__main__":
    main()
