"""The methods that a job may name, each as its `params` and the recipe that they resolve to."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from patchwood.errors import InvalidInputError, validated
from patchwood.features.extractors import Dinov2, Sift, Thumbnail
from patchwood.features.network import Network
from patchwood.model.auto import HIGH_RESOLUTION, AutoMethod
from patchwood.model.forest import Forest
from patchwood.model.forest_params import MODEL_BUDGET, ForestRequest
from patchwood.model.recipe import Member, Recipe, StagePlan
from patchwood.model.subcategories import Subcategories
from patchwood.model.subcategory_params import SubcategoryParams
from patchwood.naming import Method
from patchwood.pictures.layout import clean_label

_PAPER_PIXELS = Thumbnail(side=20)
_TOKEN_INPUTS = 2 * 384


class ForestMethod(ForestRequest, Sift):
    """The `params` of the method `forest`. Those that default to null follow from the amount of data."""

    @property
    def features(self) -> Literal["sift"]:
        return "sift"

    def recipe(self, class_sizes: Mapping[str, int], network: Network | None) -> Recipe:
        extractor = Sift(**self.model_dump(include=set(Sift.model_fields)))
        params = self.resolve(class_sizes.values(), extractor.patches)
        return Recipe(extractor.model_dump() | params.model_dump(), [StagePlan(extractor, [Member(Forest, params)])])


class SubcategoryMethod(SubcategoryParams):
    """The `params` of the method `subcategory`."""

    features: Literal["pixels", "dinov2"] = Field("pixels", description="What the Naive Bayes classifiers see.")

    def recipe(self, class_sizes: Mapping[str, int], network: Network | None) -> Recipe:
        background = None if self.background is None else clean_label(self.background)
        if background is not None and background not in class_sizes:
            raise InvalidInputError(f"params.background: the dataset has no training pictures of '{background}'")
        inputs = _PAPER_PIXELS.dimensions if self.features == "pixels" else _TOKEN_INPUTS
        if len(class_sizes) * self.topics * (self.components + 1) * inputs * 4 > MODEL_BUDGET:
            raise InvalidInputError(
                f"{len(class_sizes)} classes may pass the budget of {MODEL_BUDGET // 10**6} MB a model; "
                "lower `topics` or `components`"
            )
        params = SubcategoryParams(**self.model_dump(exclude={"features"}) | {"background": background})
        extractor = Dinov2(side=HIGH_RESOLUTION, network=network) if network else _PAPER_PIXELS
        stage = StagePlan(extractor, [Member(Subcategories, params, allowance=0)])
        return Recipe(params.model_dump() | {"features": extractor.name}, [stage])


Request = AutoMethod | ForestMethod | SubcategoryMethod

METHODS: dict[Method, type[Request]] = {"auto": AutoMethod, "forest": ForestMethod, "subcategory": SubcategoryMethod}


def parse_request(method: Method, params: Mapping[str, Any], class_sizes: Mapping[str, int]) -> Request:
    """Check a request for so many training pictures by label. This reads no picture, and needs no weights."""
    request = validated(METHODS[method], params, "params", strict=True)
    if len(class_sizes) < 2:
        found = f"only the class '{next(iter(class_sizes))}'" if class_sizes else "none"
        raise InvalidInputError(
            f"training needs pictures of at least two classes, outside `val` and `test`, and the dataset has {found}"
        )
    request.recipe(class_sizes, None)
    return request
