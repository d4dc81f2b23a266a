"""A trained model, and a picture's road through it: decode, describe, score, answer."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, PositiveInt

from patchwood.arrays import Pixels
from patchwood.features.extractors import Extractor
from patchwood.model.calibration import Calibration
from patchwood.model.quality import Quality
from patchwood.model.scorer import Scorer, Scores
from patchwood.pictures.decode import decode


class Card(BaseModel):
    """What a model says of itself."""

    method: str = Field(examples=["forest"])
    params: dict[str, Any] = Field(
        description="With every default resolved.", examples=[{"trees": 10, "depth": 9, "tau": 3.9, "xi": 11}]
    )
    seed: int
    features: str = Field(examples=["sift"])
    labels: list[str] = Field(examples=[["dent", "ok"]])
    pictures: list[PositiveInt] = Field(description="How many it was trained on, by label.", examples=[[58, 60]])
    quality: Quality


class Prediction(BaseModel):
    label: str = Field(description="The likeliest class.", examples=["dent"])
    confidence: float = Field(description="The probability that the label is right.", examples=[0.97])
    unknown: bool = Field(description="The picture resembles none of the classes.", examples=[False])
    subcategory: int | None = Field(None, description="For methods that split classes.", examples=[None])
    probabilities: dict[str, float] = Field(examples=[{"dent": 0.97, "ok": 0.03}])


@dataclass(frozen=True)
class Stage:
    extractor: Extractor
    scorers: tuple[Scorer, ...]
    mix: tuple[float, ...]
    calibration: Calibration
    # A later stage is asked unless the likeliest class leads the next by this much probability.
    exit_margin: float = 0.0

    def score(self, pixels: Pixels) -> Scores:
        descriptors = self.extractor(pixels)
        parts = [scorer.score(descriptors) for scorer in self.scorers]
        return Scores(
            classes=np.dot(self.mix, [part.classes for part in parts]),
            familiarity=np.dot(self.mix, [part.familiarity for part in parts]),
        )


@dataclass(frozen=True)
class Model:
    card: Card
    stages: tuple[Stage, ...]

    @property
    def nbytes(self) -> int:
        return sum(scorer.nbytes for stage in self.stages for scorer in stage.scorers)

    def predict(self, data: bytes, max_pixels: int | None = None) -> Prediction:
        for stage in self.stages:
            scores = stage.score(decode(data, stage.extractor.area, max_pixels))
            probabilities = stage.calibration.probabilities(scores.classes, np.array(self.card.pictures))
            second, first = np.sort(probabilities)[-2:]
            if first - second >= stage.exit_margin:
                break
        return Prediction(
            label=self.card.labels[probabilities.argmax()],
            confidence=first,
            unknown=stage.calibration.is_unknown(scores.familiarity),
            probabilities=dict(zip(self.card.labels, probabilities.tolist(), strict=True)),
        )
