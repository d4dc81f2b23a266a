"""The same keys and limits hold in every dialect, and each is told of them in its own way."""

import base64
import gzip
import json
import socket
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from uuid import UUID, uuid4

import httpx
import numpy as np
import pytest
from tritonclient.http import InferenceServerClient
from tritonclient.utils import InferenceServerException

from patchwood.api.azure import links
from patchwood.service.keys import Keys
from patchwood.settings import Settings
from tests.dialects.vision import add, entry, predictor_of, refused, trainer_of
from tests.helpers import encode

SMALL = encode(np.zeros((9, 9), np.uint8))
PREDICTING = f"/customvision/v3.1/prediction/{UUID(int=1)}/classify/iterations/prod/image"
INFERRING = "/v2/models/any/infer"


@pytest.fixture
def stranger(strict):
    with httpx.Client(base_url=strict.base_url, trust_env=False) as client:
        yield client


def test_azures_keys_are_our_two(strict):
    with refused("Unauthorized", "the key is wrong", "Training-Key", status=401):
        trainer_of(strict, "wrong").get_projects()
    with refused("Unauthorized", status=401):
        predictor_of(strict, "wrong").classify_image(str(uuid4()), "prod", SMALL)
    with refused("Forbidden", "full key", status=403):
        trainer_of(strict, "only-predicts").get_projects()
    for key in ("only-predicts", None):
        with refused("NotFoundProject"):
            predictor_of(strict, key).classify_image(str(uuid4()), "prod", SMALL)


def test_inference_needs_a_key_for_all_but_health(strict, stranger):
    predicts = {"Authorization": "Bearer only-predicts"}
    with InferenceServerClient(strict.base_url.netloc.decode()) as triton:
        assert triton.is_server_live() and triton.is_server_ready()
        with pytest.raises(InferenceServerException, match=r"401.*needs a key"):
            triton.get_model_metadata("any")
        with pytest.raises(InferenceServerException, match=r"404.*no model"):
            triton.get_model_metadata("any", headers=predicts)
        with pytest.raises(InferenceServerException, match=r"403.*full key"):
            triton.get_model_repository_index(headers=predicts)
    assert [stranger.post(INFERRING, headers=headers).status_code for headers in ({}, predicts)] == [401, 400]


def test_a_pictures_address_opens_just_that_picture_for_a_day(strict, stranger, name, monkeypatch):
    trainer = trainer_of(strict)
    project = trainer.create_project(name).id
    one, other = (own.image for own in add(trainer, project, entry(SMALL), entry(SMALL + b"\0")).images)
    address = httpx.URL(one.original_image_uri)
    assert stranger.get(address).content == SMALL
    forged = [
        one.original_image_uri.replace(one.id, other.id),
        address.copy_set_param("until", "9" * 12),
        address.copy_with(query=None),
    ]
    assert [stranger.get(own).status_code for own in forged] == [401] * 3

    scope = {"path": address.path, "query_string": address.query}
    keys = Keys(Settings(api_key=strict.headers["Authorization"].removeprefix("Bearer ")))
    assert links.is_signed(scope, keys)
    monkeypatch.setattr(links.time, "time", lambda: int(address.params["until"]))
    assert not links.is_signed(scope, keys)
    monkeypatch.undo()
    trainer.delete_project(project)


@pytest.mark.parametrize(("path", "field"), [(PREDICTING, "message"), (INFERRING, "error")])
def test_the_servers_own_refusals_come_in_the_dialect(client, strict, path, field):
    responses = {
        "Origin": (403, client.post(path, headers={"Origin": "https://example.org"})),
        "Method Not Allowed": (405, client.put(path)),
        "Not Found": (404, client.post(f"{path}/nothing")),
        "PATCHWOOD_MAX_UPLOAD_BYTES": (413, strict.post(path, content=bytes(250_000))),
    }
    for words, (status, response) in responses.items():
        assert (response.status_code, response.headers["Content-Type"]) == (status, "application/json")
        assert words in response.json()[field]


def test_overload_and_silence_are_told_in_the_dialect(strict):
    fields = {PREDICTING: "message", INFERRING: "error"}
    with ExitStack() as stack:
        stalled = []
        for path in (PREDICTING, INFERRING, INFERRING):
            connection = stack.enter_context(closing(HTTPConnection(strict.base_url.netloc.decode(), timeout=20)))
            connection.request(
                "POST", path, headers={"Content-Length": "9", "Expect": "100-continue", **strict.headers}
            )
            assert b"100 Continue" in connection.sock.recv(100, socket.MSG_PEEK)
            stalled.append((path, connection))
        for path, field in fields.items():
            busy = strict.post(path)
            assert (busy.status_code, busy.headers["Retry-After"]) == (503, "1")
            assert "PATCHWOOD_MAX_QUEUED_REQUESTS" in busy.json()[field]
        for path, connection in stalled:
            response = connection.getresponse()
            assert (response.status, "MAX_IDLE_SECONDS" in json.load(response)[fields[path]]) == (408, True)


def test_azures_uploads_obey_the_limits(strict, name):
    trainer = trainer_of(strict)
    project = trainer.create_project(name).id
    wide = encode(np.zeros((200, 200), np.uint8))
    outcomes = add(trainer, project, entry(wide), entry(SMALL + bytes(90_000)), entry(SMALL + bytes(5000))).images
    assert [own.status for own in outcomes] == ["ErrorImageSize", "ErrorImageSize", "OK"]
    with refused("BadRequest", "PATCHWOOD_MAX_FILES", status=413):
        add(trainer, project, *[entry(SMALL)] * 5)
    with refused("BadRequest", "PATCHWOOD_MAX_JSON_BYTES", status=413):
        add(trainer, project, entry(SMALL, name="a" * 1000))
    with refused("BadRequest", "PATCHWOOD_MAX_CLASSES", status=413):
        for tag in "abc":
            trainer.create_tag(project, tag)
    trainer.delete_project(project)


def test_inference_obeys_the_limits(strict):
    tensor = {"name": "image", "datatype": "BYTES", "shape": [3], "data": [base64.b64encode(SMALL).decode()] * 3}
    bomb = gzip.compress(b'{"inputs": [{"data": ["' + b"A" * 5_000_000)
    responses = {
        "CLASSIFY_FILES": strict.post(INFERRING, json={"inputs": [tensor]}),
        "JSON_BYTES": strict.post(INFERRING, json={"inputs": [tensor | {"data": [0] * 1000}]}),
        "UPLOAD_BYTES": strict.post(INFERRING, content=bomb, headers={"Content-Encoding": "gzip"}),
    }
    for limit, response in responses.items():
        assert response.status_code == 413
        assert f"PATCHWOOD_MAX_{limit}" in response.json()["error"]
