"""How well a model does on pictures that it was not trained on."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, Field

from patchwood.arrays import Doubles
from patchwood.model.examples import Examples
from patchwood.model.folds import count_units

_FEWEST_PICTURES = 8
_FEW_OF_A_CLASS = 5
_Z_95 = 1.96
_NAMED_CLASSES = 5

Share = Annotated[float, Field(ge=0, le=1)]


class Quality(BaseModel):
    """Measured on held-out pictures. The figures are null when there are too few to tell."""

    accuracy: Share | None = Field(examples=[0.94])
    interval: tuple[Share, Share] | None = Field(
        None, description="The accuracy's 95% interval.", examples=[[0.88, 0.97]]
    )
    balanced_accuracy: Share | None = Field(description="Every class counts the same.", examples=[0.93])
    evaluated: int = Field(description="How many pictures were held out.", examples=[118])
    validation: str = Field(description="How they were.", examples=["cross-validation"])
    warnings: list[str] = Field([], examples=[[]])


class ClassQuality(BaseModel):
    precision: Share | None = Field(description="Null if it was never predicted.", examples=[0.95])
    recall: Share | None = Field(description="Null if none of it was held out.", examples=[0.93])
    count: int = Field(description="Its held-out pictures.", examples=[58])


class Verdict(BaseModel):
    """What a model that had not seen a picture made of it."""

    id: str = Field(description="The picture's id, which is the SHA-256 of its file.")
    file: str | None = Field(None, description="Null if the dataset no longer has it.", examples=["dent/7.jpg"])
    label: str = Field(examples=["dent"])
    predicted: str = Field(examples=["ok"])
    confidence: Share = Field(description="The probability of the predicted class.", examples=[0.81])
    label_probability: Share = Field(description="That of its own label.", examples=[0.19])


def verdicts_on(examples: Examples, probabilities: Doubles, labels: list[str]) -> list[Verdict]:
    """Take the (pictures, classes) probabilities that the examples were given."""
    index = {label: i for i, label in enumerate(labels)}
    return [
        Verdict(
            id=example.digest,
            label=example.label,
            predicted=labels[own.argmax()],
            confidence=own.max(),
            label_probability=own[index[example.label]],
        )
        for example, own in zip(examples, probabilities, strict=True)
    ]


def by_suspicion(verdicts: Iterable[Verdict]) -> list[Verdict]:
    """The least likely label comes first."""
    return sorted(verdicts, key=lambda verdict: verdict.label_probability)


class Report(Quality):
    classes: dict[str, ClassQuality]
    confusion: dict[str, dict[str, int]] = Field(
        description="By true label, then predicted label. Zeros are left out.",
        examples=[{"dent": {"dent": 54, "ok": 4}}],
    )
    mistakes: list[Verdict] = Field(description="The most confident first.")
    suspects: list[Verdict] = Field(description="All held-out pictures, the most likely to be mislabelled first.")

    @classmethod
    def measure(
        cls,
        examples: Examples,
        verdicts: list[Verdict],
        labels: list[str],
        validation: str,
        warnings: list[str],
        sizes: Mapping[str, int] | None = None,
    ) -> Self:
        """If the examples are only some of each class, `sizes` give the classes their true proportions."""
        mistakes = [verdict for verdict in verdicts if verdict.predicted != verdict.label]
        confusion: dict[str, Counter[str]] = {label: Counter() for label in labels}
        for verdict in verdicts:
            confusion[verdict.label][verdict.predicted] += 1
        weights = {label: sizes[label] / row.total() if sizes else 1 for label, row in confusion.items() if row}
        guesses = dict.fromkeys(labels, 0.0)
        for verdict in verdicts:
            guesses[verdict.predicted] += weights[verdict.label]
        right = {label: row[label] * weights.get(label, 0) for label, row in confusion.items()}
        classes = {
            label: ClassQuality(
                precision=_share(right[label], guesses[label]),
                recall=_share(row[label], row.total()),
                count=row.total(),
            )
            for label, row in confusion.items()
        }

        recalls = [own.recall for own in classes.values() if own.recall is not None]
        can_tell = can_tell_accuracy(examples)
        accuracy = _share(sum(right.values()), sum(guesses.values())) if can_tell else None
        return cls(
            accuracy=accuracy,
            interval=None if accuracy is None else _wilson_interval(accuracy, count_units(examples)),
            balanced_accuracy=float(np.mean(recalls)) if can_tell else None,
            evaluated=len(examples),
            validation=validation,
            warnings=warnings + _warnings(classes, can_tell),
            classes=classes,
            confusion={label: dict(row) for label, row in confusion.items()},
            mistakes=sorted(mistakes, key=lambda mistake: -mistake.confidence),
            suspects=by_suspicion(verdicts),
        )

    def with_files(self, names: Mapping[str, str]) -> Self:
        """The same report, with the pictures' file names by id."""

        def named(verdicts: list[Verdict]) -> list[Verdict]:
            return [verdict.model_copy(update={"file": names.get(verdict.id)}) for verdict in verdicts]

        return self.model_copy(update={"mistakes": named(self.mistakes), "suspects": named(self.suspects)})

    @property
    def quality(self) -> Quality:
        return Quality(**{name: getattr(self, name) for name in Quality.model_fields})


def can_tell_accuracy(examples: Examples) -> bool:
    return len({example.label for example in examples}) >= 2 and count_units(examples) >= _FEWEST_PICTURES


def name_classes(labels: list[str]) -> str:
    more = f" and {len(labels) - _NAMED_CLASSES} more" if len(labels) > _NAMED_CLASSES else ""
    return ", ".join(f"'{label}'" for label in labels[:_NAMED_CLASSES]) + more


def _warnings(classes: dict[str, ClassQuality], can_tell: bool) -> list[str]:
    warnings = [] if can_tell else ["too few distinct pictures could be held out to tell the accuracy; add more"]
    if missing := [label for label, own in classes.items() if not own.count]:
        warnings.append(f"no picture of {name_classes(missing)} was held out, so the figures say nothing of that")
    if few := [label for label, own in classes.items() if 0 < own.count < _FEW_OF_A_CLASS]:
        warnings.append(f"fewer than {_FEW_OF_A_CLASS} pictures of {name_classes(few)} were held out")
    return warnings


def _share(part: float, whole: float) -> float | None:
    return min(part / whole, 1) if whole else None


def _wilson_interval(share: float, count: int) -> tuple[float, float]:
    pull = _Z_95**2 / count
    centre = (share + pull / 2) / (1 + pull)
    reach = (pull * (share * (1 - share) + pull / 4)) ** 0.5 / (1 + pull)
    return max(min(centre - reach, share), 0), min(max(centre + reach, share), 1)
