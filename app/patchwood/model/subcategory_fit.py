"""Find a class's sub-categories, decide whether to use them, and fit its classifiers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from patchwood.arrays import Counts, Floats
from patchwood.model.examples import Examples
from patchwood.model.folds import make_folds
from patchwood.model.subcategory_params import Finding, SubcategoryParams
from patchwood.subcategories.bayes import Classifiers, decide
from patchwood.subcategories.plsa import find_topics, group_pictures, separation

_FOLDS = 5


@dataclass(frozen=True)
class Contest:
    """One class against its negatives. Vectors are (pictures, dimensions), in the order of the examples."""

    params: SubcategoryParams
    positives: Examples
    negatives: Examples
    positive_vectors: Floats
    negative_vectors: Floats

    def settle(self, counts: Counts, seed: int) -> tuple[Finding, Classifiers]:
        """Take the positives' (pictures, words) counts."""
        params = self.params
        topics = find_topics(counts, params.topics, params.restarts, params.tempering, np.random.default_rng(seed))
        s, groups = separation(topics.of_pictures), group_pictures(topics.of_pictures, params.min_group)
        split, reason = self._should_split(s, groups)
        ids = [[self.positives[i].digest for i in group] for group in groups]
        classifiers = self._fit(groups if split else [np.arange(len(counts))], self.negative_vectors)
        return Finding(s=round(s, 4), split=split, reason=reason, groups=ids), classifiers

    def _should_split(self, s: float, groups: list[Counts]) -> tuple[bool, str]:
        rule, threshold = self.params.split, self.params.s_threshold
        if rule != "never" and len(groups) == 1:
            return False, f"no second group has {self.params.min_group} pictures"
        if rule in ("always", "never"):
            return rule == "always", f"`split` is `{rule}`"
        if s < threshold:
            return False, f"s is below {threshold:g}"
        high = f"s is at least {threshold:g}"
        if rule == "score":
            return True, high
        whole, split = self._error([np.concatenate(groups)]), self._error(groups)
        if whole is None or split is None:
            return False, f"{high}, but there are too few distinct pictures to cross-validate a split"
        if split < whole:
            return True, f"{high}, and splitting lowers the cross-validated error from {whole:.1%} to {split:.1%}"
        return False, f"{high}, but the cross-validated error is {split:.1%} split and {whole:.1%} whole"

    def _error(self, groups: list[Counts]) -> float | None:
        """The mean of the positives' and the negatives' error rates, if both can be held out."""
        misses: list[bool] = []
        alarms: list[bool] = []
        for fold in make_folds([*self.positives, *self.negatives], _FOLDS):
            held = {example.digest for example in fold}
            out, negative_out = (np.array([e.digest in held for e in own]) for own in (self.positives, self.negatives))
            kept = [rest for group in groups if len(rest := group[~out[group]])]
            tested = np.concatenate([self.positive_vectors[out], self.negative_vectors[negative_out]])
            log_odds, _ = self._fit(kept, self.negative_vectors[~negative_out]).judge(tested)
            accepted = decide(log_odds, [len(group) for group in kept], self.params.decision)[0] > 0
            misses.extend(~accepted[: out.sum()])
            alarms.extend(accepted[out.sum() :])
        return float(np.mean(misses) + np.mean(alarms)) / 2 if misses and alarms else None

    def _fit(self, groups: Sequence[Counts], negatives: Floats) -> Classifiers:
        shape = self.params.shape
        return Classifiers.join([Classifiers.fit(self.positive_vectors[group], negatives, shape) for group in groups])
