"""Which pictures a model learns from, which tune it, and which measure it."""

from collections import Counter
from typing import NamedTuple, Self

from patchwood.model.duplicates import Grouping
from patchwood.model.examples import Examples, is_for_training
from patchwood.model.folds import unit_of
from patchwood.model.report import name_classes

# A smaller `val` split would set worse thresholds than cross-validation does.
_FEWEST_TO_TUNE = 50


class Roles(NamedTuple):
    learning: Examples
    tuning: Examples  # If there are none, cross-validation tunes.
    measuring: Examples  # Likewise.
    warnings: list[str]

    @classmethod
    def assign(cls, grouping: Grouping, unlearned: Examples) -> Self:
        """`unlearned` are pictures of classes that have none for training."""
        learning = [example for example in grouping.examples if is_for_training(example.split)]
        learned = set(map(unit_of, learning))
        fresh = [example for example in grouping.examples if unit_of(example) not in learned]
        val, test = ([example for example in fresh if example.split == split] for split in ("val", "test"))
        can_tune = len(val) >= min(_FEWEST_TO_TUNE, len(learning)) and _labels(val) == _labels(learning)

        warnings = []
        if leaked := len(grouping.examples) - len(learning) - len(fresh):
            warnings.append(
                f"{leaked} `val` or `test` pictures were left out, being near-duplicates of training pictures or in a "
                "group with them"
            )
        if unlearned:
            warnings.append(f"{name_classes(_labels(unlearned))} had no training pictures, and was left out")
        if grouping.cut:
            warnings.append(
                f"most pictures of {name_classes(grouping.cut)} are nearly identical, so the figures hold only for "
                "pictures as much like them; if they are frames of one scene, add ones from other occasions"
            )
        return cls(learning, val if can_tune else [], test or val, warnings)

    def describe(self, folds: int) -> str:
        if self.measuring:
            return f"the {self.measuring[0].split} split"
        together = sum(size for size in Counter(map(unit_of, self.learning)).values() if size > 1)
        kept = f", with {together} near-duplicate or grouped pictures kept together" if together else ""
        return f"{folds}-fold cross-validation{kept}"


def _labels(examples: Examples) -> list[str]:
    return sorted({example.label for example in examples})
