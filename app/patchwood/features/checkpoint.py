"""DINOv2's weights, from the file that Hugging Face publishes to the arrays that `Network` runs.

Constant factors are folded into the matrices beside them, and most matrices are rounded to integers.
"""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from patchwood.arrays import Floats

# The network was trained on colours in these units.
_MEAN = 255 * np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = 255 * np.array([0.229, 0.224, 0.225], np.float32)
# With the full 8 bits, sums of products saturate on CPUs without VNNI.
_LARGEST_INTEGER = 63
# Rounding the first perceptron, whose inputs have large outliers, would double the whole network's error.
_KEPT_EXACT = ("embed", "0.expand", "0.contract")
_ATTENTION = ("query", "key", "value")

Weights = dict[str, NDArray[Any]]


def convert(checkpoint: Mapping[str, NDArray[Any]], *, quantize: bool = True) -> Weights:
    """Raise KeyError or ValueError for another network's weights."""
    source = {name: array.astype(np.float32) for name, array in checkpoint.items()}
    weights: Weights = {}

    def add_norm(name: str, own: str) -> None:
        weights[f"{name}.gain"], weights[f"{name}.bias"] = source[f"{own}.weight"], source[f"{own}.bias"]

    def add_linear(name: str, matrix: Floats, bias: Floats, factor: Floats | float = 1.0) -> None:
        matrix = np.ascontiguousarray(matrix.T * factor)
        if quantize and name not in _KEPT_EXACT:
            weights[f"{name}.step"] = step = np.maximum(np.abs(matrix).max(axis=0), 1e-20) / _LARGEST_INTEGER
            matrix = np.round(matrix / step).astype(np.int8)
        weights[f"{name}.matrix"], weights[f"{name}.bias"] = matrix, bias * factor

    def layer(own: str) -> tuple[Floats, Floats]:
        return source[f"{own}.weight"], source[f"{own}.bias"]

    filters, bias = layer("embeddings.patch_embeddings.projection")
    filters = filters.transpose(0, 2, 3, 1) / _DEVIATION
    add_linear("embed", filters.reshape(len(bias), -1), bias - (filters * _MEAN).sum(axis=(1, 2, 3)))
    (positions,) = source["embeddings.position_embeddings"]
    weights["class_token"] = source["embeddings.cls_token"][0] + positions[:1]
    weights["positions"] = positions[1:].reshape(round((len(positions) - 1) ** 0.5), -1, len(bias))

    for block in itertools.takewhile(lambda i: f"encoder.layer.{i}.norm1.bias" in source, itertools.count()):
        own = f"encoder.layer.{block}"
        matrices, biases = zip(*(layer(f"{own}.attention.attention.{part}") for part in _ATTENTION), strict=True)
        add_norm(f"{block}.attention_norm", f"{own}.norm1")
        add_linear(f"{block}.query", np.concatenate(matrices), np.concatenate(biases))
        add_linear(f"{block}.gather", *layer(f"{own}.attention.output.dense"), source[f"{own}.layer_scale1.lambda1"])
        add_norm(f"{block}.perceptron_norm", f"{own}.norm2")
        add_linear(f"{block}.expand", *layer(f"{own}.mlp.fc1"))
        add_linear(f"{block}.contract", *layer(f"{own}.mlp.fc2"), source[f"{own}.layer_scale2.lambda1"])
    add_norm("norm", "layernorm")
    return weights
