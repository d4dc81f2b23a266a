"""Explaining, evaluating, exporting, importing and promoting."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from patchwood.demo.drawing import KINDS, draw_archive
from patchwood.model import file
from patchwood.pictures.decode import decode
from tests.helpers import assert_problem, classify, draw, encode, run_job

PICTURE = draw("bricks", 100)
HALVES = encode(np.hstack([decode(draw(kind, 100), 256**2)[:200, :150] for kind in ("bricks", "bubbles")]))


@pytest.fixture(scope="module")
def exported(client, surfaces):
    return client.get(f"/v1/models/{surfaces}/export").raise_for_status().content


@pytest.mark.parametrize(("label", "side"), [("bricks", 0), ("bubbles", 1)])
def test_the_evidence_for_a_class_lies_on_its_half(client, surfaces, label, side):
    url = f"/v1/models/{surfaces}/explain"
    grid = client.post(url, params={"label": label, "format": "json"}, content=HALVES).json()["evidence"]
    drawn = np.asarray(Image.open(io.BytesIO(client.post(url, data={"label": label}, files={"file": HALVES}).content)))

    assert drawn.shape[1] / drawn.shape[0] == pytest.approx(1.5, abs=0.01)
    for values in (np.array(grid), drawn[..., 0].astype(int) - drawn[..., 2]):
        means = [half.mean() for half in np.array_split(values, 2, axis=1)]
        assert means[side] > 0 > means[1 - side]


def test_the_predicted_label_is_explained_unless_one_is_named(client, surfaces):
    url = f"/v1/models/{surfaces}/explain"
    assert client.post(url, content=PICTURE).headers["Patchwood-Label"] == "bricks"
    assert_problem(client.post(f"{url}?label=cats", content=PICTURE), 422, "no class 'cats'")
    assert_problem(client.post(url, files=[("file", PICTURE)] * 2), 422, "takes one")
    assert_problem(client.post(url, files={"file": ("a.pdf", b"%PDF")}), 422, "a.pdf", "not a picture")


def test_a_version_is_evaluated_on_another_dataset(client, surfaces, name):
    client.post(f"/v1/datasets/{name}/images", content=draw_archive([0, 100, 101]))
    client.post(f"/v1/datasets/{name}/images?label=waves", files={"file": ("odd.jpg", draw("bricks", 102))})
    client.post(f"/v1/datasets/{name}/images?label=cats&split=test", content=draw("bricks", 103))

    job = run_job(client, kind="evaluate", dataset=name, model=surfaces, version=1)

    report = job["report"]
    assert (job["version"], report["evaluated"], report["accuracy"]) == (1, 13, pytest.approx(12 / 13))
    assert report["mistakes"] == report["suspects"][:1]
    assert report["suspects"][0]["file"] == "odd.jpg"
    assert ["'cats'" in report["warnings"][0], "trained on 4 of" in report["warnings"][1]] == [True, True]
    request = {"kind": "evaluate", "dataset": name, "model": surfaces}
    assert_problem(client.post("/v1/jobs", json=request | {"split": "test"}), 422, "no picture of any")
    assert_problem(client.post("/v1/jobs", json=request | {"version": 9}), 404, "no version")
    assert_problem(client.post("/v1/jobs", json=request | {"seed": 1}), 422, "seed: only")


def test_the_server_the_file_and_an_import_agree(client, surfaces, exported, name):
    first, second = (client.post(f"/v1/models/{name}/import", content=exported) for _ in range(2))

    assert [(reply.status_code, reply.json()["aliases"]) for reply in (first, second)] == [(201, ["active"]), (201, [])]
    assert [version["version"] for version in client.get(f"/v1/models/{name}/versions").json()["items"]] == [2, 1]
    (served,), (imported,) = (classify(client, model, HALVES)["results"] for model in (surfaces, name))
    assert served["probabilities"] == imported["probabilities"]
    assert served["probabilities"] == pytest.approx(file.loads(exported).predict(HALVES).probabilities)
    assert list(client.get(f"/v1/models/{name}/report").json()["classes"]) == list(KINDS)


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-9], lambda data: PICTURE, lambda data: data.replace(b'bricks\\"', b'bric  \\"', 1)],
    ids=["cut", "a picture", "an unclean label"],
)
def test_a_bad_import_is_refused_and_makes_no_model(client, exported, name, damage):
    assert_problem(client.post(f"/v1/models/{name}/import", content=damage(exported)), 422, "cannot be used")
    assert_problem(client.get(f"/v1/models/{name}"), 404)


def test_no_request_fails_while_versions_are_promoted_and_deleted(client, exported, name):
    def ship():
        version = client.post(f"/v1/models/{name}/import", content=exported).json()["version"]
        client.put(f"/v1/models/{name}/aliases/active", json={"version": version}).raise_for_status()
        client.delete(f"/v1/models/{name}/versions/{version - 1}")

    ship()
    with ThreadPoolExecutor(1) as thread:
        shipping, versions = thread.submit(lambda: [ship() for _ in range(3)]), []
        while not shipping.done():
            versions.append(classify(client, name, PICTURE)["version"])
    shipping.result()
    assert versions == sorted(versions)
    assert classify(client, name, PICTURE)["version"] == 4
