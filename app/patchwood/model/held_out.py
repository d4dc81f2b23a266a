"""The one table of scores for pictures that the scoring model did not train on."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from patchwood.arrays import Counts, Doubles, Indices
from patchwood.model.examples import Example, Examples
from patchwood.model.scorer import Scorer, Training

_FOLDS = 3
# Enough to calibrate on. Where all classes are large, one fold has it.
_ENOUGH = 300


class ScoreTable(NamedTuple):
    scores: Doubles  # (pictures, classes)
    familiarity: Doubles  # (pictures,)
    truth: Indices  # (pictures,)
    sizes: Doubles  # (pictures, classes): the training pictures of the model that scored each.

    @property
    def counts(self) -> Counts:
        """The table's pictures by class."""
        return np.bincount(self.truth, minlength=self.scores.shape[1])

    @property
    def balancing_weights(self) -> Doubles:
        """One for each picture, with a mean of 1, that make rare classes count as much as common ones."""
        return len(self.truth) / (np.count_nonzero(self.counts) * self.counts[self.truth])


def score_examples(scorer: Scorer, examples: Examples, training: Training) -> ScoreTable:
    """Score the examples with a scorer that `training` made."""
    scores, familiarity = np.empty((len(examples), len(training.labels))), np.empty(len(examples))
    rows = training.pool.stream(lambda example: scorer.score(example.describe(training.extractor)), examples)
    for i, row in enumerate(training.progress.track(rows, len(examples))):
        scores[i], familiarity[i] = row.classes, row.familiarity
    index = {label: i for i, label in enumerate(training.labels)}
    truth = np.array([index[example.label] for example in examples], np.int32)
    sizes = np.bincount([index[example.label] for example in training.examples])
    return ScoreTable(scores, familiarity, truth, np.ones_like(scores) * sizes)


def fit_and_cross_validate(fit: Callable[[Training], Scorer], training: Training) -> tuple[Scorer, ScoreTable]:
    """Return a scorer of all the pictures, and each fold's scores from one that was fitted without it."""
    folds = list(_enough_of(make_folds(training.examples)))
    if len(folds) == 1:
        # With so many pictures, the fold's scorer lacks only the fold.
        ((fold, scored),) = folds
        scorer, table = _hold_out(fit, fold, scored, training.during(0, 0.85))
        scorer.absorb(replace(training.during(0.85, 1), examples=fold))
        return scorer, table

    nothing = np.empty((0, len(training.labels)))
    tables = [ScoreTable(nothing, np.empty(0), np.empty(0, np.int32), nothing)]
    span = 1 / (len(folds) + 1)
    for number, (fold, scored) in enumerate(folds):
        part = training.during(number * span, (number + 1) * span, "cross-validating")
        tables.append(_hold_out(fit, fold, scored, part)[1])
    return fit(training.during(1 - span, 1)), ScoreTable(*map(np.concatenate, zip(*tables, strict=True)))


def _hold_out(
    fit: Callable[[Training], Scorer], fold: Examples, scored: Examples, training: Training
) -> tuple[Scorer, ScoreTable]:
    held = {example.digest for example in fold}
    rest = replace(training, examples=[example for example in training.examples if example.digest not in held])
    scorer = fit(rest.during(0, 0.8))
    return scorer, score_examples(scorer, scored, rest.during(0.8, 1, "validating"))


def make_folds(examples: Examples) -> list[list[Example]]:
    """Deal each class's pictures in turn. A group stays together, and no fold takes all of a class."""
    fold_of: dict[tuple[bool, str], int] = {}
    for example in examples:
        fold_of.setdefault(_unit(example), len(fold_of) % _FOLDS)
    sizes = Counter(example.label for example in examples)
    folds = []
    for number in range(_FOLDS):
        fold = [example for example in examples if fold_of[_unit(example)] == number]
        taken = Counter(example.label for example in fold)
        needed = {_unit(example) for example in fold if taken[example.label] == sizes[example.label]}
        folds.append([example for example in fold if _unit(example) not in needed])
    return [fold for fold in folds if fold]


def spread_over_classes(examples: Examples, count: int) -> Examples:
    """Up to `count` pictures: one of each class, then another of each, and so on."""
    seen: Counter[str] = Counter()

    def rank(example: Example) -> int:
        seen[example.label] += 1
        return seen[example.label]

    return sorted(examples, key=rank)[:count]


def _unit(example: Example) -> tuple[bool, str]:
    return example.group is None, example.group or example.digest


def _enough_of(folds: list[list[Example]]) -> Iterator[tuple[Examples, Examples]]:
    """Pair folds with the pictures to score in them, until each class has its share of what is enough."""
    labels = {example.label for fold in folds for example in fold}
    taken: Counter[str] = Counter()
    for fold in folds:
        scored = []
        for example in fold:
            if taken[example.label] < _ENOUGH / len(labels):
                taken[example.label] += 1
                scored.append(example)
        if scored:
            yield fold, scored
