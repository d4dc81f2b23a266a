"""Inputs that the data sets lack: other sizes, more pictures and classes, and files that no cache has seen."""

import io
import secrets
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.common import Classes, in_memory
from patchwood.arrays import Pixels
from patchwood.model.examples import Example

PHOTO, SMALL, THUMBNAIL = (4000, 3000), (296, 222), (64, 48)
_TILE = 128


def resized(data: bytes, size: tuple[int, int]) -> bytes:
    """A colour JPEG, with a sensor's noise so that it is as large as a camera's."""
    pixels = np.asarray(Image.open(io.BytesIO(data)).convert("RGB").resize(size))
    noise = 3 * np.random.default_rng(0).standard_normal(pixels.shape, np.float32)
    return _jpeg((pixels[..., ::-1] + noise).clip(0, 255).astype(np.uint8))


def unseen(examples: list[Example]) -> list[Example]:
    """Bytes after its end make a picture another file, which no store holds and no cache has described."""
    mark = secrets.token_bytes(8)
    return [in_memory(example.label, example.read() + mark) for example in examples]


def generated(sources: Classes, classes: int, each: int) -> list[Example]:
    """Mosaics of four random crops, so that none is another's near-duplicate. A class is a pair of the sources'."""
    random = np.random.default_rng([classes, each])
    decoded = [[np.asarray(Image.open(io.BytesIO(e.read())).convert("L")) for e in own] for own in sources.values()]

    def crop(source: int) -> Pixels:
        own = decoded[source % len(decoded)]
        pixels = own[random.integers(len(own))]
        top, left = random.integers(np.subtract(pixels.shape, _TILE))
        return pixels[top : top + _TILE, left : left + _TILE]

    def mosaic(label: int) -> bytes:
        return _jpeg(np.block([[crop(source), crop(source)] for source in (label, label + label // len(decoded))]))

    return [in_memory(f"class {label}", mosaic(label)) for label in range(classes) for _ in range(each)]


def write(examples: list[Example], folder: Path) -> Path:
    """One folder a class."""
    for example in examples:
        (folder / example.label).mkdir(parents=True, exist_ok=True)
        (folder / example.label / f"{example.digest}.jpg").write_bytes(example.read())
    return folder


def reduced_decode(data: bytes, mode: str = "RGB") -> None:
    """The least that Pillow can do to show a JPEG at about the size that the models see."""
    image = Image.open(io.BytesIO(data))
    image.draft(mode, SMALL)
    image.load()


def _jpeg(pixels: Pixels) -> bytes:
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
