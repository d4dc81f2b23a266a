import numpy as np
import pytest

from patchwood.compute import ComputePool
from patchwood.model import file
from patchwood.model.progress import Progress
from patchwood.model.subcategory_fit import Contest
from patchwood.model.subcategory_params import SubcategoryParams
from patchwood.model.train import train
from patchwood.pictures.decode import decode
from tests.helpers import draw, encode, example
from tests.pretrained import network


def lit(kind, seed, side):
    """A texture, which pLSA sees, that is brighter on one side, which the small pixels see."""
    ramp = np.linspace(0.2, 1, 64)
    shade = {"left": ramp[::-1], "right": ramp, "top": ramp[::-1, None], "none": 0.6}[side]
    return encode((decode(draw(kind, seed), 256**2)[:64, :64] * shade).astype(np.uint8))


def fit(examples, pool, **params):
    return train(examples, "subcategory", {"words": 20} | params, 0, pool, Progress(), network)


LOOKS = [("thing", "bricks", "left"), ("thing", "bubbles", "right"), ("rest", "scratches", "none")]
EXAMPLES = [example(label, lit(kind, seed, side)) for label, kind, side in LOOKS for seed in range(5)]


def test_a_class_is_split_by_its_look_and_a_result_names_the_group(pool):
    model = file.loads(file.dumps(fit(EXAMPLES, pool, background="rest", split="score")))
    background, finding = model.stages[0].scorers[0].params.findings

    assert (background, finding.split) == (None, True)
    for i, (label, kind, side) in enumerate(LOOKS):
        answer = model.predict(lit(kind, 100, side))
        assert answer.label == label
        if label == "rest":
            assert answer.subcategory is None
        else:
            assert set(finding.groups[answer.subcategory]) == {one.digest for one in EXAMPLES[5 * i : 5 * i + 5]}


@pytest.mark.parametrize("features", ["pixels", "dinov2"])
def test_without_a_background_each_class_stands_against_the_rest(pool, features):
    examples = [example(side, lit("waves", 0, side) + bytes(i)) for side in ("left", "right", "top") for i in range(3)]
    model = fit(examples, pool, features=features)
    with ComputePool(1) as one:
        assert file.dumps(fit(examples[::-1], one, features=features)) == file.dumps(model)
    assert model.card.features == features
    assert [model.predict(one.read()).label for one in examples] == [one.label for one in examples]


def test_one_blank_picture_a_class_gives_finite_answers(pool):
    blanks = [encode(np.full((20, 20), level, np.uint8)) for level in (0, 255)]
    model = file.loads(file.dumps(fit([example(str(i), data) for i, data in enumerate(blanks)], pool)))
    assert [model.predict(data).label for data in blanks] == ["0", "1"]


def settle(centres, **params):
    """Pictures whose words fall into clear topics, and whose vectors lie around one centre for each topic."""
    random, topics = np.random.default_rng(0), len(centres)
    topic_of = np.arange(30 * topics) % topics
    positives = (np.array(centres)[topic_of] + random.normal(0, 0.3, (len(topic_of), 2))).astype(np.float32)
    negatives = np.float32([[1, -1], [-1, 1]] * 30 + random.normal(0, 0.3, (60, 2)))
    examples = [
        [example(label, vector.tobytes()) for vector in own] for label, own in (("p", positives), ("n", negatives))
    ]
    chosen = SubcategoryParams(components=2, residual=False, **params)
    counts = random.poisson(100 * np.eye(topics)[topic_of] + 1)
    return Contest(chosen, *examples, positives, negatives).settle(counts, 0)


@pytest.mark.parametrize(
    ("centres", "params", "classifiers", "reason"),
    [
        ([[1, -0.2], [-3, -3]], {}, 2, "splitting lowers"),
        ([[3, 3], [3, 3]], {}, 1, "but the cross-validated error"),
        ([[3, 3], [3, 3]], {"split": "score"}, 2, "s is at least 0.5"),
        ([[3, 3], [3, 3]], {"split": "score", "s_threshold": 1}, 1, "s is below 1"),
        ([[3, 3], [3, 3]], {"split": "never"}, 1, "never"),
        ([[3, 3]] * 3, {"split": "always", "topics": 3}, 3, "always"),
        ([[3, 3], [3, 3]], {"split": "always", "min_group": 31}, 1, "no second group"),
    ],
)
def test_the_rules_for_splitting(centres, params, classifiers, reason):
    finding, fitted = settle(centres, **params)
    assert finding.s > 0.9
    assert (len(fitted.centres), finding.split) == (classifiers, classifiers > 1)
    assert reason in finding.reason
    assert sum(map(len, finding.groups)) == 30 * len(centres)
