"""Folds for cross-validation."""

from collections import Counter
from collections.abc import Hashable

from patchwood.model.examples import Example, Examples


def unit_of(example: Example) -> Hashable:
    """What is held out as one: the picture's group, or else itself."""
    return example.group is None, example.group or example.digest


def make_folds(examples: Examples, count: int) -> list[list[Example]]:
    """Deal each class's pictures in turn. A group stays together, and no fold takes all of a class."""
    fold_of: dict[Hashable, int] = {}
    for example in examples:
        fold_of.setdefault(unit_of(example), len(fold_of) % count)
    sizes = Counter(example.label for example in examples)
    folds = []
    for number in range(count):
        fold = [example for example in examples if fold_of[unit_of(example)] == number]
        taken = Counter(example.label for example in fold)
        needed = {unit_of(example) for example in fold if taken[example.label] == sizes[example.label]}
        folds.append([example for example in fold if unit_of(example) not in needed])
    return [fold for fold in folds if fold]
