"""Have every kernel compiled, or loaded from numba's cache, before a user waits for it."""

from functools import partial

import joblib
import numpy as np
from PIL import Image

from patchwood.arrays import as_floats
from patchwood.compute import ComputePool, lending
from patchwood.features.extractors import Sift
from patchwood.features.pca import Projection
from patchwood.forest.statistics import Statistics
from patchwood.forest.trees import Trees
from patchwood.model import file
from patchwood.model.examples import Example, describer
from patchwood.model.forest import Forest
from patchwood.model.forest_params import ForestRequest
from patchwood.model.model import Model
from patchwood.model.patch_space import PatchSpace
from patchwood.model.progress import Progress

_SIDE = 32


def warm_up(pool: ComputePool) -> None:
    """Take a few tiny pictures down the whole road."""
    from patchwood.model.train import train  # A server never needs it, and it is slow to import.

    warm_up_serving()
    # Two are alike, so that they get aligned.
    examples = [Example(str(seed), str(seed % 2), partial(file.noise_picture, seed % 2)) for seed in range(3)]
    model = train(examples, "forest", {"size": _SIDE, "depth": 1, "trees": 2}, 0, pool, Progress())
    file.loads(file.dumps(model)).predict(file.noise_picture(0))


def warm_up_serving() -> None:
    """Only what loading any model and classifying with it need: a forest of one leaf runs all those kernels."""
    Image.init()
    extractor = Sift(size=_SIDE)
    descriptors = describer(partial(file.noise_picture, 0))(extractor)
    space = PatchSpace(Projection.fit(descriptors.patches, 2), has_positions=False)
    trees, patches = Trees(np.zeros((1, 1), np.int32), np.zeros((1, 1), np.float32)), space(descriptors)
    statistics = Statistics.empty(1, trees, space.dimensions)
    statistics.add(0, patches, trees.find_leaves(patches))
    Forest(ForestRequest().resolve([1], extractor.patches), space, trees, statistics).score(descriptors)
    as_floats(np.zeros(1, np.float16))


def warm_model(model: Model, cores: int | None = None) -> None:
    """Run every stage as under load, and as for a lone request to a pool of so many `cores`: by default, all."""
    for count in sorted({1, cores or joblib.cpu_count()} if model.network else {1}):
        with lending(partial(int, count)):
            model.without_exits().predict(file.noise_picture(0))
