"""Look inside a model: how far each level of its trees shapes the leaves' estimates (eq. 3.10)."""

import io

import numpy as np
from pydantic import BaseModel, Field

from patchwood.errors import ConflictError, InvalidInputError
from patchwood.forest.weights import mean_weights, path_weights
from patchwood.model.forest import Forest
from patchwood.model.model import Model, Stage
from patchwood.pictures.layout import clean_label
from patchwood.service.context import Context
from patchwood.service.models import load_model

_MOST_NAMED_CLASSES = 10


class Path(BaseModel):
    """The way from one tree's root to one leaf, for one class."""

    tree: int
    leaf: int
    label: str


class ForestWeights(BaseModel):
    features: str = Field(examples=["sift"])
    resolution: int = Field(description="The side at which it sees a picture.", examples=[256])
    tau: float = Field(examples=[5])
    xi: float = Field(examples=[200])
    share: float = Field(description="This forest's part in its stage's score.", examples=[1.0])
    levels: list[float] = Field(description="From the root down; they sum to 1.", examples=[[0.0, 0.02, 0.98]])
    counts: list[float] = Field(description="A class's patches in a node, by level.", examples=[[4600, 2400, 1300]])
    classes: dict[str, list[float]] = Field(examples=[{"dent": [0.0, 0.03, 0.97], "ok": [0.0, 0.01, 0.99]}])
    path: Path | None = Field(None, description="Set when the figures are one path's, not means.", examples=[None])


class MapWeights(BaseModel):
    model: str = Field(examples=["parts"])
    version: int = Field(examples=[1])
    forests: list[ForestWeights]


def get_map_weights(context: Context, name: str, version: str | None, path: Path | None = None) -> MapWeights:
    number, model = load_model(context, name, version)
    forests = [
        context.pool.submit(_weights, model, stage, scorer, share, path).result()
        for stage in model.stages
        for scorer, share in zip(stage.scorers, stage.shares, strict=True)
        if isinstance(scorer, Forest) and scorer.params.estimator != "histogram"
    ]
    if not forests:
        raise ConflictError(
            f"version {number} of '{name}' has no forest of Gaussians, and so no MAP weights; train with the method "
            "`auto`, or `forest` and the estimator `hmap`"
        )
    return MapWeights(model=name, version=number, forests=forests)


def plot_map_weights(context: Context, name: str, version: str | None, path: Path | None = None) -> bytes:
    """Return a PNG with a bar for each level, and a line for each class."""
    from matplotlib.figure import Figure  # It takes a second to import.

    weights = get_map_weights(context, name, version, path)
    figure = Figure(figsize=(7, 4 * len(weights.forests)), dpi=120, layout="constrained")
    figure.suptitle(f"Hierarchical MAP weights of {name}, version {weights.version}")
    for row, forest in enumerate(weights.forests, start=1):
        axes = figure.add_subplot(len(weights.forests), 1, row)
        levels = range(len(forest.levels))
        axes.bar(levels, forest.levels, color="0.85")
        lines = [axes.plot(levels, values, marker=".", linewidth=1)[0] for values in forest.classes.values()]
        if len(lines) <= _MOST_NAMED_CLASSES:
            for text in axes.legend(lines, [label[:40] for label in forest.classes], loc="upper left").get_texts():
                text.set_parse_math(False)  # A label's dollar signs are not TeX.
        title = f"{forest.features} at {forest.resolution} pixels, τ = {forest.tau:g}. Bars: all classes. Lines: each."
        axes.set(title=title, xlabel="level (0 is the root)", ylabel="weight", xticks=levels, ylim=(0, 1.02))
    png = io.BytesIO()
    figure.savefig(png, format="png")
    return png.getvalue()


def _weights(model: Model, stage: Stage, forest: Forest, share: float, path: Path | None) -> ForestWeights:
    labels, trees, counts, tau = model.card.labels, forest.trees, forest.statistics.counts, forest.params.tau
    if path is None:
        by_class = {label: mean_weights(trees, own, tau) for label, own in zip(labels, counts, strict=True)}
    else:
        label = clean_label(path.label)
        if label not in labels:
            raise InvalidInputError(f"label: the model has no class '{label}'")
        if not (0 <= path.tree < trees.count and 0 <= path.leaf < trees.leaves):
            raise InvalidInputError(f"tree goes from 0 to {trees.count - 1}, and leaf from 0 to {trees.leaves - 1}")
        every = path_weights(trees, counts[labels.index(label)], tau)
        by_class = {label: every.of_leaf(path.tree, path.leaf)}

    patches = [own.counts[0] for own in by_class.values()]
    return ForestWeights(
        features=stage.extractor.name,
        resolution=stage.extractor.side,
        tau=tau,
        xi=forest.params.xi,
        share=share,
        levels=np.average([own.weights for own in by_class.values()], axis=0, weights=patches).tolist(),
        counts=np.average([own.counts for own in by_class.values()], axis=0, weights=patches).tolist(),
        classes={label: own.weights.tolist() for label, own in by_class.items()},
        path=path,
    )
