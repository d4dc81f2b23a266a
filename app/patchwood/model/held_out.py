"""The one table of scores for pictures that the scoring model did not train on."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from patchwood.arrays import Counts, Doubles, strips
from patchwood.model.examples import Example, Examples
from patchwood.model.folds import make_folds
from patchwood.model.recipe import Fitted, Recipe
from patchwood.model.scorer import Training, familiarity_of

# Pictures are scored together, as far as their descriptors stay small.
_BATCH, _BATCH_PATCHES = 24, 8000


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

    def sample(self, count: int) -> Self:
        """Up to so many of its pictures, as evenly from the classes as they allow, and one at least from each."""
        ranks = np.empty(len(self.truth), np.int64)
        for label, size in enumerate(self.counts):
            ranks[self.truth == label] = np.arange(size)
        rows = np.sort(np.argsort(ranks, kind="stable")[: max(count, len(self.counts))])
        examples = [self.examples[row] for row in rows]
        return type(self)(examples, self.scores[rows], self.familiarity[rows], self.truth[rows], self.sizes[rows])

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

    scores = np.empty((len(examples), len(recipe.members), len(training.labels)))
    familiarity = np.empty((len(examples), len(fitted)))

    def score(rows: slice) -> None:
        described = zip(*(example.describe_all(recipe.extractors) for example in examples[rows]), strict=True)
        stages = [[one.score_all(own) for one in scorers] for scorers, own in zip(fitted, described, strict=True)]
        scores[rows] = np.swapaxes([[own.classes for own in by_one] for stage in stages for by_one in stage], 0, 1)
        familiarity[rows] = np.transpose([list(map(familiarity_of, zip(*stage, strict=True))) for stage in stages])

    patches = sum(extractor.patches for extractor in recipe.extractors)
    training.do_each(score, strips(len(examples), min(_BATCH, 1 + _BATCH_PATCHES // (1 + patches))))
    sizes = np.ones((len(examples), 1)) * np.bincount(training.classes_of(training.examples))
    return ScoreTable(examples, scores, familiarity, training.classes_of(examples), sizes)


def fit_and_cross_validate(recipe: Recipe, training: Training) -> tuple[Fitted, ScoreTable]:
    """Return scorers of all the pictures, and each fold's scores from ones that were fitted without it."""
    every_fold = make_folds(training.examples, recipe.folds)
    folds = list(_enough_of(every_fold, recipe.enough))
    if len(folds) == 1 < len(every_fold):
        # With so many pictures, the fold's scorers lack little.
        ((fold, scored),) = folds
        rest = _less(training, fold)
        fitted = recipe.fit(rest.during(0, 0.6))
        table = score_examples(recipe, fitted, scored, rest.during(0.6, 0.75, "validating"))
        return recipe.refit(fitted, training.during(0.75, 1), fold), table

    span = 1 / (len(folds) + 1)
    fitted = recipe.fit(training.during(0, span))

    def hold_out(number: int, fold: Examples, scored: Examples) -> ScoreTable:
        rest = _less(training, fold).during(number * span, (number + 1) * span, "cross-validating")
        return score_examples(recipe, recipe.without(fitted, rest.during(0, 0.8), fold), scored, rest.during(0.8, 1))

    tables = [hold_out(number, *pair) for number, pair in enumerate(folds, start=1)]
    return fitted, ScoreTable.join(tables) if tables else score_examples(recipe, fitted, [], training)


def _less(training: Training, fold: Examples) -> Training:
    held = {example.digest for example in fold}
    return replace(training, examples=[example for example in training.examples if example.digest not in held])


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
