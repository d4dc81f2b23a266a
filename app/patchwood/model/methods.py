"""A method is a recipe for a model's stages."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from patchwood.errors import InvalidInputError, validated
from patchwood.features.extractors import Extractor, Sift
from patchwood.model.forest import Forest
from patchwood.model.forest_params import ForestRequest
from patchwood.model.scorer import Scorer

Method = Literal["auto", "forest"]

SCORERS: dict[str, type[Scorer]] = {Forest.kind: Forest}


class ForestMethodParams(ForestRequest, Sift):
    """The `params` of the method `forest`. Those that default to null follow from the amount of data."""


class Recipe(NamedTuple):
    """A method with every default resolved. So far each has one stage, with one scorer."""

    method: Method
    extractor: Extractor
    scorer: type[Scorer]
    scorer_params: BaseModel

    @property
    def params(self) -> dict[str, Any]:
        return self.extractor.model_dump() | self.scorer_params.model_dump()


def make_recipe(method: Method, params: Mapping[str, Any], class_sizes: Mapping[str, int]) -> Recipe:
    """Resolve a request for so many training pictures by label, or refuse it. This reads no picture."""
    request = validated(ForestMethodParams, params, "params")
    if len(class_sizes) < 2:
        found = f"only the class '{next(iter(class_sizes))}'" if class_sizes else "none"
        raise InvalidInputError(
            f"training needs pictures of at least two classes, outside `val` and `test`, and the dataset has {found}"
        )
    extractor = Sift(**request.model_dump(include=set(Sift.model_fields)))
    resolved = request.resolve(list(class_sizes.values()), extractor.patches)
    return Recipe("forest" if method == "auto" else method, extractor, Forest, resolved)
