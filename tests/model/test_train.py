import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from patchwood.compute import ComputePool
from patchwood.demo.drawing import KINDS
from patchwood.errors import InvalidInputError
from patchwood.model import file
from patchwood.model.forest_params import MODEL_BUDGET
from patchwood.model.methods import parse_request
from patchwood.model.progress import Progress
from patchwood.model.train import train
from tests.helpers import QUICK, draw, drawn_examples, encode, example


def fit(examples, pool, seed=0, **params):
    return train(examples, "forest", params, seed, pool, Progress())


def resolve(class_sizes, **params):
    return parse_request("forest", params, class_sizes).recipe(class_sizes, None).params


def accuracy(model):
    return np.mean([model.predict(new.read()).label == new.label for new in drawn_examples(range(100, 110))])


@pytest.fixture(scope="module")
def model(pool):
    return fit(drawn_examples(range(6)), pool)


@pytest.mark.parametrize("params", [{}, {"trees": 1}, {"estimator": "ml"}, {"estimator": "histogram"}, {"clutter": 0}])
def test_every_variant_learns(pool, params):
    assert accuracy(fit(drawn_examples(range(5)), pool, **params)) >= 0.85


def test_one_picture_a_class_is_enough(pool):
    model = fit(drawn_examples([0]), pool)
    assert accuracy(model) >= 0.7
    assert model.card.quality.accuracy is None


def test_confidence_is_a_probability_that_falls_for_a_mixed_picture(model):
    halves = [np.asarray(Image.open(io.BytesIO(draw(kind, 100)))) for kind in ("bricks", "bubbles")]
    blends = [np.hstack([halves[0][:, :cut], halves[1][:, cut:]]) for cut in range(0, 257, 16)]
    answers = [model.predict(encode(blend)) for blend in blends]

    assert (answers[0].label, answers[-1].label) == ("bubbles", "bricks")
    assert min(answer.confidence for answer in answers) < 0.7 < answers[0].confidence < 0.995
    for answer in answers:
        assert sum(answer.probabilities.values()) == pytest.approx(1)
        assert answer.confidence == answer.probabilities[answer.label] == max(answer.probabilities.values())


def test_labels_that_mean_nothing_get_low_confidence_and_low_reported_accuracy(pool):
    model = fit([example("ab"[seed % 2], draw("bubbles", seed)) for seed in range(60)], pool, size=96)
    assert model.card.quality.accuracy < 0.7
    assert np.mean([model.predict(draw("bubbles", seed)).confidence for seed in range(100, 120)]) < 0.65


def test_a_picture_far_from_all_classes_is_unknown(model):
    assert model.predict(encode(np.zeros((256, 256), np.uint8))).unknown
    assert not any(model.predict(new.read()).unknown for new in drawn_examples(range(100, 105)))


@pytest.mark.parametrize("size", [(128, 128), (1500, 1500), (400, 300)])
def test_the_resolution_does_not_decide_the_label(model, size):
    for kind in KINDS:
        assert model.predict(encode(Image.open(io.BytesIO(draw(kind, 100))).resize(size))).label == kind


def test_the_seed_decides_the_model_and_order_and_threads_do_not(pool):
    examples = drawn_examples(range(20))
    with ComputePool(1) as one, ComputePool(5) as five:
        first, again = file.dumps(fit(examples, one, **QUICK)), file.dumps(fit(examples[::-1], five, **QUICK))
    assert first == again
    assert file.loads(first).stages[0].calibration != fit(examples, pool, seed=1, **QUICK).stages[0].calibration


@settings(max_examples=20)
@given(
    pictures=st.lists(st.sampled_from(["black", "white", "drawn"]), min_size=2, max_size=5),
    estimator=st.sampled_from(["hmap", "ml", "histogram"]),
    variance_floor=st.sampled_from([0, 0.15]),
)
def test_flat_or_identical_pictures_give_finite_scores(pool, pictures, estimator, variance_floor):
    flat = np.zeros((40, 40), np.uint8)
    contents = {"black": encode(flat), "white": encode(flat + 255), "drawn": draw("waves", 0)}
    examples = [example("ab"[i % 2], contents[name] + bytes(i)) for i, name in enumerate(pictures)]
    model = file.loads(file.dumps(fit(examples, pool, **QUICK, estimator=estimator, variance_floor=variance_floor)))
    for data in contents.values():
        assert sum(model.predict(data).probabilities.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("val", "test", "validation", "evaluated", "tuned_on"),
    [
        (0, 0, "cross-validation", 8, 8),
        (12, 0, "the val split", 12, 12),
        (3, 0, "cross-validation", 8, 8),
        (3, 8, "the test split", 8, 8),
        (12, 5, "the val split", 12, 12),
    ],
)
def test_val_tunes_if_it_is_large_enough_and_test_only_measures(pool, val, test, validation, evaluated, tuned_on):
    held = drawn_examples(range(7, 10), split="val")[:val] + drawn_examples(range(10, 12), split="test")[:test]
    model = fit(drawn_examples(range(2)) + held, pool, **QUICK)
    assert (sum(model.card.pictures), model.report.validation, model.report.evaluated) == (8, validation, evaluated)
    assert model.stages[0].calibration.doubt == 1 / (tuned_on + 30)
    assert {one.digest for one in drawn_examples(range(2))} <= {suspect.id for suspect in model.report.suspects}


def blotches(stretch, seed):
    """Two stretches are told apart only by their statistics, as real classes are."""
    noise = np.random.default_rng([seed, stretch]).integers(0, 256, (32, stretch), dtype=np.uint8)
    return encode(Image.fromarray(noise).resize((256, 256), Image.Resampling.BICUBIC))


def test_a_small_class_is_not_swallowed_by_a_large_one(pool):
    sizes = {32: 24, 40: 2}
    model = fit([example(str(kind), blotches(kind, seed)) for kind in sizes for seed in range(sizes[kind])], pool)
    for kind in sizes:
        assert np.mean([model.predict(blotches(kind, seed)).label == str(kind) for seed in range(100, 120)]) >= 0.8


def test_no_accuracy_is_claimed_when_a_class_could_not_be_held_out(pool):
    model = fit([example("ok", draw("waves", seed)) for seed in range(12)] + drawn_examples([0])[:1], pool, **QUICK)
    assert model.card.quality.accuracy is None
    assert "'bricks'" in model.card.quality.warnings[-1]


def test_a_patch_s_evidence_lies_where_the_patch_does(model):
    halves = [np.asarray(Image.open(io.BytesIO(draw(kind, 100))))[:128] for kind in ("bricks", "bubbles")]
    (stage,) = model.stages
    likeliest = stage.scorers[0].score(stage.extractor(np.vstack(halves))).evidence.argmax(axis=0)
    assert (likeliest[:20] == 0).mean() > 0.5 < (likeliest[-20:] == 1).mean()


@pytest.mark.parametrize("count", [6, 900], ids=["three folds", "one fold"])
def test_every_picture_is_learned_once_and_progress_rises_to_one(pool, count):
    random, fractions = np.random.default_rng(0), []
    examples = [example("abc"[i % 3], encode(random.integers(0, 256, (32, 32), dtype=np.uint8))) for i in range(count)]

    model = train(examples, "forest", {"size": 32}, 0, pool, Progress(lambda done, _: fractions.append(round(done, 9))))

    assert (model.stages[0].scorers[0].statistics.counts.sum(axis=2) == 9 * count / 3).all()
    assert file.loads(file.dumps(model)).predict(draw("waves", 0)) == model.predict(draw("waves", 0))
    assert fractions == sorted(fractions)
    assert fractions[0] < 0.1 < 0.99 < fractions[-1] <= 1


def test_less_data_gets_stronger_priors_and_shallower_trees():
    little, much = (resolve({"a": size, "b": size}) for size in (1, 1000))
    assert all(little[name] > much[name] > 0 for name in ("tau", "xi", "clutter"))
    assert little["depth"] < much["depth"] == 9


def test_500_classes_fit_the_budget(pool):
    random = np.random.default_rng(0)
    pictures = [encode(random.integers(0, 256, (32, 32), dtype=np.uint8)) for _ in range(500)]
    depth = resolve(dict.fromkeys(map(str, range(500)), 1000))["depth"]

    model = fit([example(str(i), data) for i, data in enumerate(pictures)], pool, size=32, step=2, depth=depth)

    model = file.loads(file.dumps(model))
    assert MODEL_BUDGET / 2 < model.nbytes <= MODEL_BUDGET
    assert [model.predict(pictures[i]).label for i in (0, 255, 499)] == ["0", "255", "499"]
    with pytest.raises(InvalidInputError, match="256 MB"):
        resolve(dict.fromkeys(model.card.labels, 1), depth=depth + 1)
