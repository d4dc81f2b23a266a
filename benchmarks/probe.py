"""The peer of `auto`: DINOv2-small in float32 on ONNX Runtime, and logistic regression on its class token."""

import io
from functools import cache

import numpy as np
import safetensors.numpy
from PIL import Image
from sklearn.linear_model import LogisticRegression

from patchwood.arrays import Floats
from patchwood.compute import ComputePool
from patchwood.features import hub
from patchwood.features.checkpoint import convert
from patchwood.features.network import Network, load_network
from patchwood.model.examples import Example

_SHORT_SIDE, _CROP = 256, 224


@cache
def exact_network() -> Network:
    """It has the same fused graph as Patchwood's."""
    return load_network(convert(safetensors.numpy.load_file(hub.download()), quantize=False))


def class_token(data: bytes) -> Floats:
    """The picture is scaled and cropped as the model's own preprocessor does it."""
    image = Image.open(io.BytesIO(data)).convert("RGB")
    width, height = (_SHORT_SIDE * side // min(image.size) for side in image.size)
    left, top = (width - _CROP) // 2, (height - _CROP) // 2
    pixels = np.asarray(image.resize((width, height), Image.Resampling.BICUBIC))
    return np.asarray(exact_network()(pixels[top : top + _CROP, left : left + _CROP])[0])


def cached_token(example: Example) -> Floats:
    key = f"{example.digest}-probe"
    if not (stored := example.cache.get(key)):
        example.cache[key] = stored = class_token(example.read()).tobytes()
    return np.frombuffer(stored, np.float32)


class Probe:
    def __init__(self, examples: list[Example], pool: ComputePool) -> None:
        tokens = list(pool.stream(cached_token, examples))
        self._regression = LogisticRegression(max_iter=1000).fit(tokens, [example.label for example in examples])

    def predict(self, data: bytes) -> str:
        return str(self._regression.predict([class_token(data)])[0])

    def predict_cached(self, examples: list[Example], pool: ComputePool) -> list[str]:
        return list(self._regression.predict(list(pool.stream(cached_token, examples))))
