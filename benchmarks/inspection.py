"""Whether the report finds swapped labels, and whether the evidence for a class lies where the class does."""

from dataclasses import replace

import cv2
import joblib
import numpy as np

from benchmarks import common
from benchmarks.auto import SIZES, draw_split
from patchwood.compute import ComputePool
from patchwood.model.evidence import patch_evidence
from patchwood.model.examples import Example, describer
from patchwood.model.forest import Forest
from patchwood.model.model import Model
from patchwood.pictures.decode import decode
from patchwood.pictures.resize import to_square

_RUNS = 5
_SWAPPED, _LOOKED_AT = 0.05, 0.1
_PAIRS = 100


def swaps_found(classes: common.Classes, seed: int, pool: ComputePool) -> float:
    random, examples = np.random.default_rng(seed), [example for own in classes.values() for example in own]
    swapped = random.permutation(len(examples))[: round(_SWAPPED * len(examples))]
    for i in swapped:
        others = [label for label in classes if label != examples[i].label]
        examples[i] = replace(examples[i], label=others[random.integers(len(others))])
    suspects = common.fit(examples, pool, method="auto").report.suspects
    first = {suspect.id for suspect in suspects[: round(_LOOKED_AT * len(suspects))]}
    return 100 * float(np.mean([examples[i].digest in first for i in swapped]))


def halves_right(model: Model, test: list[Example], pool: ComputePool) -> float:
    """A case is one class of a picture that is two whole pictures side by side."""
    stage, random = model.stages[-1], np.random.default_rng(0)
    forest = stage.scorers[0]
    assert isinstance(forest, Forest)

    def judge(pair: list[Example]) -> list[bool]:
        joined = np.hstack([to_square(decode(example.read(), 256**2, mode="RGB"), 256) for example in pair])
        descriptors = describer(cv2.imencode(".png", joined[..., ::-1])[1].tobytes)(stage.extractor)
        grids = (patch_evidence(forest, descriptors, model.card.labels.index(example.label)) for example in pair)
        return [
            np.argmax([half.mean() for half in np.array_split(grid, 2, axis=1)]) == i for i, grid in enumerate(grids)
        ]

    drawn = ([test[i] for i in pair] for pair in random.integers(len(test), size=(10 * _PAIRS, 2)))
    pairs = [pair for pair in drawn if pair[0].label != pair[1].label][:_PAIRS]
    return 100 * float(np.mean(list(pool.stream(judge, pairs))))


def main() -> None:
    data = common.arguments(__doc__, f"a folder that holds {', '.join(SIZES)}").parse_args().data
    sets, pool = {name: common.read_classes(data / name) for name in SIZES}, ComputePool(joblib.cpu_count())
    halves = {}
    for name, classes in sets.items():
        training, test = draw_split(name, classes, 30, 0)
        halves[name] = {
            method: halves_right(common.fit(training, pool, 0, method), test, pool) for method in ("auto", "forest")
        }
    found = [swaps_found(sets["flowers"], seed, pool) for seed in range(_RUNS)]
    common.save("inspection", {"swaps_found_in_flowers": found, "halves_right": halves})


if __name__ == "__main__":
    main()
