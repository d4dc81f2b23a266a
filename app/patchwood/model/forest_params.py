"""The forest's parameters, and the defaults that follow from the amount of data."""

import math
import statistics
from collections.abc import Collection
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from patchwood.errors import InvalidInputError
from patchwood.forest.tables import table_bytes
from patchwood.model.patch_space import POSITION_DIMENSIONS

MODEL_BUDGET = 256 * 10**6
# Trees times a picture's patches. Each takes 72 bytes while the picture is scored.
MOST_DESCENTS = 5 * 10**6

_DEEPEST = 20
_PAPER_DEPTH = 9
_PATCHES_PER_LEAF = 64


class _Choices(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    estimator: Literal["hmap", "ml", "histogram"] = Field("hmap", description="How a leaf's density is estimated.")
    trees: int = Field(10, ge=1, le=10_000)
    components: int = Field(64, ge=1, le=128, description="The dimensions that PCA keeps.")
    positions: bool = Field(False, description="Whether a patch's place in the picture is two more dimensions.")
    variances: Literal["own", "shared"] = Field("own", description="Each class's, or those of all classes together.")
    sample: int = Field(200_000, ge=100, le=500_000, description="The patches drawn for PCA and the trees.")
    subset: float = Field(0.25, gt=0, le=1, description="The share of that sample on which one tree is grown.")
    min_node: int = Field(20, ge=2, le=10**9, description="A node with fewer patches of its subset is not split.")
    split_components: int = Field(128, ge=1, le=128, description="Nodes ask only about so many leading components.")
    split_dimensions: int = Field(24, ge=1, le=128, description="The random dimensions tried at a node.")
    split_thresholds: int = Field(8, ge=1, le=64, description="The random thresholds tried in each of them.")
    variance_floor: float = Field(0.15, ge=0, le=1, description="As a share of the variance over all patches.")


class ForestParams(_Choices):
    """Every choice, made."""

    depth: int = Field(ge=0, le=_DEEPEST)
    tau: float = Field(ge=0)
    xi: float = Field(ge=0)
    clutter: float = Field(ge=0, lt=1)


class ForestRequest(_Choices):
    """What a user may set. The rest follows from the data."""

    depth: int | None = Field(None, ge=0, le=_DEEPEST, description="The most levels below the root.")
    tau: float | None = Field(None, ge=0, le=1e9, description="The parent's mean counts as so many patches.")
    xi: float | None = Field(None, ge=0, le=1e9, description="The parent's variance counts as so many patches.")
    clutter: float | None = Field(None, ge=0, lt=1, description="The share of patches that may be of any class.")

    @model_validator(mode="after")
    def _check_prior(self) -> Self:
        if self.estimator != "hmap" and (self.tau or self.xi):
            raise ValueError(f"the estimator `{self.estimator}` has no prior; leave out tau and xi, or use `hmap`")
        return self

    def resolve(
        self, class_sizes: Collection[int], patches_per_picture: int, budget: int = MODEL_BUDGET
    ) -> ForestParams:
        if self.trees * patches_per_picture > MOST_DESCENTS:
            raise InvalidInputError(f"trees times patches is over {MOST_DESCENTS:,}; lower `trees`, or raise `step`")
        affordable = self.affordable_depth(len(class_sizes), budget)
        supported = int(math.log2(max(sum(class_sizes) * patches_per_picture / _PATCHES_PER_LEAF, 1)))
        # With few pictures a class has shown little of its variety, however many patches they have.
        pictures = statistics.median(class_sizes)
        has_prior = self.estimator == "hmap"
        defaults: dict[str, Any] = {
            "depth": max(min(supported, affordable, _PAPER_DEPTH), 0),
            "tau": round(3 + 7 / math.sqrt(pictures), 1) if has_prior else 0,
            "xi": round(15 + patches_per_picture / (8 * pictures**2)) if has_prior else 0,
            "clutter": round(0.05 / math.sqrt(pictures), 4),
        }
        chosen = self.model_dump(include=set(ForestRequest.model_fields), exclude_none=True)
        params = ForestParams(**defaults | chosen)
        if params.depth > affordable:
            raise InvalidInputError(
                f"{len(class_sizes)} classes in {params.trees} trees of depth {params.depth} pass the budget of "
                f"{MODEL_BUDGET // 10**6} MB a model; lower `depth`, `trees` or `components`"
            )
        return params

    def affordable_depth(self, classes: int, budget: int) -> int:
        dimensions = self.components + POSITION_DIMENSIONS * self.positions
        count, overlap, moments = 8, 4, 2 * 4 * dimensions
        leaf_bytes = classes * (count + overlap + moments) + table_bytes(classes, dimensions)
        return math.floor(math.log2(budget / (self.trees * leaf_bytes)))
