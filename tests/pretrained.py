"""A tiny network with random weights, in the layout of DINOv2's published file."""

from functools import cache

import numpy as np

from patchwood.features.checkpoint import convert
from patchwood.features.network import load_network

WIDTH, BLOCKS, GRID = 128, 2, 5


@cache
def checkpoint(seed=0):
    random, arrays = np.random.default_rng(seed), {}

    def layer(name, *shape):
        arrays[f"{name}.weight"] = random.normal(0, np.prod(shape[1:]) ** -0.5, shape)
        arrays[f"{name}.bias"] = random.normal(0, 0.1, shape[0])

    def norm(name):
        arrays[f"{name}.weight"], arrays[f"{name}.bias"] = random.uniform(0.5, 2, WIDTH), random.normal(0, 0.1, WIDTH)

    arrays["embeddings.cls_token"] = random.normal(0, 0.1, (1, 1, WIDTH))
    arrays["embeddings.position_embeddings"] = random.normal(0, 0.1, (1, 1 + GRID**2, WIDTH))
    layer("embeddings.patch_embeddings.projection", WIDTH, 3, 14, 14)
    for block in (f"encoder.layer.{i}" for i in range(BLOCKS)):
        for part in ("attention.query", "attention.key", "attention.value", "output.dense"):
            layer(f"{block}.attention.{part}", WIDTH, WIDTH)
        layer(f"{block}.mlp.fc1", 2 * WIDTH, WIDTH)
        layer(f"{block}.mlp.fc2", WIDTH, 2 * WIDTH)
        for i in (1, 2):
            norm(f"{block}.norm{i}")
            arrays[f"{block}.layer_scale{i}.lambda1"] = random.uniform(0.2, 1, WIDTH)
    norm("layernorm")
    return {name: array.astype(np.float32) for name, array in arrays.items()}


@cache
def network():
    return load_network(convert(checkpoint()))
