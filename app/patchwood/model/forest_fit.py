"""A forest's two passes over the pictures. Memory depends on the model, never on the number of patches."""

from collections.abc import Iterator

import numpy as np

from patchwood.arrays import Floats, Indices, strips
from patchwood.features.pca import Projection
from patchwood.forest.grow import Growth, grow_tree
from patchwood.forest.statistics import Statistics
from patchwood.forest.trees import Trees
from patchwood.model.examples import Example, Examples, by_class
from patchwood.model.forest_params import ForestParams
from patchwood.model.patch_space import POSITION_DIMENSIONS, PatchSpace, positions
from patchwood.model.scorer import Training

# The sample comes from a bounded number of pictures; more would cost time and add little variety.
_MOST_PICTURES, _FEWEST_PATCHES_EACH = 600, 50
_BATCH = 16
# Trees that grew on a few patches from at most this share of each class tell nothing about a single picture.
_SMALL_SHARE = 0.25


def partition_space(params: ForestParams, training: Training) -> tuple[PatchSpace, Trees]:
    """The first pass: PCA and the trees, from a sample of patches."""
    random = np.random.default_rng(training.seed)
    sample, places, labels = _sample(params.sample, training.during(0, 0.5, "sampling patches"), random)
    projection = Projection.fit(sample, params.components, training.during(0.5, 0.55, "sampling patches").each)
    columns = projection.columns(sample, params.split_components, training.during(0.55, 0.6, "sampling patches").each)
    del sample
    if params.positions:
        columns = np.vstack([np.ascontiguousarray(places.T), columns])

    growth = Growth(params.depth, params.min_node, params.subset, params.split_dimensions, params.split_thresholds)
    grown = training.during(0.6, 1, "growing trees").each(
        lambda own: grow_tree(columns, labels, growth, own), random.spawn(params.trees)
    )
    dimensions, thresholds = zip(*grown, strict=True)
    return PatchSpace(projection, params.positions), Trees(np.stack(dimensions), np.stack(thresholds))


def gather_statistics(space: PatchSpace, trees: Trees, training: Training) -> Iterator[tuple[int, Statistics]]:
    """The second pass: every patch of every picture goes down every tree. Yield parts of classes' statistics."""

    def gather(batch: Examples) -> tuple[int, Statistics]:
        part = Statistics.empty(1, trees, space.dimensions)
        for example in batch:
            patches = space(example.describe(training.extractor))
            part.add(0, patches, trees.find_leaves(patches))
        return training.labels.index(batch[0].label), part

    return training.each(
        gather, [own[part] for own in by_class(training.examples) for part in strips(len(own), _BATCH)]
    )


def is_barely_sampled(params: ForestParams, training: Training) -> bool:
    """Whether the first pass sees only a small share of every class."""
    smallest = min(map(len, by_class(training.examples)))
    return _pictures_a_class(params.sample, len(training.labels)) <= _SMALL_SHARE * smallest


def _pictures_a_class(sample: int, classes: int) -> int:
    return -(-min(_MOST_PICTURES, sample // _FEWEST_PATCHES_EACH) // classes)


def _sample(size: int, training: Training, random: np.random.Generator) -> tuple[Floats, Floats, Indices]:
    """Draw an equal share from each class, as far as it has patches, so that rare ones shape the trees too."""
    classes = len(training.labels)
    draws: list[tuple[int, Example, int]] = []
    for label, examples in enumerate(by_class(training.examples)):
        chosen = random.permutation(len(examples))[: _pictures_a_class(size, classes)]
        draws += [(label, examples[i], max(size // (classes * len(chosen)), 1)) for i in chosen]
    generators = random.spawn(len(draws))

    def draw(i: int) -> tuple[Floats, Floats]:
        _, example, quota = draws[i]
        descriptors = example.describe(training.extractor)
        places = positions(descriptors)
        chosen = generators[i].permutation(len(places))[:quota]
        return descriptors.grid.reshape(len(places), -1)[chosen].astype(np.float32, copy=False), places[chosen]

    sample = np.empty((sum(quota for *_, quota in draws), training.extractor.dimensions), np.float32)
    places, labels = np.empty((len(sample), POSITION_DIMENSIONS), np.float32), np.empty(len(sample), np.int32)
    filled = 0
    for i, (patches, own_places) in enumerate(training.each(draw, range(len(draws)), batch=4)):
        rows = slice(filled, filled + len(patches))
        sample[rows], places[rows], labels[rows], filled = patches, own_places, draws[i][0], rows.stop
    return sample[:filled], places[:filled], labels[:filled]
