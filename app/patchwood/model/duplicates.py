"""Bursts, video frames and augmented copies. Held out one at a time, they would make a model look better than it is."""

from dataclasses import replace
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from patchwood.arrays import Counts, Floats
from patchwood.features import likeness
from patchwood.features.extractors import Thumbnail
from patchwood.model.examples import Example
from patchwood.model.folds import LONGEST_BURST, unit_of
from patchwood.model.scorer import Training

_MOST_DIFFERENT = 0.2
# Parts in a fixture all look alike, whatever their class. Copies are also this much closer than another class is.
_SHARE_OF_GAP = 0.5
# A longer run that is most of its class is cut in parts: held out whole, it would leave too little to learn from.
_MOST_OF_CLASS, _PARTS = 2 / 3, 5
_MOST_RIVALS = 4000
_BATCH = 16


class Grouping(NamedTuple):
    examples: list[Example]  # Near-duplicates now share a group.
    cut: list[Example]  # Those of long runs, each of which is now several groups.


def thumbnail_for(training: Training) -> Thumbnail:
    """What the search sees. It is made along with the method's own descriptors, if those are cached."""
    return Thumbnail(side=likeness.SIDE, alone=training.extractor.cache_key is None)


def group_near_duplicates(training: Training) -> Grouping:
    """Near-duplicates are sought within each class, and join the groups that were given."""
    examples, classes = training.examples, training.classes_of(training.examples)
    links = _find_links(classes, training)
    runs, sizes = DisjointSet(range(len(examples))), np.bincount(classes)
    for _, first, second in links:
        runs.merge(first, second)
    is_long = [runs.subset_size(i) > max(LONGEST_BURST, _MOST_OF_CLASS * sizes[own]) for i, own in enumerate(classes)]

    units = DisjointSet(map(unit_of, examples))
    for _, first, second in sorted(links):
        pair = unit_of(examples[first]), unit_of(examples[second])
        if not is_long[first] or sum(map(units.subset_size, pair)) <= sizes[classes[first]] / _PARTS:
            units.merge(*pair)
    grouped = [replace(example, group=str(units[unit_of(example)])) for example in examples]
    return Grouping(grouped, list(compress(grouped, is_long)))


def _find_links(classes: Counts, training: Training) -> list[tuple[float, int, int]]:
    """Return the difference and the two indices of each pair of near-duplicates that links a run of them."""
    examples, thumbnail = training.examples, thumbnail_for(training)

    def picture(i: int) -> Floats:
        return examples[i].describe(thumbnail).views.reshape(likeness.SIDE, likeness.SIDE)

    drawn = training.during(0, 0.2).each(lambda i: likeness.outline(picture(i)), range(len(classes)), _BATCH)
    outlines = np.stack(list(drawn))
    rivals = np.random.default_rng(0).permutation(len(classes))[:_MOST_RIVALS]
    rival_outlines = outlines[rivals]

    def differ(first: int, second: int) -> float:
        return likeness.difference(picture(first), picture(second), outlines[first], outlines[second])

    def measure(pair: tuple[int, int]) -> float | None:
        first, second = pair
        difference = differ(first, second)
        if difference > _MOST_DIFFERENT:
            return None
        closeness = likeness.closeness(rival_outlines, outlines[first]).max(axis=0)
        rival = rivals[np.where(classes[rivals] == classes[first], -np.inf, closeness).argmax()]
        gap = differ(first, rival) if classes[rival] != classes[first] else 1
        return difference if difference < _SHARE_OF_GAP * gap else None

    pairs = _likeliest_pairs(outlines, classes, training.during(0.2, 0.3))
    measured = zip(training.during(0.3, 1).each(measure, pairs, _BATCH), pairs, strict=True)
    return [(difference, *pair) for difference, pair in measured if difference is not None]


def _likeliest_pairs(outlines: Floats, classes: Counts, training: Training) -> list[tuple[int, int]]:
    """Each class's closest spanning tree, joined from those of its neighbourhoods by Kruskal's algorithm."""

    def pairs_in(own: Counts) -> list[tuple[float, int, int]]:
        indices = own.tolist()
        return [(-closeness, indices[i], indices[j]) for closeness, i, j in likeness.likeliest_pairs(outlines[own])]

    by_class = (np.flatnonzero(classes == label) for label in range(len(training.labels)))
    neighbourhoods = [own[near] for own in by_class for near in likeness.neighbourhoods(outlines[own])]
    joined = DisjointSet(range(len(classes)))
    return [(i, j) for _, i, j in sorted(chain(*training.each(pairs_in, neighbourhoods))) if joined.merge(i, j)]
