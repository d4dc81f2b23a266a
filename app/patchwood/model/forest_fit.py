"""A forest's two passes over the pictures. Memory depends on the model, never on the number of patches."""

import numpy as np

from patchwood.arrays import Floats, Indices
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
# Sums are rounded batch by batch, so the batches must not depend on the number of threads.
_BATCH = 16


def partition_space(params: ForestParams, training: Training) -> tuple[PatchSpace, Trees]:
    """The first pass: PCA and the trees, from a sample of patches."""
    random = np.random.default_rng(training.seed)
    sample, places, labels = _sample(params.sample, training.during(0, 0.6, "sampling patches"), random)
    projection = Projection.fit(sample, params.components)
    columns = projection.columns(sample, params.split_components)
    del sample
    if params.positions:
        columns = np.vstack([np.ascontiguousarray(places.T), columns])

    growth = Growth(params.depth, params.min_node, params.subset, params.split_dimensions, params.split_thresholds)
    grown = training.during(0.6, 1, "growing trees").each(
        lambda own: grow_tree(columns, labels, growth, own), random.spawn(params.trees)
    )
    dimensions, thresholds = zip(*grown, strict=True)
    return PatchSpace(projection, params.positions), Trees(np.stack(dimensions), np.stack(thresholds))


def gather_statistics(space: PatchSpace, trees: Trees, statistics: Statistics, training: Training) -> None:
    """The second pass: every patch of every picture goes down every tree, and is added to `statistics`."""

    def gather(batch: Examples) -> tuple[int, Statistics]:
        part = Statistics.empty(1, trees, space.dimensions)
        for example in batch:
            patches = space(example.describe(training.extractor))
            part.add(0, patches, trees.find_leaves(patches))
        return training.labels.index(batch[0].label), part

    batches = [own[i : i + _BATCH] for own in by_class(training.examples) for i in range(0, len(own), _BATCH)]
    for label, part in training.during(0, 1, "estimating densities").each(gather, batches):
        statistics.merge(label, part)


def _sample(size: int, training: Training, random: np.random.Generator) -> tuple[Floats, Floats, Indices]:
    """Draw an equal share from each class, as far as it has patches, so that rare ones shape the trees too."""
    classes, pictures = len(training.labels), min(_MOST_PICTURES, size // _FEWEST_PATCHES_EACH)
    draws: list[tuple[int, Example, int]] = []
    for label, examples in enumerate(by_class(training.examples)):
        chosen = random.permutation(len(examples))[: -(-pictures // classes)]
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
    for i, (patches, own_places) in enumerate(training.each(draw, range(len(draws)))):
        rows = slice(filled, filled + len(patches))
        sample[rows], places[rows], labels[rows], filled = patches, own_places, draws[i][0], rows.stop
    return sample[:filled], places[:filled], labels[:filled]
