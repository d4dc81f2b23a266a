"""Scores to probabilities.

Bayes' rule takes a picture's thousands of overlapping patches for independent witnesses, and so is
always sure. Here the probabilities are

    (1 − doubt) · softmax(sharpness · scores) + doubt / classes,

with the sharpness that best predicts held-out pictures. Neither number changes the decision.
"""

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from patchwood.arrays import Doubles
from patchwood.model.held_out import ScoreTable

# With nothing held out, a picture as clear as the training pictures gets these log-odds.
_TRAINING_ODDS = 4.5
_SMALLEST_LEAD = 1e-3
# The prior's standard deviation around that guess, and the range searched, in log sharpness.
_PRIOR_SPREAD = 1.5
_SEARCHED = np.linspace(-8, 8, 321)
# n held-out pictures cannot vouch for much less than one error in n, so doubt is 1 / (n + this).
_BENEFIT_OF_DOUBT = 30
# Fewer held-out pictures say too little of what is usual to call any picture unknown.
_FEWEST_FOR_UNKNOWN = 10


class Calibration(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    sharpness: float = Field(gt=0)
    doubt: float = Field(gt=0, lt=1)
    unknown_below: float | None  # A familiarity.

    def probabilities(self, scores: Doubles) -> Doubles:
        """Classes lie along the last axis."""
        odds = np.exp(self.sharpness * (scores - scores.max(axis=-1, keepdims=True)))
        softmax = odds / odds.sum(axis=-1, keepdims=True)
        return np.asarray((1 - self.doubt) * softmax + self.doubt / scores.shape[-1])

    def is_unknown(self, familiarity: float) -> bool:
        return self.unknown_below is not None and familiarity < self.unknown_below


def calibrate(held_out: ScoreTable, seen: ScoreTable) -> Calibration:
    """`seen` holds training pictures, which give the scale of the scores but say nothing of accuracy."""
    pictures, classes = held_out.scores.shape
    lead = np.median(seen.scores.max(axis=1) - seen.scores.mean(axis=1)) * classes / (classes - 1)
    guess = (_TRAINING_ODDS + np.log(classes - 1)) / max(lead, _SMALLEST_LEAD)
    doubt, unknown_below = 1 / (pictures + _BENEFIT_OF_DOUBT), _unknown_below(held_out.familiarity)
    # Rare classes count as much as common ones.
    sizes = np.bincount(held_out.truth)
    weights = pictures / (np.count_nonzero(sizes) * sizes[held_out.truth])

    def candidate(step: float) -> Calibration:
        return Calibration(sharpness=guess * np.exp(step), doubt=doubt, unknown_below=unknown_below)

    def loss(step: float) -> float:
        of_truth = candidate(step).probabilities(held_out.scores)[np.arange(pictures), held_out.truth]
        return float((step / _PRIOR_SPREAD) ** 2 / 2 - weights @ np.log(of_truth))

    return candidate(min(_SEARCHED, key=loss))


def _unknown_below(familiarity: Doubles) -> float | None:
    """The held-out pictures' second percentile, less a margin for what so few pictures did not show."""
    if len(familiarity) < _FEWEST_FOR_UNKNOWN:
        return None
    rare, lower, upper = np.percentile(familiarity, [2, 25, 75])
    return float(rare - (upper - lower) / 2)
