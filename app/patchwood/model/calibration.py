"""Scorers' scores to probabilities.

Bayes' rule takes a picture's thousands of overlapping patches for independent witnesses, and so is always sure. A
head's scores are no probabilities at all. And a class with more pictures gives every new picture a higher score, so
it would win them all. Here, for classes with n training pictures each, the probabilities are

    (1 − doubt) · softmax(Σ weightₖ · scoresₖ + allowance / ⁴√n) + doubt / classes,

with the weights and the allowance that best predict held-out pictures. With one scorer and classes of equal size, the
decision is still that of the scores.
"""

import itertools
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat

from patchwood.arrays import Doubles, softmax
from patchwood.model.folds import count_units
from patchwood.model.held_out import ScoreTable
from patchwood.model.recipe import Member

# The priors, which decide where little is held out. Their unit is a training picture's lead over other classes.
_LOG_ODDS_OF_LEAD, _LOG_SHARPNESS_SPREAD = 4.5, 1.5
_LOG_SHARE_SPREAD, _ALLOWANCE_SPREAD = 0.7, 0.5
_SMALLEST_LEAD = 1e-3
# In standard deviations of the priors.
_FARTHEST = 6
# Pictures times classes. More would fix these few numbers no better.
_MOST_SCORES = 300_000
# n held-out pictures cannot vouch for much less than one error in n, so doubt is 1 / (n + this).
_BENEFIT_OF_DOUBT = 30


class Calibration(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    weights: list[PositiveFloat]  # For the scorers of this stage and of the earlier ones.
    shares: list[float]  # The same in a common unit, so that they sum to 1.
    allowance: float
    doubt: float = Field(gt=0, lt=1)

    def probabilities(self, scores: Doubles, sizes: Doubles) -> Doubles:
        """Take (…, scorers, classes) scores, of which later stages' are ignored, and the model's (…, classes) sizes."""
        logits = np.asarray(self.weights) @ scores[..., : len(self.weights), :] + self.allowance / sizes**0.25
        return np.asarray((1 - self.doubt) * softmax(logits) + self.doubt / scores.shape[-1])


def calibrate(members: Sequence[Member], held_out: ScoreTable, seen: ScoreTable) -> Calibration:
    """`seen` holds training pictures, which give the scale of the scores but say nothing of accuracy."""
    from scipy.optimize import minimize  # Only training needs it, and it is slow to import.

    count, classes = len(members), seen.scores.shape[2]
    leads = np.median(np.ptp([seen.scores.max(axis=2), seen.scores.mean(axis=2)], axis=0), axis=0)[:count]
    leads = np.maximum(leads * classes / (classes - 1), _SMALLEST_LEAD) / [member.modesty for member in members]
    shares = np.array([member.share for member in members]) / sum(member.share for member in members)
    allowance = shares @ [member.allowance for member in members]

    # Frames of one burst are one witness.
    witnesses = count_units(held_out.examples)
    held_out = held_out.sample(_MOST_SCORES // classes)
    weights = held_out.balancing_weights * witnesses / max(len(held_out.truth), 1)
    doubt = 1 / (witnesses + _BENEFIT_OF_DOUBT)
    # A class with nothing held out would only ever be the wrong answer, so it stays out of the contest.
    contest = np.flatnonzero(held_out.counts)
    right = np.arange(len(weights)), np.searchsorted(contest, held_out.truth)
    terms = np.concatenate([held_out.scores[:, :count] / leads[:, None], held_out.sizes[:, None] ** -0.25], axis=1)
    terms = np.ascontiguousarray(terms[:, :, contest].swapaxes(0, 1))

    def factors(point: Doubles) -> Doubles:
        """The terms' factors at a point that is so many standard deviations from the priors."""
        sharpness = (_LOG_ODDS_OF_LEAD + np.log(classes - 1)) * np.exp(point[0] * _LOG_SHARPNESS_SPREAD)
        mix = softmax(np.log(shares) + point[2:] * _LOG_SHARE_SPREAD)
        return np.asarray(sharpness * np.append(mix, allowance + point[1] * _ALLOWANCE_SPREAD))

    def loss(point: Doubles) -> float:
        chances = (1 - doubt) * softmax(np.tensordot(factors(point), terms, 1))[right] + doubt / classes
        return float(point @ point / 2 - weights @ np.log(chances))

    best = np.zeros(2 + count)
    if witnesses:
        # The loss has plateaus on which a descent would stop, so a grid picks its start.
        grid = (np.array([*pair, *best[2:]]) for pair in itertools.product(range(-4, 5), range(-4, 5, 2)))
        best = minimize(loss, min(grid, key=loss), method="L-BFGS-B", bounds=[(-_FARTHEST, _FARTHEST)], tol=1e-6).x
    *mix, fitted_allowance = factors(best)
    return Calibration(
        weights=np.divide(mix, leads).tolist(),
        shares=np.divide(mix, sum(mix)).tolist(),
        allowance=fitted_allowance,
        doubt=doubt,
    )
