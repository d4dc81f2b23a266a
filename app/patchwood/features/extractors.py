"""An extractor is the settings that turn a picture into descriptors, and the call that does it."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

from patchwood.arrays import Floats, Pixels, as_floats, unit_length
from patchwood.features import sift
from patchwood.features.network import PATCH, Begun, Network
from patchwood.pictures.decode import Mode
from patchwood.pictures.resize import to_area, to_square

_MOST_PATCHES = 50_000
# Pictures are decoded no smaller, so that one decoding serves several extractors.
_SHARED_SIDE = 224


class Descriptors(NamedTuple):
    grid: NDArray[np.float32 | np.float16]  # (rows, columns, dimensions): one for each patch.
    views: Floats  # (views, dimensions): of the picture as a whole.

    @property
    def patches(self) -> Floats:
        """(rows × columns, dimensions)"""
        return as_floats(self.grid).reshape(-1, self.grid.shape[2])


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, arbitrary_types_allowed=True)


class Sift(_Settings):
    """Dense SIFT, at a working size that is the same for every picture. It has no views."""

    name: ClassVar[str] = "sift"
    dimensions: ClassVar[int] = sift.DIMENSIONS
    views: ClassVar[int] = 0
    mode: ClassVar[Mode] = "L"
    cache_key: ClassVar[None] = None  # It is quicker to compute than to store.

    size: int = Field(256, ge=32, le=1024, description="Pictures are scaled to the area of a square with this side.")
    patch: int = Field(20, ge=8, le=128, multiple_of=sift.CELLS, description="The side of a patch, in pixels.")
    step: int = Field(5, ge=1, le=128, description="The distance between patches, in pixels.")

    @model_validator(mode="after")
    def _check_grid(self) -> Self:
        if self.patch > self.size:
            raise ValueError(f"a patch of {self.patch} does not fit a size of {self.size}")
        if self.patches > _MOST_PATCHES:
            raise ValueError(f"that is over {_MOST_PATCHES:,} patches a picture; raise step or lower size")
        return self

    @property
    def side(self) -> int:
        return self.size

    @property
    def area(self) -> int:
        return self.size**2

    @property
    def patches(self) -> int:
        """How many a square picture has."""
        return ((self.size - self.patch) // self.step + 1) ** 2

    def __call__(self, pixels: Pixels) -> Descriptors:
        grid = sift.dense_sift(to_area(pixels, self.area, self.patch), self.patch, self.step)
        return Descriptors(grid, np.empty((0, self.dimensions), np.float32))


class Thumbnail(_Settings):
    """The picture squeezed to a small grey square, from 0 to 1, as its one view. It has no patches."""

    name: ClassVar[str] = "pixels"
    views: ClassVar[int] = 1
    patches: ClassVar[int] = 0

    side: int = Field(ge=4, le=64)
    alone: bool = Field(False, description="No other extractor shares its decoding, so that may be small and grey.")

    @property
    def mode(self) -> Mode:
        return "L" if self.alone else "RGB"

    @property
    def area(self) -> int:
        return (2 * self.side if self.alone else _SHARED_SIDE) ** 2

    @property
    def dimensions(self) -> int:
        return self.side**2

    @property
    def cache_key(self) -> str:
        return f"{self.name}-{self.side}{'a' * self.alone}"

    def __call__(self, pixels: Pixels) -> Descriptors:
        grey = pixels if self.alone else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
        grey = to_square(grey, self.side)
        return Descriptors(
            np.empty((0, 0, self.dimensions), np.float32), np.divide([grey.ravel()], 255, dtype=np.float32)
        )


class Dinov2(_Settings):
    """DINOv2's tokens for the picture squeezed to a square, all of unit length.

    The views are the class token, and the mean, the deviation and the maximum of the patches' tokens. An `early`
    extractor takes them from the network's early blocks, and keeps no patches.
    """

    name: ClassVar[str] = "dinov2"
    views: ClassVar[int] = 4
    mode: ClassVar[Mode] = "RGB"

    side: int = Field(ge=2 * PATCH, le=64 * PATCH, multiple_of=PATCH)
    early: bool = False
    network: Network = Field(exclude=True)

    @property
    def dimensions(self) -> int:
        return self.network.width

    @property
    def area(self) -> int:
        return max(self.side, _SHARED_SIDE) ** 2

    @property
    def patches(self) -> int:
        return 0 if self.early else (self.side // PATCH) ** 2

    @property
    def cache_key(self) -> str:
        return f"{self.name}-{self.side}{'e' * self.early}-{self.network.digest[:16]}"

    def __call__(self, pixels: Pixels) -> Descriptors:
        return self.finish(self.begin(pixels))

    def begin(self, pixels: Pixels) -> Begun:
        """The part of the work that extractors with the same side and network have in common."""
        return self.network.begin(to_square(pixels, self.side))

    def finish(self, begun: Begun) -> Descriptors:
        tokens = unit_length(begun.tokens if self.early else self.network.finish(begun))
        patches, rows = tokens[1:], math.isqrt(self.patches)
        views = np.stack([tokens[0], patches.mean(axis=0), patches.std(axis=0), patches.max(axis=0)])
        # Halving the cache this way costs far less precision than the network's integers do.
        grid = patches[: self.patches].astype(np.float16).reshape(rows, rows, self.dimensions)
        return Descriptors(grid, unit_length(views))


Extractor = Sift | Thumbnail | Dinov2

_BY_NAME: dict[str, type[Extractor]] = {extractor.name: extractor for extractor in (Sift, Thumbnail, Dinov2)}


def extractor_from(name: str, settings: Mapping[str, Any], network: Network | None) -> Extractor:
    """The reverse of `model_dump`. Raise KeyError or ValueError if there is no such extractor."""
    return _BY_NAME[name].model_validate({**settings, "network": network} if name == Dinov2.name else settings)
