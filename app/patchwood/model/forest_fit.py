"""A forest's two passes over the pictures. Memory depends on the model, never on the number of patches."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from patchwood.arrays import Floats, Indices
from patchwood.features.pca import Projection
from patchwood.forest.grow import Growth, grow_tree
from patchwood.forest.statistics import Statistics
from patchwood.forest.trees import Trees
from patchwood.model.examples import Example, Examples
from patchwood.model.forest_params import ForestParams
from patchwood.model.scorer import Training

# The sample comes from about this many pictures; more would cost time and add little variety.
_SAMPLED_PICTURES = 600
# Sums are rounded batch by batch, so the batches must not depend on the number of threads.
_BATCH = 16


def partition_space(params: ForestParams, training: Training) -> tuple[Projection, Trees]:
    """The first pass: PCA and the trees, from a sample of patches."""
    random = np.random.default_rng(training.seed)
    sample, labels = _sample(params.sample, training, random)
    projection = Projection.fit(sample, params.components)
    columns = projection.columns(sample)
    del sample

    growth = Growth(params.depth, params.min_node, params.subset, params.split_dimensions, params.split_thresholds)
    grown = training.pool.stream(lambda own: grow_tree(columns, labels, growth, own), random.spawn(params.trees))
    dimensions, thresholds = zip(
        *training.progress.part(0.6, 1, "growing trees").track(grown, params.trees), strict=True
    )
    return projection, Trees(np.stack(dimensions), np.stack(thresholds))


def gather_statistics(projection: Projection, trees: Trees, statistics: Statistics, training: Training) -> None:
    """The second pass: every patch of every picture goes down every tree, and is added to `statistics`."""
    components = projection.axes.shape[1]

    def gather(batch: tuple[int, Examples]) -> tuple[int, Statistics]:
        label, examples = batch
        part = Statistics.empty(1, trees, components)
        for example in examples:
            patches = projection(_patches(example, training))
            part.add(0, patches, trees.find_leaves(patches))
        return label, part

    batches = [
        (label, examples[start : start + _BATCH])
        for label, examples in _classes(training)
        for start in range(0, len(examples), _BATCH)
    ]
    progress = training.progress.part(0, 1, "estimating densities")
    for label, part in progress.track(training.pool.stream(gather, batches), len(batches)):
        statistics.merge(label, part)


def _sample(size: int, training: Training, random: np.random.Generator) -> tuple[Floats, Indices]:
    """Draw an equal share from each class, as far as it has patches, so that rare ones shape the trees too."""
    classes = len(training.labels)
    draws: list[tuple[int, Example, int]] = []
    for label, examples in _classes(training):
        chosen = random.permutation(len(examples))[: -(-_SAMPLED_PICTURES // classes)]
        draws += [(label, examples[i], max(size // (classes * len(chosen)), 1)) for i in chosen]
    generators = random.spawn(len(draws))

    def draw(i: int) -> Floats:
        _, example, quota = draws[i]
        patches = _patches(example, training)
        return patches[generators[i].permutation(len(patches))[:quota]]

    sample = np.empty((sum(quota for *_, quota in draws), training.extractor.dimensions), np.float32)
    labels = np.empty(len(sample), np.int32)
    filled = 0
    drawn = training.pool.stream(draw, range(len(draws)))
    for i, patches in enumerate(training.progress.part(0, 0.6, "sampling patches").track(drawn, len(draws))):
        rows = slice(filled, filled + len(patches))
        sample[rows], labels[rows], filled = patches, draws[i][0], rows.stop
    return sample[:filled], labels[:filled]


def _classes(training: Training) -> Iterator[tuple[int, Examples]]:
    for label, examples in groupby(training.examples, lambda example: example.label):
        yield training.labels.index(label), list(examples)


def _patches(example: Example, training: Training) -> Floats:
    return example.describe(training.extractor).reshape(-1, training.extractor.dimensions)
