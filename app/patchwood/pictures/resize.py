"""Pictures of any size and shape to a bounded working size."""

import math
from typing import cast

import cv2

from patchwood.arrays import Pixels


def to_area(pixels: Pixels, area: int, shortest_side: int) -> Pixels:
    """Scale up or down to about `area` pixels, keeping the shape unless a side would be too short."""
    height, width = pixels.shape[:2]
    scale = math.sqrt(area / (height * width))
    longest_side = max(area // shortest_side, shortest_side)
    return _resize(pixels, *(min(max(round(side * scale), shortest_side), longest_side) for side in (width, height)))


def to_square(pixels: Pixels, side: int) -> Pixels:
    """Squeeze or stretch, so that nothing is cut off."""
    return _resize(pixels, side, side)


def _resize(pixels: Pixels, width: int, height: int) -> Pixels:
    if pixels.shape[:2] == (height, width):
        return pixels
    method = cv2.INTER_AREA if width * height < pixels.shape[0] * pixels.shape[1] else cv2.INTER_CUBIC
    return cast(Pixels, cv2.resize(pixels, (width, height), interpolation=method))
