import cv2
import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree

from patchwood.features import likeness
from patchwood.features.extractors import Sift
from patchwood.model.duplicates import group_near_duplicates
from patchwood.model.progress import Progress
from patchwood.model.scorer import Training
from patchwood.model.train import train
from tests.helpers import QUICK, encode, example


def scene(seed):
    random = np.random.default_rng(seed)
    layers = (cv2.resize(random.normal(0, 25, (n, n)), (96, 96), interpolation=cv2.INTER_CUBIC) for n in (4, 8, 16))
    return 128 + sum(layers)


def shot(pixels, angle=0, zoom=1, shift=0, gain=1):
    warp = cv2.getRotationMatrix2D((48, 48), angle, zoom) + np.array([0, 0, shift])
    moved = cv2.warpAffine(np.ascontiguousarray(pixels), warp, (96, 96), borderMode=cv2.BORDER_REFLECT)
    return encode((moved * gain).clip(0, 255).astype(np.uint8))


def groups_of(examples, pool):
    examples = sorted(examples, key=lambda one: one.label)
    grouping = group_near_duplicates(Training(examples, ["a", "b"], Sift(), 0, pool, Progress()))
    groups = [one.group for one in grouping.examples]
    return [groups.index(group) for group in groups], sorted({one.label for one in grouping.cut})


OTHERS = [example("b", shot(scene(seed))) for seed in range(100, 103)]


@pytest.mark.parametrize(
    "copy",
    [
        lambda pixels: shot(pixels, shift=3, gain=0.8),
        lambda pixels: shot(pixels[:, ::-1]),
        lambda pixels: shot(np.rot90(pixels)),
        lambda pixels: shot(pixels, angle=8),
        lambda pixels: shot(pixels, zoom=1.15, shift=2),
    ],
    ids=["moved", "mirrored", "quarter turn", "tilted", "cropped"],
)
def test_copies_share_a_group_and_strangers_do_not(pool, copy):
    examples = [example("a", make(scene(seed))) for make in (shot, copy) for seed in range(5)]
    assert groups_of(examples + OTHERS, pool) == ([0, 1, 2, 3, 4] * 2 + [10, 11, 12], [])


def test_the_likeliest_pairs_are_the_closest_spanning_tree():
    outlines = np.random.default_rng(0).normal(size=(30, 12, 12)).astype(np.float32)
    closeness = np.array([likeness.closeness(outlines, one).max(axis=0) for one in outlines])
    plain = zip(*minimum_spanning_tree(1000 - closeness).nonzero(), strict=True)
    assert {frozenset(pair) for _, *pair in likeness.likeliest_pairs(outlines)} == set(map(frozenset, plain))


def test_in_a_large_class_a_turned_copy_is_still_a_neighbour():
    random = np.random.default_rng(0)
    originals = random.normal(size=(2500, 12, 12))
    copies = np.rot90(originals, axes=(1, 2)) + random.normal(0, 0.1, originals.shape)
    sets = likeness.neighbourhoods(np.concatenate([originals, copies], dtype=np.float32))
    assert max(map(len, sets)) <= 512
    assert len(np.unique(np.concatenate([np.intersect1d(own, own - 2500) for own in sets]))) > 0.98 * 2500


def test_a_given_group_joins_the_found_ones(pool):
    examples = [
        example("a", shot(scene(0))),
        example("a", shot(scene(0), shift=1), group="x"),
        example("a", shot(scene(1)), group="x"),
        example("a", shot(scene(2))),
    ]
    assert groups_of(examples + OTHERS, pool)[0][:4] == [0, 0, 0, 3]


def test_a_class_that_is_one_video_is_cut_into_stretches(pool):
    groups, cut = groups_of([example("a", shot(scene(0), shift=i / 2)) for i in range(20)] + OTHERS, pool)
    assert cut == ["a"]
    assert groups == sorted(groups)
    assert 5 <= len(set(groups[:20])) <= 10


def test_blank_pictures_of_one_shade_are_copies(pool):
    blanks = [example("a", encode(np.full((20, 20 + i), shade, np.uint8))) for i, shade in enumerate([0, 0, 255])]
    assert groups_of(blanks + OTHERS, pool)[0][:3] == [0, 0, 2]


def test_parts_in_a_fixture_are_not_copies(pool):
    parts = [example("ab"[i % 2], shot(scene(0) + (scene(1 + i) - 128) / 8)) for i in range(10)]
    assert groups_of(parts, pool) == (list(range(10)), [])


def test_bursts_do_not_flatter_the_report(pool):
    frames = [example("ab"[seed % 2], shot(scene(seed), shift=i)) for seed in range(30) for i in range(3)]
    report = train(frames, "forest", QUICK, 0, pool, Progress()).report
    assert report.accuracy < 0.7
    assert "90 near-duplicate" in report.validation


def test_copies_of_training_pictures_do_not_count_in_the_test_split(pool):
    learned = [example("ab"[seed % 2], shot(scene(seed))) for seed in range(4)]
    tested = [example("ab"[seed % 2], shot(scene(seed), shift=1), split="test") for seed in range(12)]
    report = train(learned + tested, "forest", QUICK, 0, pool, Progress()).report
    assert (report.validation, report.evaluated) == ("the test split", 8)
    assert report.warnings[0].startswith("4 `val` or `test` pictures were left out")
