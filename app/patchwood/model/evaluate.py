"""Measure a trained model on labelled pictures."""

from collections.abc import Collection

import numpy as np

from patchwood.compute import ComputePool
from patchwood.model.examples import Examples
from patchwood.model.model import Model
from patchwood.model.progress import Progress
from patchwood.model.report import Report, name_classes


def evaluate(
    model: Model, examples: Examples, learned: Collection[str], source: str, pool: ComputePool, progress: Progress
) -> Report:
    """`learned` are the ids of the pictures that it was trained on, as far as they are known."""
    labels = model.card.labels
    known = sorted((e for e in examples if e.label in labels), key=lambda example: (example.label, example.digest))
    answers = progress.track(pool.stream(lambda example: model.answer(example.describe), known), len(known))
    probabilities = np.array([np.fromiter(answer.probabilities.values(), float) for answer in answers])

    warnings = []
    if strange := sorted({example.label for example in examples}.difference(labels)):
        warnings.append(f"the model has no class {name_classes(strange)}, so those pictures were left out")
    if seen := sum(example.digest in learned for example in known):
        warnings.append(f"the model was trained on {seen} of these pictures, so the figures flatter it")
    return Report.measure(known, probabilities, labels, source, warnings)
