"""What users stored with a release opens whole in every later one, and gives the same answers."""

import json
import shutil
from pathlib import Path

import pytest

import patchwood
from patchwood.demo.local_server import local_server
from patchwood.store.blobs import digest_of

RELEASES = [Path(__file__).parent / name for name in ("0.1.0",)]
# Processors round the network's integers differently.
TOLERANCES = {"auto": 0.02}


def assert_within(actual, expected, tolerance=1e-4):
    """Replies may gain fields."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_within(actual[key], value, tolerance)
    elif isinstance(expected, list):
        for own, value in zip(actual, expected, strict=True):
            assert_within(own, value, tolerance)
    else:
        assert actual == (pytest.approx(expected, abs=tolerance) if isinstance(expected, float) else expected)


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_released_store_and_model_file_give_the_same_answers(release, tmp_path):
    expected, pictures = json.loads((release / "expected.json").read_text()), sorted(release.glob("pictures/*"))
    model = patchwood.load(release / "forest.patchwood")
    for picture, result in zip(pictures, expected["answers"]["forest"]["results"], strict=True):
        assert_within(model.classify(picture).probabilities, result["probabilities"])

    with local_server(shutil.copytree(release / "store", tmp_path / "store")) as (client, _):
        assert client.get(f"/v1/jobs/{expected['waiting']}?wait=120").json()["version"] == 1
        client.delete("/v1/models/waiting").raise_for_status()
        del expected["listings"]["jobs"]["items"][0]
        for path, listing in expected["listings"].items():
            actual = client.get(f"/v1/{path}").json()
            assert_within(actual | {"items": actual["items"][1:]} if path == "jobs" else actual, listing)
        for picture in expected["listings"]["datasets/parts/images"]["items"]:
            assert digest_of(client.get(f"/v1/datasets/parts/images/{picture['id']}/content").content) == picture["id"]
        files = [("file", (path.name, path.read_bytes())) for path in pictures]
        for name, answers in expected["answers"].items():
            actual = client.post(f"/v1/models/{name}/classify", files=files).json()
            assert_within(actual, answers, TOLERANCES.get(name, 1e-4))
