"""Training pictures as bags of visual words."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from patchwood.arrays import Counts, Floats
from patchwood.features.extractors import Sift
from patchwood.model.examples import Example, Examples, spread_over_classes
from patchwood.model.scorer import Training
from patchwood.subcategories.words import Vocabulary

# The paper's radii of 10 and 15 pixels, 5 and 10 apart. Cells are whole pixels, so the second is at 0.8 of the scale.
_GRIDS = (Sift(size=256, patch=20, step=5), Sift(size=205, patch=24, step=8))
_VOCABULARY_PICTURES, _DESCRIPTORS_PER_WORD = 100, 40


@dataclass(frozen=True)
class Bags:
    vocabulary: Vocabulary
    _counts: dict[str, Counts] = field(default_factory=dict)

    @classmethod
    def learn(cls, examples: Examples, words: int, training: Training) -> Self:
        chosen = spread_over_classes(examples, _VOCABULARY_PICTURES)
        random = np.random.default_rng(training.seed)

        def draw(pair: tuple[Example, np.random.Generator]) -> Floats:
            patches = _patches(pair[0])
            return patches[pair[1].permutation(len(patches))[: -(-words * _DESCRIPTORS_PER_WORD // len(chosen))]]

        draws = training.during(0, 0.5).each(draw, list(zip(chosen, random.spawn(len(chosen)), strict=True)))
        sample = np.concatenate(list(draws))
        return cls(training.during(0.5, 1).run(lambda: Vocabulary.fit(sample, words, random)))

    def count(self, examples: Examples, training: Training) -> None:
        """Count the words of those pictures that are new."""
        new = [example for example in examples if example.digest not in self._counts]
        counted = training.each(lambda example: self.vocabulary.count(_patches(example)), new, batch=4)
        self._counts.update(zip((example.digest for example in new), counted, strict=True))

    def of(self, examples: Examples) -> Counts:
        """Return (pictures, words), for pictures that were counted."""
        return np.stack([self._counts[example.digest] for example in examples])


def _patches(example: Example) -> Floats:
    return np.concatenate([own.patches for own in example.describe_all(_GRIDS)])
