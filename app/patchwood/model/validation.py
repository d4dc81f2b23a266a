"""Which pictures a model learns from, which tune it, and which measure it."""

from collections import Counter
from typing import NamedTuple, Self

from patchwood.model.duplicates import Grouping
from patchwood.model.examples import Examples, is_for_training
from patchwood.model.folds import count_units, unit_of
from patchwood.model.report import can_tell_accuracy, name_classes

# A smaller `val` split would set worse thresholds than cross-validation does.
_FEWEST_TO_TUNE = 50


class Roles(NamedTuple):
    learning: Examples
    copies: Examples  # Of those, in `val` or `test`.
    tuning: Examples  # If there are none, cross-validation tunes.
    measuring: Examples  # Likewise.
    warnings: list[str]

    @classmethod
    def assign(cls, grouping: Grouping, unlearned: Examples) -> Self:
        """`unlearned` are pictures of classes that have none for training."""
        learning = [example for example in grouping.examples if is_for_training(example.split)]
        learned = set(map(unit_of, learning))
        others = [example for example in grouping.examples if not is_for_training(example.split)]
        copies = [example for example in others if unit_of(example) in learned]
        val, test = ([e for e in others if e.split == own and unit_of(e) not in learned] for own in ("val", "test"))
        can_tune = count_units(val) >= min(_FEWEST_TO_TUNE, len(learned)) and _labels(val) == _labels(learning)
        measuring = next(filter(can_tell_accuracy, (test, val)), [])

        warnings = []
        if copies:
            warnings.append(
                f"{len(copies)} `val` or `test` pictures were left out, being near-duplicates of training pictures or "
                "in a group with them"
            )
        if (preferred := test or val) and preferred is not measuring:
            warnings.append(f"the {preferred[0].split} split has too few distinct pictures or classes to be used")
        if unlearned:
            warnings.append(f"{name_classes(_labels(unlearned))} had no training pictures, and was left out")
        if grouping.cut:
            warnings.append(
                f"most pictures of {name_classes(_labels(grouping.cut))} are nearly identical, so the figures hold "
                "only for pictures as much like them; if they are frames of one scene, add ones from other occasions"
            )
        return cls(learning, copies, val if can_tune else [], measuring, warnings)

    def describe(self, cross_validated: Examples) -> str:
        if self.measuring:
            return f"the {self.measuring[0].split} split"
        if not cross_validated:
            return "none, since nothing could be held out"
        together = sum(size for size in Counter(map(unit_of, self.learning)).values() if size > 1)
        kept = f", with {together} near-duplicate or grouped pictures kept together" if together else ""
        return f"cross-validation{kept}"


def _labels(examples: Examples) -> list[str]:
    return sorted({example.label for example in examples})
