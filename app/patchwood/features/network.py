"""DINOv2, run by ONNX Runtime."""

import hashlib
from functools import cache
from weakref import WeakValueDictionary

import cv2
import numpy as np
import safetensors.numpy

from patchwood.arrays import Floats, Pixels
from patchwood.features.checkpoint import Weights

PATCH = 14
_ERRORS_ONLY = 4


class Network:
    """Any number of threads may call it at once. Each call uses one core."""

    def __init__(self, weights: Weights, digest: str) -> None:
        # Together these take half a second to import, and models on other features need neither.
        import onnxruntime

        from patchwood.features.graph import write_graph

        self.weights, self.digest = weights, digest
        self.width: int = weights["class_token"].shape[1]
        self._places = cache(lambda side: _resize_grid(weights["positions"], side))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, _ERRORS_ONLY
        self._session = onnxruntime.InferenceSession(write_graph(weights), options, ["CPUExecutionProvider"])

    @property
    def nbytes(self) -> int:
        """The runtime has a copy of its own."""
        return 2 * sum(array.nbytes for array in self.weights.values())

    def __call__(self, pixels: Pixels) -> Floats:
        """Map a square of RGB to (1 + patches, width): the class token, then the patches' tokens row by row.

        There are no batches: one scale rounds a whole input, so a picture's tokens would depend on its company.
        """
        side = len(pixels) // PATCH
        patches = pixels.reshape(side, PATCH, side, PATCH * 3).swapaxes(1, 2).reshape(side * side, -1)
        (tokens,) = self._session.run(None, {"patches": patches.astype(np.float32), "places": self._places(side)})
        return np.asarray(tokens[0])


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


def _resize_grid(positions: Floats, side: int) -> Floats:
    """OpenCV's bicubic kernel is PyTorch's, with which the network was trained."""
    channels = [cv2.resize(own, (side, side), interpolation=cv2.INTER_CUBIC) for own in positions.transpose(2, 0, 1)]
    return np.stack(channels, axis=-1, dtype=np.float32).reshape(side * side, -1)
