"""How well a model does on pictures that it was not trained on."""

from typing import Self

import numpy as np
from pydantic import BaseModel, Field

from patchwood.model.calibration import Calibration
from patchwood.model.held_out import ScoreTable


class Quality(BaseModel):
    """Measured on held-out pictures. The accuracies are null unless every class had some."""

    accuracy: float | None = Field(examples=[0.94])
    balanced_accuracy: float | None = Field(description="Every class counts the same.", examples=[0.93])
    evaluated: int = Field(description="How many pictures were held out.", examples=[118])
    validation: str = Field(description="How, or why that was not enough.", examples=["cross-validation"])

    @classmethod
    def measure(cls, table: ScoreTable, calibration: Calibration, labels: list[str], validation: str) -> Self:
        evaluated = len(table.truth)
        if not table.counts.all():
            reason = f"incomplete: no picture of '{labels[table.counts.argmin()]}' could be held out"
            return cls(accuracy=None, balanced_accuracy=None, evaluated=evaluated, validation=reason)
        right = calibration.probabilities(table.scores, table.sizes).argmax(axis=1) == table.truth
        balanced = np.average(right, weights=table.balancing_weights)
        return cls(accuracy=right.mean(), balanced_accuracy=balanced, evaluated=evaluated, validation=validation)
