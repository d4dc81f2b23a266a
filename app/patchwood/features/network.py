"""DINOv2, run by ONNX Runtime."""

import hashlib
import itertools
import os
from functools import cache, partial
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import cv2
import numpy as np
import safetensors.numpy

from patchwood.arrays import Floats, Pixels
from patchwood.compute import cores_at_hand
from patchwood.features.checkpoint import Weights

PATCH = 14
# The first blocks' share of the network. Their tokens are enough for clear pictures.
_EARLY_SHARE = 2 / 3
# One picture's matrices are too small to keep more cores busy.
_MOST_CORES = 4
_ERRORS_ONLY = 4


class Begun(NamedTuple):
    """A picture after the early blocks."""

    state: Floats
    tokens: Floats  # (1 + patches, width): the class token, then the patches' tokens row by row.


class Network:
    """Any number of threads may call it at once. A call uses the cores at hand, whose number changes no result.

    There are no batches: one scale rounds a whole input, so a picture's tokens would depend on its company.
    """

    def __init__(self, weights: Weights, digest: str) -> None:
        self.weights, self.digest = weights, digest
        self.width: int = weights["class_token"].shape[1]
        depth = next(block for block in itertools.count() if f"{block}.query.matrix" not in weights)
        cut = round(_EARLY_SHARE * depth)
        self._early, self._late = range(cut), range(cut, depth)
        self._places = cache(partial(_resize_grid, weights["positions"]))
        self._session = cache(partial(_open_session, weights))

    @property
    def nbytes(self) -> int:
        """The runtime has a copy for one core, and one for several."""
        return 3 * sum(array.nbytes for array in self.weights.values())

    def __call__(self, pixels: Pixels) -> Floats:
        return self.finish(self.begin(pixels))

    def begin(self, pixels: Pixels) -> Begun:
        """Take a square of RGB."""
        side = len(pixels) // PATCH
        patches = pixels.reshape(side, PATCH, side, PATCH * 3).swapaxes(1, 2).reshape(side * side, -1)
        return self._run(self._early, patches=patches.astype(np.float32), places=self._places(side))

    def finish(self, begun: Begun) -> Floats:
        """Return the tokens after the last block."""
        return self._run(self._late, state=begun.state).tokens

    def _run(self, blocks: range, **inputs: Floats) -> Begun:
        state, tokens = self._session(blocks, min(cores_at_hand(), _MOST_CORES)).run(None, inputs)
        return Begun(state, tokens[0])


_loaded: WeakValueDictionary[str, Network] = WeakValueDictionary()


def load_network(weights: Weights) -> Network:
    """Models with the same weights share one network. Raise ValueError for weights that do not make one."""
    digest = hashlib.sha256(safetensors.numpy.save(weights)).hexdigest()
    if (network := _loaded.get(digest)) is None:
        try:
            network = Network(weights, digest)
            tokens = network(np.zeros((2 * PATCH, 2 * PATCH, 3), np.uint8))
        except Exception as error:  # ONNX Runtime's and OpenCV's errors have no base class of their own.
            raise ValueError(f"the weights do not fit together ({error})") from error
        if tokens.shape != (5, network.width) or not np.isfinite(tokens).all():
            raise ValueError("the weights give no usable tokens")
        _loaded[digest] = network
    return network


def _open_session(weights: Weights, blocks: range, cores: int) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Or the runtime reports its use to its maker.
    # Together these take half a second to import, and models on other features need neither.
    import onnxruntime

    from patchwood.features.graph import write_graph

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = cores, _ERRORS_ONLY
    # Waking the helpers for each operator would cost what they save, so they spin, but only during a run.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    graph, used = write_graph(weights, blocks)
    options.add_external_initializers(list(used), list(map(onnxruntime.OrtValue.ortvalue_from_numpy, used.values())))
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def _resize_grid(positions: Floats, side: int) -> Floats:
    """OpenCV's bicubic kernel is PyTorch's, with which the network was trained."""
    channels = [cv2.resize(own, (side, side), interpolation=cv2.INTER_CUBIC) for own in positions.transpose(2, 0, 1)]
    return np.stack(channels, axis=-1, dtype=np.float32).reshape(side * side, -1)
