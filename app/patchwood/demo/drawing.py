"""Pictures of four kinds of surface, drawn from a seed."""

import io
import zipfile
from collections.abc import Callable, Iterable

import cv2
import numpy as np
from numpy.random import Generator

from patchwood.arrays import Pixels

SIDE = 256
# Drawn larger, so that the corners stay covered after turning.
_CANVAS = 360


def _bricks(canvas: Pixels, ink: int, random: Generator) -> None:
    height = int(random.integers(18, 34))
    for row, y in enumerate(range(0, _CANVAS, height)):
        for x in range(-height * (row % 2), _CANVAS, 2 * height):
            cv2.rectangle(canvas, (x, y), (x + 2 * height, y + height), ink, 2)


def _bubbles(canvas: Pixels, ink: int, random: Generator) -> None:
    for x, y in random.integers(0, _CANVAS, (random.integers(50, 110), 2)).tolist():
        cv2.circle(canvas, (x, y), int(random.integers(5, 22)), ink, 2, cv2.LINE_AA)


def _scratches(canvas: Pixels, ink: int, random: Generator) -> None:
    for x, y, to_x, to_y in random.integers(0, _CANVAS, (random.integers(25, 60), 4)).tolist():
        cv2.line(canvas, (x, y), (to_x, to_y), ink, int(random.integers(1, 3)), cv2.LINE_AA)


def _waves(canvas: Pixels, ink: int, random: Generator) -> None:
    x = np.arange(_CANVAS)
    wave = random.uniform(4, 9) * np.sin(x / random.uniform(6, 12))
    for y in range(0, _CANVAS, int(random.integers(14, 26))):
        cv2.polylines(canvas, [np.column_stack([x, y + wave]).astype(np.int32)], False, ink, 2, cv2.LINE_AA)


KINDS: dict[str, Callable[[Pixels, int, Generator], None]] = {
    "bricks": _bricks,
    "bubbles": _bubbles,
    "scratches": _scratches,
    "waves": _waves,
}


def draw(kind: str, seed: int) -> bytes:
    """Return a JPEG. The seed decides its scale, angle, shades and noise."""
    random = np.random.default_rng([seed, list(KINDS).index(kind)])
    canvas = np.full((_CANVAS, _CANVAS), random.integers(140, 230), np.uint8)
    KINDS[kind](canvas, int(random.integers(20, 100)), random)
    turn = cv2.getRotationMatrix2D((_CANVAS / 2, _CANVAS / 2), random.uniform(-15, 15), 1)
    turn[:, 2] -= (_CANVAS - SIDE) // 2
    noisy = cv2.warpAffine(canvas, turn, (SIDE, SIDE)) + random.normal(0, 5, (SIDE, SIDE))
    return cv2.imencode(".jpg", noisy.clip(0, 255).astype(np.uint8))[1].tobytes()


def draw_archive(seeds: Iterable[int]) -> bytes:
    """Return a zip of class folders, with one picture of each kind for each seed."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for seed in seeds:
            for kind in KINDS:
                archive.writestr(f"{kind}/{seed}.jpg", draw(kind, seed))
    return buffer.getvalue()
