"""From labelled pictures to a calibrated model."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

from patchwood.compute import ComputePool
from patchwood.model.calibration import calibrate
from patchwood.model.examples import Examples, is_for_training
from patchwood.model.held_out import fit_and_cross_validate, score_examples, spread_over_classes
from patchwood.model.methods import Method, make_recipe
from patchwood.model.model import Card, Model, Stage
from patchwood.model.progress import Progress
from patchwood.model.quality import Quality
from patchwood.model.scorer import Training

# Training pictures that are scored to learn the scale of the scores.
_SCALE_PICTURES = 30


def train(
    examples: Examples, method: Method, params: Mapping[str, Any], seed: int, pool: ComputePool, progress: Progress
) -> Model:
    """The result depends on neither the order of the examples nor the size of the pool."""
    examples = sorted(examples, key=lambda example: (example.label, example.digest))
    learned = [example for example in examples if is_for_training(example.split)]
    sizes = Counter(example.label for example in learned)
    validation = [example for example in examples if example.split == "val" and example.label in sizes]
    recipe = make_recipe(method, params, sizes)
    fit = partial(recipe.scorer.fit, recipe.scorer_params)
    training = Training(learned, list(sizes), recipe.extractor, seed, pool, progress)

    if {example.label for example in validation} == sizes.keys():
        how = "the val split"
        scorer = fit(training.during(0, 0.8))
        held_out = score_examples(scorer, validation, training.during(0.8, 0.98, "validating"))
    else:
        how = "cross-validation" + (", since the val split lacks a class" if validation else "")
        scorer, held_out = fit_and_cross_validate(fit, training.during(0, 0.98))
    seen = score_examples(
        scorer, spread_over_classes(learned, _SCALE_PICTURES), training.during(0.98, 1, "calibrating")
    )
    calibration = calibrate(held_out, seen)

    card = Card(
        method=recipe.method,
        params=recipe.params,
        seed=seed,
        features=recipe.extractor.name,
        labels=training.labels,
        pictures=list(sizes.values()),
        quality=Quality.measure(held_out, calibration, training.labels, how),
    )
    return Model(card, (Stage(recipe.extractor, (scorer,), (1.0,), calibration),))
