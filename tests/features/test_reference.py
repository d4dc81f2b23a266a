"""Optional: it needs PyTorch, transformers, and the weights in the folder that PATCHWOOD_TEST_WEIGHTS names."""

import os
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from patchwood.arrays import unit_length
from patchwood.features import hub
from patchwood.features.checkpoint import convert
from patchwood.features.network import load_network
from patchwood.pictures.decode import decode
from patchwood.pictures.resize import to_square
from tests.helpers import draw

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
FOLDER = os.environ.get("PATCHWOOD_TEST_WEIGHTS") or pytest.skip("no weights are named", allow_module_level=True)


@pytest.mark.parametrize("side", [140, 196])
def test_the_graph_agrees_with_transformers(side):
    channels = [decode(draw(kind, 0), 256**2) for kind in ("bricks", "bubbles", "waves")]
    pixels = to_square(np.dstack(channels), side)
    normalized = (pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    config = transformers.Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
    reference = transformers.Dinov2Model.from_pretrained(FOLDER, config=config)
    with torch.no_grad():
        expected = reference(torch.tensor(normalized.transpose(2, 0, 1)[None]).float()).last_hidden_state[0].numpy()

    checkpoint = safetensors.numpy.load_file(Path(FOLDER) / hub.FILE)
    np.testing.assert_allclose(load_network(convert(checkpoint, quantize=False))(pixels), expected, atol=2e-3)
    cosines = (unit_length(load_network(convert(checkpoint))(pixels)) * unit_length(expected)).sum(axis=1)
    assert min(cosines[0], cosines.mean()) > 0.97
