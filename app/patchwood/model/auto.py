"""The method `auto`: the forest and discriminative heads, on DINOv2 from coarse to fine, or else on SIFT."""

import statistics
from collections.abc import Collection, Mapping
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from patchwood.features.extractors import Dinov2, Sift
from patchwood.features.network import PATCH, Network
from patchwood.model.fisher_head import FisherHead, FisherHeadParams
from patchwood.model.forest import Forest
from patchwood.model.forest_params import MODEL_BUDGET, ForestRequest
from patchwood.model.kernel_head import KernelHead, KernelHeadParams
from patchwood.model.recipe import Member, Recipe, StagePlan

LOW_RESOLUTION, HIGH_RESOLUTION = 140, 196
# Beside the high stage, the others' scorers start with this much of their usual share.
_EARLY_SHARE, _LOW_SHARE = 0.06, 0.25
# Every picture is held out once, so that any mislabel can show, as far as the table of their scores stays small.
_MOST_HELD_OUT, _MOST_SCORES = 20_000, 3_000_000
# With more pictures, a fold that lacks a third of them still fills the heads' landmarks, and five folds take long.
_PLENTY = 4000

# A few pictures' tokens fix a class's means, but not its variances.
_TOKEN_FOREST = ForestRequest(
    trees=4, components=64, split_components=32, sample=8000, subset=0.5, split_dimensions=8, split_thresholds=4,
    variances="shared", variance_floor=0.3, tau=20, xi=20, clutter=0,
)  # fmt: skip


class AutoMethod(BaseModel):
    """The `params` of the method `auto`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    features: Literal["dinov2", "sift"] | None = Field(
        None, description="By default `dinov2` if its weights can be had."
    )
    cascade: bool = Field(True, description="Whether DINOv2 may answer from the low resolution alone.")
    resolution: int | None = Field(
        None, ge=56, le=896, description="The side to which pictures are scaled. Raise it for small details."
    )

    def recipe(self, class_sizes: Mapping[str, int], network: Network | None) -> Recipe:
        return self._on_tokens(class_sizes.values(), network) if network else self._on_sift(class_sizes.values())

    def _on_tokens(self, sizes: Collection[int], network: Network) -> Recipe:
        high = PATCH * round((self.resolution or HIGH_RESOLUTION) / PATCH)
        stages = [_token_stage(Dinov2(side=high, network=network), sizes, 1)]
        if high > LOW_RESOLUTION:
            low = _token_stage(Dinov2(side=LOW_RESOLUTION, network=network), sizes, _LOW_SHARE)
            stages = [_early_stage(Dinov2(side=LOW_RESOLUTION, early=True, network=network), sizes), low, *stages]
        params = {"features": Dinov2.name, "cascade": self.cascade, "resolution": high}
        folds, enough = 3 if sum(sizes) > _PLENTY else 5, min(_MOST_HELD_OUT, _MOST_SCORES // len(sizes))
        return Recipe(params, stages, folds, enough, exits_early=self.cascade)

    def _on_sift(self, sizes: Collection[int]) -> Recipe:
        extractor = Sift(size=self.resolution) if self.resolution else Sift()
        forest = ForestRequest(positions=True).resolve(sizes, extractor.patches, MODEL_BUDGET * 3 // 4)
        # A leaf takes less in the head than in the forest, so two levels fewer fit the rest of the budget.
        head = FisherHeadParams(depth=min(6, max(ForestRequest().affordable_depth(len(sizes), MODEL_BUDGET) - 2, 0)))
        members = [Member(Forest, forest), Member(FisherHead, head, modesty=_modesty(sizes))]
        params = {"features": Sift.name, "cascade": False, "resolution": extractor.size}
        return Recipe(params, [StagePlan(extractor, members)])


def _early_stage(extractor: Dinov2, sizes: Collection[int]) -> StagePlan:
    """This early, the class token knows less than the patches do."""
    heads = (KernelHeadParams(views=[0]), 0.4), (KernelHeadParams(views=[1, 2, 3]), 0.6)
    members = [Member(KernelHead, head, share * _EARLY_SHARE, modesty=_modesty(sizes)) for head, share in heads]
    # Going on from here costs little, so it answers only where it is sure.
    return StagePlan(extractor, members, narrowest_margin=0.9)


def _token_stage(extractor: Dinov2, sizes: Collection[int], share: float) -> StagePlan:
    forest = _TOKEN_FOREST.resolve(sizes, extractor.patches, MODEL_BUDGET // 4)
    # The class token generalizes best from very few pictures, and the patches add the texture and the small things.
    members = [
        Member(Forest, forest, 0.05 * share),
        Member(KernelHead, KernelHeadParams(views=[0]), 0.6 * (1 + 1 / statistics.median(sizes)) * share),
        Member(KernelHead, KernelHeadParams(views=[1, 2, 3]), 0.35 * share),
    ]
    return StagePlan(extractor, [member._replace(modesty=_modesty(sizes)) for member in members])


def _modesty(sizes: Collection[int]) -> float:
    """A head fits its training pictures exactly, and the fewer they are, the less like them a new one is."""
    return 1 + 2.2 / statistics.median(sizes)
