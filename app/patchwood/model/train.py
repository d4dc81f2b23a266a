"""From labelled pictures to a calibrated model."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, chain
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401  # It brings a BLAS of its own, which `train` must find loaded.

from patchwood.arrays import Doubles
from patchwood.compute import ComputePool, keep_libraries_serial
from patchwood.errors import UnavailableError
from patchwood.features.extractors import Extractor
from patchwood.features.network import Network
from patchwood.model.calibration import calibrate
from patchwood.model.duplicates import group_near_duplicates, thumbnail_for
from patchwood.model.examples import Examples, fingerprints, is_for_training, spread_over_classes
from patchwood.model.held_out import ScoreTable, fit_and_cross_validate, score_examples
from patchwood.model.methods import Request, parse_request
from patchwood.model.model import Card, Model, Stage
from patchwood.model.progress import Progress
from patchwood.model.recipe import Fitted, Recipe
from patchwood.model.report import Report, by_suspicion, verdicts_on
from patchwood.model.scorer import Training
from patchwood.model.thresholds import find_exit, unknown_below
from patchwood.model.validation import Roles
from patchwood.naming import Method
from patchwood.pictures.layout import Split

# Training pictures that are scored to learn the scale of the scores.
_SCALE_PICTURES = 30
_THUMBNAIL_BATCH = 16


def no_network() -> Network:
    raise UnavailableError("no pretrained weights were given")


def fill_cache(extractors: Sequence[Extractor], training: Training) -> None:
    """Each picture is decoded once for all the extractors."""
    batch = 1 if any(extractor.patches for extractor in extractors) else _THUMBNAIL_BATCH
    training.do_each(lambda example: example.describe_all(extractors), training.examples, batch)


def train(
    examples: Examples,
    method: Method,
    params: Mapping[str, Any],
    seed: int,
    pool: ComputePool,
    progress: Progress,
    get_network: Callable[[], Network] = no_network,
    describe: Callable[[Sequence[Extractor], Training], None] = fill_cache,
) -> Model:
    """The result depends on neither the order of the examples nor the size of the pool."""
    keep_libraries_serial()
    examples = sorted(examples, key=lambda example: (example.label, example.digest))
    sizes = Counter(example.label for example in examples if is_for_training(example.split))
    request = parse_request(method, params, sizes)
    network, notice = _network_for(request, get_network)
    recipe = request.recipe(sizes, network)

    known = [example for example in examples if example.label in sizes]
    whole = Training(known, list(sizes), recipe.extractors[-1], seed, pool, progress)
    described = 0.8 if network else 0.1
    kept = [extractor for extractor in (thumbnail_for(whole), *recipe.extractors) if extractor.cache_key]
    describe(kept, whole.during(0, described, "describing pictures"))
    whole = whole.during(described, 1)
    grouping = group_near_duplicates(whole.during(0, 0.1, "finding near-duplicates"))
    roles = Roles.assign(grouping, [example for example in examples if example.label not in sizes])
    training = replace(whole, examples=roles.learning)

    # Even beside a `val` split: nothing else can cast doubt on the training pictures' labels.
    fitted, crossed = fit_and_cross_validate(recipe, training.during(0.1, 0.88))
    tables: dict[Split, ScoreTable] = {"train": crossed}
    tables |= _score_splits(recipe, fitted, roles, training.during(0.88, 0.96, "validating"))
    tuning = tables["val" if roles.tuning else "train"]
    # Frames of a long run say nothing of how safe an early answer is on another occasion.
    recipe = recipe._replace(exits_early=recipe.exits_early and not grouping.cut)
    stages = _tune(recipe, fitted, tuning, training.during(0.96, 0.99, "calibrating"))

    report = training.during(0.99, 1, "reporting").run(lambda: _report(stages, tables, roles, sizes))
    card = Card(
        method=method,
        params=recipe.params,
        seed=seed,
        features=training.extractor.name,
        notice=notice,
        labels=training.labels,
        pictures=list(sizes.values()),
        quality=report.quality,
    )
    seen = fingerprints([*roles.learning, *roles.copies])
    return Model(card, stages, unknown_below(tuning, grouping.cut), report, seen)


def _network_for(request: Request, get_network: Callable[[], Network]) -> tuple[Network | None, str | None]:
    """Return the network if it is wanted, or else why it could not be had."""
    if request.features not in (None, "dinov2"):
        return None, None
    try:
        return get_network(), None
    except UnavailableError as error:
        if request.features:
            raise
        return None, f"trained on SIFT, which is far less accurate on objects than DINOv2, because {error}"


def _score_splits(recipe: Recipe, fitted: Fitted, roles: Roles, training: Training) -> dict[Split, ScoreTable]:
    splits = {split: own for own in (roles.tuning, roles.measuring) if own and (split := own[0].split)}
    return {
        split: score_examples(recipe, fitted, own, training.during(i / len(splits), (i + 1) / len(splits)))
        for i, (split, own) in enumerate(splits.items())
    }


def _tune(recipe: Recipe, fitted: Fitted, held_out: ScoreTable, training: Training) -> tuple[Stage, ...]:
    seen = score_examples(
        recipe, fitted, spread_over_classes(training.examples, _SCALE_PICTURES), training.during(0, 0.5)
    )
    ends = list(accumulate(map(len, fitted)))
    calibrations = list(training.during(0.5, 1).each(lambda end: calibrate(recipe.members[:end], held_out, seen), ends))
    *early, final = (calibration.probabilities(held_out.scores, held_out.sizes) for calibration in calibrations)
    exits = [
        find_exit(held_out, i, own, final, recipe.stages[i].narrowest_margin) if recipe.exits_early else None
        for i, own in enumerate(early)
    ]
    return tuple(map(Stage, recipe.extractors, fitted, calibrations, [*exits, None]))


def _report(
    stages: Sequence[Stage], tables: Mapping[Split, ScoreTable], roles: Roles, sizes: Mapping[str, int]
) -> Report:
    """The figures come from one split, and the suspects from all."""
    labels, how = list(sizes), roles.describe(tables["train"].examples)
    verdicts = {split: verdicts_on(own.examples, _answers(stages, own), labels) for split, own in tables.items()}
    split = roles.measuring[0].split if roles.measuring else None
    measured = tables[split or "train"].examples, verdicts[split or "train"]
    report = Report.measure(*measured, labels, how, roles.warnings, None if split else sizes)
    report.suspects = by_suspicion(chain(*verdicts.values()))
    return report


def _answers(stages: Sequence[Stage], table: ScoreTable) -> Doubles:
    """Each picture's probabilities, from the first stage that would answer for it."""
    answers = np.empty_like(table.sizes)
    for i, stage in reversed(list(enumerate(stages))):
        own = stage.calibration.probabilities(table.scores, table.sizes)
        answered = stage.exit.is_open(own, table.familiarity[:, i]) if stage.exit else stage is stages[-1]
        answers[answered] = own[answered]
    return answers
