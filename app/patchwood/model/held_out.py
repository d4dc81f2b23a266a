"""The one table of scores for pictures that the scoring model did not train on."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from patchwood.arrays import Counts, Doubles
from patchwood.model.examples import Example, Examples
from patchwood.model.folds import make_folds
from patchwood.model.recipe import Fitted, Recipe
from patchwood.model.scorer import Scores, Training, familiarity_of


class ScoreTable(NamedTuple):
    examples: Examples
    scores: Doubles  # (pictures, scorers of all stages, classes)
    familiarity: Doubles  # (pictures, stages)
    truth: Counts  # (pictures,)
    sizes: Doubles  # (pictures, classes): the training pictures of the model that scored each.

    @classmethod
    def join(cls, tables: list[Self]) -> Self:
        examples, *columns = zip(*tables, strict=True)
        return cls([example for own in examples for example in own], *map(np.concatenate, columns))

    @property
    def counts(self) -> Counts:
        """The table's pictures by class."""
        return np.bincount(self.truth, minlength=self.scores.shape[2])

    @property
    def balancing_weights(self) -> Doubles:
        """One for each picture, with a mean of 1, that make rare classes count as much as common ones."""
        return len(self.truth) / (np.count_nonzero(self.counts) * self.counts[self.truth])


def score_examples(recipe: Recipe, fitted: Fitted, examples: Examples, training: Training) -> ScoreTable:
    """Score the examples with every scorer that `training` made."""

    def score(example: Example) -> list[list[Scores]]:
        described = zip(fitted, example.describe_all(recipe.extractors), strict=True)
        return [[scorer.score(descriptors) for scorer in scorers] for scorers, descriptors in described]

    scores = np.empty((len(examples), len(recipe.members), len(training.labels)))
    familiarity = np.empty((len(examples), len(fitted)))
    for i, stages in enumerate(training.each(score, examples)):
        scores[i] = [own.classes for stage in stages for own in stage]
        familiarity[i] = [familiarity_of(stage) for stage in stages]
    sizes = np.ones((len(examples), 1)) * np.bincount(training.classes_of(training.examples))
    return ScoreTable(examples, scores, familiarity, training.classes_of(examples), sizes)


def fit_and_cross_validate(recipe: Recipe, training: Training) -> tuple[Fitted, ScoreTable]:
    """Return scorers of all the pictures, and each fold's scores from ones that were fitted without it."""
    every_fold = make_folds(training.examples, recipe.folds)
    folds = list(_enough_of(every_fold, recipe.enough))
    if len(folds) == 1 < len(every_fold):
        # With so many pictures, the fold's scorers lack little.
        ((fold, scored),) = folds
        fitted, table = _hold_out(recipe, fold, scored, training.during(0, 0.75))
        return recipe.fit(training.during(0.75, 1), fitted, fold), table

    span = 1 / (len(folds) + 1)
    tables = [
        _hold_out(recipe, fold, scored, training.during(number * span, (number + 1) * span, "cross-validating"))[1]
        for number, (fold, scored) in enumerate(folds)
    ]
    fitted = recipe.fit(training.during(1 - span, 1))
    return fitted, ScoreTable.join(tables) if tables else score_examples(recipe, fitted, [], training)


def _hold_out(recipe: Recipe, fold: Examples, scored: Examples, training: Training) -> tuple[Fitted, ScoreTable]:
    held = {example.digest for example in fold}
    rest = replace(training, examples=[example for example in training.examples if example.digest not in held])
    fitted = recipe.fit(rest.during(0, 0.8))
    return fitted, score_examples(recipe, fitted, scored, rest.during(0.8, 1, "validating"))


def _enough_of(folds: list[list[Example]], enough: int) -> Iterator[tuple[Examples, Examples]]:
    """Pair folds with the pictures to score in them, until each class has its share of what is enough."""
    labels = {example.label for fold in folds for example in fold}
    taken: Counter[str] = Counter()
    for fold in folds:
        scored = []
        for example in fold:
            if taken[example.label] < enough / len(labels):
                taken[example.label] += 1
                scored.append(example)
        if scored:
            yield fold, scored
