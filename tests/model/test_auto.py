from dataclasses import replace

import numpy as np
import pytest

from patchwood.compute import ComputePool
from patchwood.errors import UnavailableError
from patchwood.features.extractors import Dinov2
from patchwood.forest.statistics import Statistics
from patchwood.model import file
from patchwood.model.examples import describer
from patchwood.model.forest import Forest
from patchwood.model.forest_fit import gather_statistics
from patchwood.model.progress import Progress
from patchwood.model.scorer import Training
from patchwood.model.train import train
from tests.helpers import draw, drawn_examples, encode, example
from tests.pretrained import network

COLOURS = {"red": (180, 90, 90), "green": (90, 180, 90), "blue": (90, 90, 180)}


def speckled(colour, seed):
    random = np.random.default_rng([seed, *colour])
    return encode((random.normal(colour, 8) + random.normal(0, 20, (32, 32, 1))).clip(0, 255).astype(np.uint8))


def coloured(seeds):
    return [example(name, speckled(colour, seed)) for name, colour in COLOURS.items() for seed in seeds]


def fit(examples, pool, **params):
    return train(examples, "auto", params, 0, pool, Progress(), network)


def sides_seen(model, data):
    sides, describe = [], describer(lambda: data)
    model.answer(lambda extractor: sides.append(extractor.side) or describe(extractor))
    return sides


@pytest.fixture(scope="module")
def examples():
    return coloured(range(20))


@pytest.fixture(scope="module")
def model(examples, pool):
    return fit(examples, pool)


def test_a_clear_picture_is_answered_by_the_first_stage(model):
    new = coloured(range(100, 110))
    assert [model.predict(one.read()).label for one in new] == [one.label for one in new]
    assert np.mean([sides_seen(model, one.read()) == [140] for one in new]) > 0.7
    assert (model.report.accuracy, model.card.notice) == (1, None)


def test_a_strange_picture_goes_on_and_is_unknown(model):
    assert sides_seen(model, draw("waves", 0)) == [140, 140, 196]
    assert model.predict(draw("waves", 0)).unknown


def test_without_the_cascade_only_the_exit_is_missing(model, examples, pool):
    thorough = fit(examples, pool, cascade=False)
    assert [(stage.calibration, stage.exit) for stage in thorough.stages] == [
        (stage.calibration, None) for stage in model.stages
    ]


@pytest.mark.parametrize(("resolution", "sides"), [(None, [140, 140, 196]), (300, [140, 140, 294]), (100, [98])])
def test_few_pictures_always_go_on_to_the_resolution_asked_for(pool, resolution, sides):
    model = fit(coloured(range(2)), pool, resolution=resolution)
    assert sides_seen(model, speckled(COLOURS["red"], 100)) == sides
    assert model.card.params == {"features": "dinov2", "cascade": True, "resolution": sides[-1]}


def test_copies_of_the_training_pictures_make_nothing_more_familiar(pool):
    once = [replace(one, group=one.digest) for one in coloured(range(4))]
    thrice = [example(one.label, one.read() + bytes(i), group=one.group) for one in once for i in range(3)]
    descriptors = describer(lambda: speckled(COLOURS["red"], 100))(Dinov2(side=56, network=network()))
    first, second = (fit(own, pool, resolution=56).stages[0].scorers[1].score(descriptors) for own in (once, thrice))
    assert first.familiarity == pytest.approx(second.familiarity)


def test_the_file_holds_the_network_and_gives_the_same_answers(model):
    loaded = file.loads(file.dumps(model))
    assert loaded.network.digest == network().digest
    assert loaded.predict(draw("waves", 0)) == model.predict(draw("waves", 0))


def test_a_retrain_reads_no_known_picture_and_gives_the_same_model(model, examples):
    def unreadable():
        raise AssertionError("its descriptors should have been kept")

    with ComputePool(1) as one:
        assert file.dumps(fit([replace(known, read=unreadable) for known in examples[::-1]], one)) == file.dumps(model)


def test_cached_descriptors_are_the_fresh_ones(model, examples):
    extractor = Dinov2(side=140, network=network())
    for cached, fresh in zip(examples[0].describe(extractor), describer(examples[0].read)(extractor), strict=True):
        np.testing.assert_array_equal(cached, fresh, strict=True)


def test_the_low_stage_resumes_where_the_early_one_stopped(model, monkeypatch):
    sides, begin = [], model.network.begin
    monkeypatch.setattr(model.network, "begin", lambda pixels: sides.append(len(pixels)) or begin(pixels))
    model.without_exits().predict(draw("waves", 0))
    assert sides == [140, 196]


@pytest.mark.parametrize(("sample", "shares_trees"), [(300, True), (3000, False)])
def test_a_fold_keeps_the_trees_only_if_they_saw_little_of_it(model, examples, pool, sample, shares_trees):
    extractor, forest = model.stages[1].extractor, model.stages[1].scorers[0]
    ordered = sorted(examples, key=lambda one: one.label)
    training = Training(ordered, model.card.labels, extractor, 0, pool, Progress())
    rest = replace(training, examples=ordered[::2])
    whole = Forest.fit(forest.params.model_copy(update={"sample": sample}), training)
    fold = whole.without(rest, ordered[1::2])
    assert (fold.trees is whole.trees) == shares_trees
    plain = Statistics.empty(3, fold.trees, fold.space.dimensions)
    for label, part in gather_statistics(fold.space, fold.trees, rest):
        plain.merge(label, part)
    np.testing.assert_array_equal(fold.statistics.counts, plain.counts)
    np.testing.assert_allclose(fold.statistics.moments, plain.moments, atol=1e-3)


def test_without_weights_it_trains_on_sift_and_says_so(pool):
    model = file.loads(file.dumps(train(drawn_examples(range(3)), "auto", {"resolution": 128}, 0, pool, Progress())))
    assert (model.card.features, [scorer.kind for scorer in model.stages[0].scorers]) == (
        "sift",
        ["forest", "fisher head"],
    )
    assert "no pretrained weights" in model.card.notice
    assert np.mean([model.predict(new.read()).label == new.label for new in drawn_examples(range(100, 110))]) >= 0.85


def test_asking_for_dinov2_without_weights_fails(pool):
    with pytest.raises(UnavailableError):
        train(drawn_examples([0]), "auto", {"features": "dinov2"}, 0, pool, Progress())
