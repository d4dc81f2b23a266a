import numpy as np
import pytest
from scipy.special import erf, softmax

from patchwood.arrays import unit_length
from patchwood.compute import lending
from patchwood.features.checkpoint import convert
from patchwood.features.network import load_network
from tests.pretrained import BLOCKS, GRID, WIDTH, checkpoint, network

PIXELS = np.random.default_rng(0).integers(0, 256, (14 * GRID, 14 * GRID, 3), dtype=np.uint8)


def plain_transformer(weights, pixels):
    def linear(name, x):
        return x @ weights[f"{name}.weight"].reshape(-1, x.shape[1]).T + weights[f"{name}.bias"]

    def norm(name, x):
        standard = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + 1e-6)
        return standard * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    colours = (pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    patches = colours.reshape(GRID, 14, GRID, 14, 3).transpose(0, 2, 4, 1, 3).reshape(GRID**2, -1)
    x = np.vstack([weights["embeddings.cls_token"][0], linear("embeddings.patch_embeddings.projection", patches)])
    x += weights["embeddings.position_embeddings"][0]
    for block in (f"encoder.layer.{i}" for i in range(BLOCKS)):
        query, key, value = (
            linear(f"{block}.attention.attention.{part}", norm(f"{block}.norm1", x)).reshape(len(x), -1, 64)
            for part in ("query", "key", "value")
        )
        attention = softmax(np.einsum("ihd,jhd->hij", query, key) / 8, axis=2)
        attended = np.einsum("hij,jhd->ihd", attention, value).reshape(-1, WIDTH)
        x += linear(f"{block}.attention.output.dense", attended) * weights[f"{block}.layer_scale1.lambda1"]
        hidden = linear(f"{block}.mlp.fc1", norm(f"{block}.norm2", x))
        hidden *= (1 + erf(hidden / np.sqrt(2))) / 2
        x += linear(f"{block}.mlp.fc2", hidden) * weights[f"{block}.layer_scale2.lambda1"]
    return norm("layernorm", x)


def test_the_exact_graph_is_the_plain_transformer():
    tokens = load_network(convert(checkpoint(), quantize=False))(PIXELS)
    np.testing.assert_allclose(tokens, plain_transformer(checkpoint(), PIXELS), atol=1e-3)


def test_integers_change_the_tokens_little():
    assert network().weights["1.expand.matrix"].dtype == np.int8
    cosines = (unit_length(network()(PIXELS)) * unit_length(plain_transformer(checkpoint(), PIXELS))).sum(axis=1)
    assert cosines.min() > 0.999


def test_more_cores_change_no_token():
    with lending(lambda: 3):
        spread = network()(PIXELS)
    np.testing.assert_array_equal(spread, network()(PIXELS))


def test_equal_weights_share_a_network():
    assert load_network(convert(checkpoint())) is network() is not load_network(convert(checkpoint(1)))


@pytest.mark.parametrize(
    "change",
    [{"1.expand.bias": np.zeros(3, np.float32)}, {"norm.gain": np.full(WIDTH, np.nan, np.float32)}],
    ids=["shape", "not a number"],
)
def test_weights_that_make_no_network_are_refused(change):
    with pytest.raises(ValueError, match="weights"):
        load_network(network().weights | change)
