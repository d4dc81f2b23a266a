"""Scores to probabilities.

Bayes' rule takes a picture's thousands of overlapping patches for independent witnesses, and so is
always sure. And a class with more pictures gives every new picture a higher density, so it would win
them all. Here, for classes with n training pictures each, the probabilities are

    (1 − doubt) · softmax(sharpness · (scores + allowance / ⁴√n)) + doubt / classes,

with the sharpness and allowance that best predict held-out pictures. Between classes of equal size,
the decision is still that of the scores.
"""

import itertools
from collections.abc import Callable

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from patchwood.arrays import Doubles
from patchwood.model.held_out import ScoreTable

# The priors, which decide where little is held out. Their unit is a training picture's lead over other classes.
_LOG_ODDS_OF_LEAD, _LOG_SHARPNESS_SPREAD = 4.5, 1.5
_ALLOWANCE, _ALLOWANCE_SPREAD = 1.2, 0.5
_SMALLEST_LEAD = 1e-3
# n held-out pictures cannot vouch for much less than one error in n, so doubt is 1 / (n + this).
_BENEFIT_OF_DOUBT = 30
# Fewer held-out pictures say too little of what is usual to call any picture unknown.
_FEWEST_FOR_UNKNOWN = 10


class Calibration(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    sharpness: float = Field(gt=0)
    allowance: float
    doubt: float = Field(gt=0, lt=1)
    unknown_below: float | None  # A familiarity.

    def probabilities(self, scores: Doubles, sizes: Doubles) -> Doubles:
        """`sizes` are the scoring model's training pictures. Classes lie along the last axis of both."""
        logits = self.sharpness * (scores + self.allowance / np.sqrt(np.sqrt(sizes)))
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        softmax = odds / odds.sum(axis=-1, keepdims=True)
        return np.asarray((1 - self.doubt) * softmax + self.doubt / scores.shape[-1])

    def is_unknown(self, familiarity: float) -> bool:
        return self.unknown_below is not None and familiarity < self.unknown_below


def calibrate(held_out: ScoreTable, seen: ScoreTable) -> Calibration:
    """`seen` holds training pictures, which give the scale of the scores but say nothing of accuracy."""
    pictures, classes = held_out.scores.shape
    leads = (seen.scores.max(axis=1) - seen.scores.mean(axis=1)) * classes / (classes - 1)
    lead = max(np.median(leads), _SMALLEST_LEAD)
    unknown_below, weights = _unknown_below(held_out, seen), held_out.balancing_weights
    # A class with nothing held out would only ever be the wrong answer, so it stays out of the contest.
    scores = np.where(held_out.counts > 0, held_out.scores, -np.inf)

    def candidate(sharper: float, fairer: float) -> Calibration:
        """Both are in standard deviations from the prior."""
        return Calibration(
            sharpness=(_LOG_ODDS_OF_LEAD + np.log(classes - 1)) / lead * np.exp(sharper * _LOG_SHARPNESS_SPREAD),
            allowance=(_ALLOWANCE + fairer * _ALLOWANCE_SPREAD) * lead,
            doubt=1 / (pictures + _BENEFIT_OF_DOUBT),
            unknown_below=unknown_below,
        )

    def loss(sharper: float, fairer: float) -> float:
        probabilities = candidate(sharper, fairer).probabilities(scores, held_out.sizes)
        surprise = -weights @ np.log(probabilities[np.arange(pictures), held_out.truth])
        return float(surprise + (sharper**2 + fairer**2) / 2)

    return candidate(*_minimize(loss))


def _minimize(loss: Callable[[float, float], float]) -> tuple[float, float]:
    """Search ever finer grids, since the loss has plateaus on which a descent would stop."""
    best = 0.0, 0.0
    for spacing in (1, 1 / 4, 1 / 16, 1 / 64):
        across, down = (centre + spacing * np.arange(-4, 5) for centre in best)
        best = min(itertools.product(across, down), key=lambda point: loss(*point))
    return best


def _unknown_below(held_out: ScoreTable, seen: ScoreTable) -> float | None:
    """The lowest familiarity that known pictures commonly have, less a margin for what so few did not show."""
    if len(held_out.truth) < _FEWEST_FOR_UNKNOWN or not held_out.counts.all():
        return None
    weights = held_out.balancing_weights
    rare, lower, upper = np.percentile(held_out.familiarity, [2, 25, 75], weights=weights, method="inverted_cdf")
    return float(min(rare, seen.familiarity.min()) - (upper - lower) / 2)
