"""Have every kernel compiled, or loaded from numba's cache, before a user waits for it."""

from functools import partial

from patchwood.compute import ComputePool
from patchwood.model import file
from patchwood.model.examples import Example
from patchwood.model.progress import Progress
from patchwood.model.train import train

_SIDE = 32


def warm_up(pool: ComputePool) -> None:
    """Take two tiny pictures down the whole road."""
    examples = [Example(str(seed), str(seed), partial(file.noise_picture, seed)) for seed in range(2)]
    model = train(examples, "forest", {"size": _SIDE, "depth": 1, "trees": 2}, 0, pool, Progress())
    file.loads(file.dumps(model)).predict(file.noise_picture(0))
