"""An extractor is the settings that turn a picture into descriptors, and the call that does it."""

from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from patchwood.arrays import Floats, Pixels
from patchwood.features import sift
from patchwood.pictures.resize import to_area

_MOST_PATCHES = 50_000


class Sift(BaseModel):
    """Dense SIFT, at a working size that is the same for every picture."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: ClassVar[str] = "sift"
    dimensions: ClassVar[int] = sift.DIMENSIONS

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
    def area(self) -> int:
        return self.size**2

    @property
    def patches(self) -> int:
        """How many a square picture has."""
        return ((self.size - self.patch) // self.step + 1) ** 2

    def __call__(self, pixels: Pixels) -> Floats:
        """Return (rows, columns, dimensions)."""
        return sift.dense_sift(to_area(pixels, self.area, self.patch), self.patch, self.step)


Extractor = Sift
