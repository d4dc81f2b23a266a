"""A method with every default resolved: what to fit, and how to check it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import BaseModel

from patchwood.features.extractors import Extractor
from patchwood.model.examples import Examples
from patchwood.model.scorer import Scorer, Training

Fitted = list[tuple[Scorer, ...]]  # By stage.


class Member(NamedTuple):
    """A scorer to fit, and what calibration expects of it before it has seen held-out scores."""

    scorer: type[Scorer]
    params: BaseModel
    share: float = 1.0  # In the mix, relative to the other members of this stage and the earlier ones.
    allowance: float = 1.2  # How much it favours large classes; see `calibration`.
    modesty: float = 1.0  # How many times smaller the leads of new pictures are than its training pictures suggest.


class StagePlan(NamedTuple):
    extractor: Extractor
    members: Sequence[Member]


class Recipe(NamedTuple):
    params: dict[str, Any]  # As a user would send them.
    stages: Sequence[StagePlan]
    folds: int = 3
    enough: int = 300  # Cross-validation ends when it has scored so many pictures.
    exits_early: bool = False

    @property
    def extractors(self) -> list[Extractor]:
        return [stage.extractor for stage in self.stages]

    @property
    def members(self) -> list[Member]:
        return [member for stage in self.stages for member in stage.members]

    def fit(self, training: Training, earlier: Fitted | None = None, added: Examples = ()) -> Fitted:
        """Fit every scorer, or bring `earlier` ones up to date that lack only the `added` pictures."""
        fitted: Fitted = []
        done, count = 0, len(self.members)
        for s, stage in enumerate(self.stages):
            scorers: tuple[Scorer, ...] = ()
            for i, member in enumerate(stage.members):
                part = training.during(done / count, (done := done + 1) / count)
                part = replace(part, extractor=stage.extractor, fitted=scorers)
                scorers += (earlier[s][i].refit(part, added) if earlier else member.scorer.fit(member.params, part),)
            fitted.append(scorers)
        return fitted
