import json

import numpy as np
import pytest
import safetensors.numpy

from patchwood.errors import DamagedError
from patchwood.model import file
from patchwood.model.progress import Progress
from patchwood.model.train import train
from tests.helpers import QUICK, draw, drawn_examples


@pytest.fixture(scope="module")
def model(pool):
    return train(drawn_examples(range(3)), "forest", QUICK, 0, pool, Progress())


def test_a_loaded_model_gives_the_same_answers(model):
    loaded = file.loads(file.dumps(model))
    assert loaded.card == model.card
    assert loaded.predict(draw("waves", 50)) == model.predict(draw("waves", 50))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda arrays, _: arrays["0.0.dimensions"].fill(64), "out of range"),
        (lambda arrays, _: arrays["0.0.moments"].put(7, np.nan), "not finite"),
        (lambda arrays, _: arrays["0.0.thresholds"].put(1, np.nan), "not finite"),
        (lambda arrays, _: arrays["0.0.counts"][1].fill(0), "without patches"),
        (lambda arrays, _: arrays.pop("0.0.axes"), "axes"),
        (lambda _, document: document["card"]["labels"].pop(), "labels"),
        (lambda _, document: document["stages"][0]["scorers"][0]["params"].update(depth=-1), "depth"),
        (lambda arrays, _: arrays.update({"0.0.counts": arrays["0.0.counts"][:, :1].copy()}), "shape"),
        (lambda _, document: document["stages"][0]["calibration"]["weights"].append(1), "a weight for each"),
        (lambda _, document: document["stages"][0].update(features="pixels", extractor={"side": 8}), "no patches"),
        (lambda _, document: document["stages"][0]["extractor"].update(patch=0), "patch"),
        (lambda _, document: document.update(format=99), "upgrade"),
        (lambda _, document: document["card"].update(notice="\ud800"), "cannot be used"),
        (lambda _, document: document["card"].update(params={"a": [[]]}), "params"),
        (lambda _, document: document["card"]["pictures"].__setitem__(0, 10**30), "pictures"),
        (lambda _, document: document["report"].update(accuracy=np.nan), "accuracy"),
        (lambda _, document: document["report"]["classes"].popitem(), "other labels"),
        (lambda arrays, _: arrays["0.0.axes"].fill(1e38), "too large"),
        (lambda arrays, _: arrays.update({"0.0.dimensions": np.zeros((10**5, 1), np.int32)}), "too many trees"),
    ],
)
def test_a_changed_file_is_refused(model, tmp_path, change, cause):
    (tmp_path / "model").write_bytes(file.dumps(model))
    with safetensors.safe_open(tmp_path / "model", "numpy") as opened:
        document = json.loads(opened.metadata()["patchwood"])
    arrays = safetensors.numpy.load_file(tmp_path / "model")
    change(arrays, document)
    with pytest.raises(DamagedError, match=cause):
        file.loads_foreign(safetensors.numpy.save(arrays, {"patchwood": json.dumps(document)}))


def test_half_a_file_is_refused(model):
    data = file.dumps(model)
    with pytest.raises(DamagedError):
        file.loads(data[: len(data) // 2])
