"""When a picture is unknown, and when an early stage may answer for the last. Both come from held-out pictures."""

from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from patchwood.arrays import Doubles
from patchwood.model.examples import Examples
from patchwood.model.folds import count_units, unit_of
from patchwood.model.held_out import ScoreTable

# Fewer held-out pictures say too little of what is usual.
_FEWEST_FOR_UNKNOWN, _FEWEST_FOR_EXIT = 10, 50
# Known pictures rarely have less than this share of the median familiarity, however wide their spread.
_SHARE_OF_MEDIAN = 0.6
_LEAST_MARGIN = 0.01
# Where nothing shows how a class varies from one occasion to the next, it may be this much less familiar.
_UNSEEN_OCCASION = 0.25
# The accuracy that early answers may cost, at all stages together and with all classes counting the same.
_TOLERATED_LOSS = 0.002
_LEAST_FAMILIAR_PERCENT = 5


class Exit(BaseModel):
    """A stage answers if the likeliest class leads the next by so much probability, and the picture is so familiar."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    margin: float
    familiarity: float

    def is_open(self, probabilities: Doubles, familiarity: Doubles | float) -> Any:
        return (margins(probabilities) > self.margin) & (familiarity >= self.familiarity)


def margins(probabilities: Doubles) -> Doubles:
    ranked = np.sort(probabilities, axis=-1)
    return np.asarray(ranked[..., -1] - ranked[..., -2])


def unknown_below(table: ScoreTable, cut: Examples) -> list[float] | None:
    """By predicted class: the lowest familiarity that known pictures commonly have, less a margin.

    `cut` are pictures that were held out from a model that had seen near-duplicates of them.
    """
    if count_units(table.examples) < _FEWEST_FOR_UNKNOWN:
        return None
    flattered = {example.digest for example in cut}
    discounts = np.array([_UNSEEN_OCCASION if example.digest in flattered else 1 for example in table.examples])
    rare, lower, median, upper = _percentiles(table, table.familiarity[:, -1] * discounts, [5, 25, 50, 75])
    common = np.clip(_SHARE_OF_MEDIAN * median, rare - max((upper - lower) / 2, _LEAST_MARGIN), rare)
    return list(np.where(table.counts > 0, common, _UNSEEN_OCCASION * common).tolist())


def find_exit(table: ScoreTable, stage: int, early: Doubles, final: Doubles, narrowest: float) -> Exit | None:
    """The narrowest margin that is safe, given the table's probabilities at this stage and at the last."""
    units = np.bincount([label for _, label in set(zip(map(unit_of, table.examples), table.truth, strict=True))] or [0])
    # With all classes counting the same, the rarest bound how much the table can show.
    if not table.counts.all() or len(units) ** 2 / (1 / units).sum() < _FEWEST_FOR_EXIT:
        return None
    (familiar,) = _percentiles(table, table.familiarity[:, stage], [_LEAST_FAMILIAR_PERCENT])

    # The last stage's probabilities tell the expected loss, with far less noise than a count of errors has.
    losses = final.max(axis=1) - np.take_along_axis(final, early.argmax(axis=1)[:, None], axis=1)[:, 0]
    losses *= table.balancing_weights / len(losses) * (table.familiarity[:, stage] >= familiar)
    widest_first = np.argsort(-margins(early), kind="stable")
    unsafe = widest_first[np.cumsum(losses[widest_first]) > _TOLERATED_LOSS / (table.familiarity.shape[1] - 1)]
    return Exit(margin=margins(early)[unsafe].max(initial=narrowest), familiarity=familiar)


def _percentiles(table: ScoreTable, values: Doubles, percents: list[int]) -> Doubles:
    return np.percentile(values, percents, weights=table.balancing_weights, method="inverted_cdf")
