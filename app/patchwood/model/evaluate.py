"""Measure a trained model on labelled pictures."""

import numpy as np

from patchwood.compute import ComputePool
from patchwood.model.examples import Examples, fingerprints
from patchwood.model.model import Model
from patchwood.model.progress import Progress
from patchwood.model.report import Report, name_classes, verdicts_on


def evaluate(model: Model, examples: Examples, source: str, pool: ComputePool, progress: Progress) -> Report:
    labels = model.card.labels
    known = sorted((e for e in examples if e.label in labels), key=lambda example: (example.label, example.digest))
    answers = progress.track(pool.stream(lambda example: model.answer(example.describe), known), len(known))
    probabilities = np.array([np.fromiter(answer.probabilities.values(), float) for answer in answers])

    warnings = []
    if strange := sorted({example.label for example in examples}.difference(labels)):
        warnings.append(f"the model has no class {name_classes(strange)}, so those pictures were left out")
    if seen := np.isin(fingerprints(known), model.seen).sum():
        warnings.append(
            f"the model was trained on {seen} of these pictures or on copies of them, so the figures flatter it"
        )
    return Report.measure(known, verdicts_on(known, probabilities, labels), labels, source, warnings)
