"""Pictures of any size and shape to a bounded working size."""

import math
from typing import cast

import cv2

from patchwood.arrays import Pixels


def to_area(pixels: Pixels, area: int, shortest_side: int) -> Pixels:
    """Scale up or down to about `area` pixels, keeping the shape unless a side would be too short."""
    height, width = pixels.shape
    scale = math.sqrt(area / (height * width))
    longest_side = max(area // shortest_side, shortest_side)
    size = [min(max(round(side * scale), shortest_side), longest_side) for side in (width, height)]
    if size == [width, height]:
        return pixels
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return cast(Pixels, cv2.resize(pixels, size, interpolation=method))
