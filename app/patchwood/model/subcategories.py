"""Sub-category classifiers as a scorer."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from patchwood.arrays import Arrays, Floats, checked
from patchwood.features.extractors import Descriptors, Extractor
from patchwood.model.bags import Bags
from patchwood.model.examples import Example, Examples, by_class, spread_over_classes
from patchwood.model.scorer import Scorer, Scores, Training
from patchwood.model.subcategory_fit import Contest
from patchwood.model.subcategory_params import Finding, FittedSubcategories, SubcategoryParams
from patchwood.subcategories.bayes import Classifiers, decide

# Enough to estimate a few Gaussians. Without a bound, time would grow with the square of the classes.
_MOST_NEGATIVES = 300
# The pixels, or DINOv2's class token and mean patch token.
_VIEWS = 2


@dataclass(frozen=True)
class Subcategories(Scorer):
    """Scores a class by its log-odds against its negatives. The background's score is therefore 0."""

    kind: ClassVar[str] = "subcategories"

    params: FittedSubcategories
    classifiers: Classifiers  # Class by class: one for each group, or one for the whole class.
    bags: Bags | None = field(default=None, repr=False)  # Only while training.

    @classmethod
    def fit(cls, params: SubcategoryParams, training: Training) -> Self:
        objects = _objects(params, training)
        bags = Bags.learn(objects, params.words, training.during(0, 0.2, "learning visual words"))
        return cls._fit_with(bags, params, training.during(0.2, 1))

    def refit(self, training: Training, added: Examples) -> Self:
        return self.without(training, ())

    def without(self, training: Training, removed: Examples) -> Self:
        """The visual words know no labels, so all folds share them."""
        assert self.bags
        return self._fit_with(self.bags, self.params.chosen, training)

    @classmethod
    def _fit_with(cls, bags: Bags, params: SubcategoryParams, training: Training) -> Self:
        def vectors(examples: Examples) -> Floats:
            return np.stack([_vector(training.views(example)) for example in examples])

        objects = _objects(params, training)
        others = [example for example in training.examples if params.background in (None, example.label)]
        # Even after a class's own are taken out, enough are left.
        others = list(spread_over_classes(others, 2 * _MOST_NEGATIVES))
        other_vectors = vectors(others)
        bags.count(objects, training.during(0, 0.75, "counting visual words"))

        def settle(own: list[Example]) -> tuple[Finding, Classifiers]:
            rows = [i for i, other in enumerate(others) if other.label != own[0].label][:_MOST_NEGATIVES]
            contest = Contest(params, own, [others[i] for i in rows], vectors(own), other_vectors[rows])
            return contest.settle(bags.of(own), training.seed)

        settled = training.during(0.75, 1, "finding sub-categories").each(settle, list(by_class(objects)))
        found, classifiers = zip(*settled, strict=True)
        remaining = iter(found)
        findings = [None if label == params.background else next(remaining) for label in training.labels]
        return cls(FittedSubcategories(chosen=params, findings=findings), Classifiers.join(classifiers), bags)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.classifiers)

    def score(self, descriptors: Descriptors) -> Scores:
        log_odds, strangeness = self.classifiers.judge(_vector(descriptors.views)[None])
        scores, start = np.zeros(len(self.params.findings)), 0
        winners: list[int | None] = [None] * len(scores)
        for label, finding in enumerate(self.params.findings):
            if sizes := _group_sizes(finding):
                own = slice(start, start := start + len(sizes))
                (scores[label],), claims = decide(log_odds[own], sizes, self.params.chosen.decision)
                winners[label] = int(claims.argmax()) if len(sizes) > 1 else None
        return Scores(scores, float(1 / (1 + strangeness.mean())), subcategories=winners)

    def to_arrays(self) -> Arrays:
        return self.classifiers._asdict()

    @classmethod
    def from_arrays(cls, params: Mapping[str, Any], arrays: Arrays, classes: int, extractor: Extractor) -> Self:
        known = FittedSubcategories(**params)
        sizes = [size for finding in known.findings for size in _group_sizes(finding)]
        count, components = len(sizes), known.chosen.components
        dimensions = min(extractor.views, _VIEWS) * extractor.dimensions
        classifiers = Classifiers(
            checked(arrays, "centres", np.float32, count, dimensions),
            checked(arrays, "axes", np.float32, count, components, dimensions),
            checked(arrays, "means", np.float32, count, 2, components + 1),
            checked(arrays, "variances", np.float32, count, 2, components + 1),
        )
        if len(known.findings) != classes or min(sizes) == 0 or classifiers.variances.min() <= 0:
            raise ValueError("the groups do not match the classes, or a variance is not positive")
        return cls(known, classifiers)


def _objects(params: SubcategoryParams, training: Training) -> Examples:
    return [example for example in training.examples if example.label != params.background]


def _vector(views: Floats) -> Floats:
    return views[:_VIEWS].ravel()


def _group_sizes(finding: Finding | None) -> list[int]:
    """The pictures behind each of a class's classifiers."""
    sizes = [len(group) for group in finding.groups] if finding else []
    return [sum(sizes)] if finding and not finding.split else sizes
