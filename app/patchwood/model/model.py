"""A trained model, and a picture's road through it: decode, describe, score, answer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from patchwood.arrays import Counts
from patchwood.errors import InvalidInputError
from patchwood.features.extractors import Descriptors, Dinov2, Extractor
from patchwood.features.network import Network
from patchwood.model.calibration import Calibration
from patchwood.model.examples import describer
from patchwood.model.report import Quality, Report
from patchwood.model.scorer import Scorer, Scores, familiarity_of
from patchwood.model.thresholds import Exit
from patchwood.pictures.files import File


class Card(BaseModel):
    """What a model says of itself."""

    method: str = Field(examples=["auto"])
    params: dict[str, bool | int | FiniteFloat | str | None] = Field(
        description="With every default resolved.",
        examples=[{"features": "dinov2", "cascade": True, "resolution": 224}],
    )
    seed: int
    features: str = Field(examples=["dinov2"])
    notice: str | None = Field(None, description="Why it is not the best model, and how to get that.", examples=[None])
    labels: list[str] = Field(examples=[["dent", "ok"]])
    pictures: list[Annotated[int, Field(gt=0, lt=2**31)]] = Field(
        description="How many it was trained on, by label.", examples=[[58, 60]]
    )
    quality: Quality


class Prediction(BaseModel):
    label: str = Field(description="The likeliest class.", examples=["dent"])
    confidence: float = Field(description="The probability that the label is right.", examples=[0.97])
    unknown: bool = Field(description="The picture resembles none of the classes.", examples=[False])
    subcategory: int | None = Field(description="If the class is split, its likeliest group, from 0.", examples=[None])
    probabilities: dict[str, float] = Field(examples=[{"dent": 0.97, "ok": 0.03}])


@dataclass(frozen=True)
class Stage:
    extractor: Extractor
    scorers: tuple[Scorer, ...]
    calibration: Calibration
    exit: Exit | None = None  # Without one, the next stage is always asked.

    @property
    def shares(self) -> list[float]:
        """Each of its own scorers' part in its answer."""
        return self.calibration.shares[-len(self.scorers) :]


@dataclass(frozen=True)
class Model:
    card: Card
    stages: tuple[Stage, ...]
    unknown_below: list[float] | None  # Familiarities at the last stage, by predicted class.
    report: Report
    seen: Counts  # The `fingerprints` of its training pictures, and of their known copies.

    @property
    def network(self) -> Network | None:
        return next((stage.extractor.network for stage in self.stages if isinstance(stage.extractor, Dinov2)), None)

    @property
    def nbytes(self) -> int:
        own = sum(scorer.nbytes for stage in self.stages for scorer in stage.scorers)
        return own + (self.network.nbytes if self.network else 0)

    def without_exits(self) -> Self:
        """The same model, but every picture goes through every stage."""
        return replace(self, stages=tuple(replace(stage, exit=None) for stage in self.stages))

    def predict_file(self, file: File, max_bytes: int, max_pixels: int) -> Prediction | str:
        """A bad file must not stop the others of its batch, so what is wrong with it is returned."""
        try:
            with file.picture_bytes(max_bytes) as data:
                return self.predict(data, max_pixels)
        except InvalidInputError as error:
            return str(error)

    def predict(self, data: bytes, max_pixels: int | None = None) -> Prediction:
        return self.answer(describer(lambda: data, max_pixels))

    def answer(self, describe: Callable[[Extractor], Descriptors]) -> Prediction:
        sizes = np.array(self.card.pictures)
        scores: list[Scores] = []
        for stage in self.stages:
            descriptors = describe(stage.extractor)
            own = [scorer.score(descriptors) for scorer in stage.scorers]
            scores += own
            probabilities = stage.calibration.probabilities(np.stack([part.classes for part in scores]), sizes)
            familiarity = familiarity_of(own)
            if stage.exit and stage.exit.is_open(probabilities, familiarity):
                unknown = False
                break
        else:
            unknown = self.unknown_below is not None and familiarity < self.unknown_below[probabilities.argmax()]
        best = probabilities.argmax()
        return Prediction(
            label=self.card.labels[best],
            confidence=probabilities[best],
            unknown=unknown,
            subcategory=next((part.subcategories[best] for part in scores if part.subcategories), None),
            probabilities=dict(zip(self.card.labels, probabilities.tolist(), strict=True)),
        )
