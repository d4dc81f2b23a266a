import base64
import gzip
import json

import numpy as np
import pytest
from tritonclient.http import InferenceServerClient, InferInput, InferRequestedOutput
from tritonclient.utils import InferenceServerException

from tests.helpers import classify, draw

PICTURES = [draw("bricks", 50), draw("waves", 50)]


@pytest.fixture
def triton(client):
    with InferenceServerClient(client.base_url.netloc.decode()) as triton:
        yield triton


def image(pictures, shape=None, *, binary=True, name="image"):
    values = np.array([own if binary else base64.b64encode(own) for own in pictures], object)
    values = values.reshape(shape or len(pictures))
    return [InferInput(name, list(values.shape), "BYTES").set_data_from_numpy(values, binary_data=binary)]


def test_health_and_metadata(triton, trained):
    model = trained.dataset
    assert triton.is_server_live() and triton.is_server_ready()
    assert "binary_tensor_data" in triton.get_server_metadata()["extensions"]
    assert triton.is_model_ready(model) and triton.is_model_ready(model, "1") and triton.is_model_ready(model, "Live")
    assert not triton.is_model_ready(model, "2") and not triton.is_model_ready("nothing")

    metadata = triton.get_model_metadata(model)
    assert metadata == triton.get_model_metadata(model, "1")
    assert (metadata["versions"], metadata["inputs"]) == (
        ["1"],
        [{"name": "image", "datatype": "BYTES", "shape": [-1]}],
    )
    shapes = {own["name"]: own["shape"] for own in metadata["outputs"]}
    assert shapes == {"label": [-1], "confidence": [-1], "unknown": [-1], "probabilities": [-1, 2]}
    assert json.loads(metadata["outputs"][-1]["parameters"]["labels"]) == ["bricks", "waves"]
    assert triton.get_model_config(model)["input"] == [{"name": "image", "data_type": "TYPE_STRING", "dims": [-1]}]


@pytest.mark.parametrize(
    ("binary", "shape", "options"),
    [
        (True, None, {}),
        (True, (2, 1), {"model_version": "1", "request_compression_algorithm": "gzip"}),
        (False, (2, 1), {"request_compression_algorithm": "deflate", "response_compression_algorithm": "gzip"}),
    ],
)
def test_it_answers_as_the_native_api_does(client, triton, trained, binary, shape, options):
    native = [classify(client, trained.dataset, own)["results"][0] for own in PICTURES]
    result = triton.infer(trained.dataset, image(PICTURES, shape, binary=binary), request_id="7", **options)
    assert (result.get_response()["id"], result.get_response()["model_version"]) == ("7", "1")
    assert result.as_numpy("label").tolist() == [b"bricks", b"waves"]
    assert result.as_numpy("probabilities").tolist() == [list(own["probabilities"].values()) for own in native]
    for name in ("confidence", "unknown"):
        assert result.as_numpy(name).tolist() == [own[name] for own in native]


def test_outputs_come_as_they_are_asked_for(triton, trained):
    outputs = [InferRequestedOutput("label", binary_data=False), InferRequestedOutput("probabilities", class_count=1)]
    result = triton.infer(trained.dataset, image(PICTURES), outputs=outputs)
    assert (result.get_output("label")["data"], result.as_numpy("confidence")) == (["bricks", "waves"], None)
    assert [own.partition(b":")[2] for (own,) in result.as_numpy("probabilities")] == [b"0:bricks", b"1:waves"]


def test_plain_json_gets_plain_json(client, trained):
    tensor = {"name": "image", "datatype": "BYTES", "shape": [1, 1], "data": [[base64.b64encode(PICTURES[1]).decode()]]}
    reply = client.post(f"/v2/models/{trained.dataset}/infer", json={"inputs": [tensor]}).json()
    assert (reply["model_name"], reply["outputs"][0]["data"]) == (trained.dataset, ["waves"])


def test_the_client_raises_our_messages(triton, trained):
    pixels = InferInput("image", [8, 8], "UINT8").set_data_from_numpy(np.zeros((8, 8), np.uint8))
    for status, words, options in [
        ("404", "no model 'nothing'", {"model_name": "nothing"}),
        ("404", "no version '9'", {"model_version": "9"}),
        ("400", r"image\[1\]: .* PDF", {"inputs": image([PICTURES[0], b"%PDF"])}),
        ("400", "one input, `image`", {"inputs": image(PICTURES, name="input")}),
        ("400", "not their pixels", {"inputs": [pixels]}),
        ("400", "no output `logits`", {"outputs": [InferRequestedOutput("logits")]}),
    ]:
        with pytest.raises(InferenceServerException, match=words) as caught:
            triton.infer(**{"model_name": trained.dataset, "inputs": image(PICTURES)} | options)
        assert caught.value.status() == status
    with pytest.raises(InferenceServerException, match=r"open-inference\.md"):
        triton.load_model(trained.dataset)


def request(**tensor):
    return json.dumps({"inputs": [{"name": "image", "datatype": "BYTES", "shape": [1]} | tensor]}).encode()


SIZED = request(parameters={"binary_data_size": 6})
WITH_BINARY = {"Inference-Header-Content-Length": str(len(SIZED))}


@pytest.mark.parametrize(
    ("body", "headers", "words"),
    [
        (b"", {}, "Invalid JSON"),
        (b"[" * 5000, {}, "Invalid JSON"),
        (request(), {}, "either `data`"),
        (request(data=["no base64!"]), {}, "index 0 is not base64"),
        (request(parameters={"shared_memory_region": "in"}), {}, "no shared memory"),
        (request(data=[0]), {}, "is a string"),
        (request(data=["AAAA", "AAAA"]), {}, "shape [1] and 2"),
        (request(data=[], shape=[0]), {}, "0 pictures"),
        (SIZED + b"\2\0\0\0a", WITH_BINARY, "5 bytes"),
        (SIZED + b"\xff\xff\xff\xffab", WITH_BINARY, "its length"),
        (SIZED, {"Inference-Header-Content-Length": "-1"}, "number"),
        (SIZED, {"Content-Encoding": "gzip"}, "not compressed"),
        (gzip.compress(SIZED)[:-4], {"Content-Encoding": "gzip"}, "cut short"),
        (SIZED, {"Content-Encoding": "br"}, "gzip or deflate"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_request_is_told_why(client, body, headers, words):
    response = client.post("/v2/models/any/infer", content=body, headers=headers)
    assert response.is_client_error
    assert words in response.json()["error"]
