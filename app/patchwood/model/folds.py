"""Folds for cross-validation."""

from collections import Counter, defaultdict
from collections.abc import Hashable

from patchwood.model.examples import Example, Examples

# In frames. More near-duplicates than this are a video, or the look of their class.
LONGEST_BURST = 8


def unit_of(example: Example) -> Hashable:
    """What is held out as one: the picture's group, or else itself."""
    return example.group is None, example.group or example.digest


def count_units(examples: Examples) -> int:
    """How many independent witnesses the pictures are."""
    return len(set(map(unit_of, examples)))


def make_folds(examples: Examples, count: int) -> list[list[Example]]:
    """Deal each class's pictures in turn. A group stays together, and no fold takes all of a class."""
    fold_of, sizes = _deal(examples, count), Counter(example.label for example in examples)
    folds = []
    for number in range(count):
        fold = [example for example in examples if fold_of[unit_of(example)] == number]
        taken = Counter(example.label for example in fold)
        needed = {unit_of(example) for example in fold if taken[example.label] == sizes[example.label]}
        folds.append([example for example in fold if unit_of(example) not in needed])
    return [fold for fold in folds if fold]


def _deal(examples: Examples, count: int) -> dict[Hashable, int]:
    """A group of several classes goes to the next of the folds that have the least of its rarest."""
    labels_of: dict[Hashable, set[str]] = defaultdict(set)
    for example in examples:
        labels_of[unit_of(example)].add(example.label)
    units = Counter(label for labels in labels_of.values() for label in labels)
    dealt: Counter[tuple[str, int]] = Counter()
    fold_of = {}
    for turn, (unit, labels) in enumerate(labels_of.items()):
        _, rarest = min((units[label], label) for label in labels)
        _, skipped = min((dealt[rarest, (turn + i) % count], i) for i in range(count))
        fold_of[unit] = (turn + skipped) % count
        dealt.update((label, fold_of[unit]) for label in labels)
    return fold_of
