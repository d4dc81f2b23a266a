"""A method with every default resolved: what to fit, and how to check it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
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
    narrowest_margin: float = 0.5  # Of its exit, however safe the held-out pictures make a narrower one look.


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

    def fit(self, training: Training) -> Fitted:
        return self._each_member(training, lambda member, _, part: member.scorer.fit(member.params, part))

    def refit(self, fitted: Fitted, training: Training, added: Examples) -> Fitted:
        """Bring scorers up to date that lack only the `added` pictures."""
        scorers = list(chain(*fitted))
        return self._each_member(training, lambda _, i, part: scorers[i].refit(part, added))

    def without(self, fitted: Fitted, training: Training, removed: Examples) -> Fitted:
        """Scorers of `training`, from ones that also know the `removed` pictures."""
        scorers = list(chain(*fitted))
        return self._each_member(training, lambda _, i, part: scorers[i].without(part, removed))

    def _each_member(self, training: Training, make: Callable[[Member, int, Training], Scorer]) -> Fitted:
        fitted: Fitted = []
        done, count = 0, len(self.members)
        for stage in self.stages:
            scorers: tuple[Scorer, ...] = ()
            for member in stage.members:
                part = training.during(done / count, (done + 1) / count)
                scorers += (make(member, done, replace(part, extractor=stage.extractor, fitted=scorers)),)
                done += 1
            fitted.append(scorers)
        return fitted
