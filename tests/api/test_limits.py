import socket
from contextlib import ExitStack

import numpy as np
import pytest

from tests.api.sockets import begin_upload
from tests.helpers import assert_problem, encode, tarred, zipped
from tests.pictures.packing import tiny

IMAGES, LOOSE = "/v1/datasets/limited/images", "/v1/datasets/limited/images?label=a"


@pytest.mark.parametrize(
    ("limit", "status", "url", "body"),
    [
        ("MAX_UPLOAD_BYTES", 413, LOOSE, {"content": bytes(200_001)}),
        ("MAX_UPLOAD_BYTES", 413, LOOSE, {"content": [bytes(150_000)] * 2}),
        ("MAX_JSON_BYTES", 413, "/v1/jobs", {"json": {"dataset": "a" * 1000}}),
        ("MAX_JSON_BYTES", 413, "/v1/jobs", {"content": [b" " * 600] * 2}),
        ("MAX_UNPACKED_BYTES", 413, IMAGES, {"content": zipped({"a/1": bytes(500_001)})}),
        ("MAX_UNPACKED_BYTES", 413, IMAGES, {"content": tarred({"a/1": bytes(500_001)}, "w:gz")}),
        ("MAX_FILES", 413, IMAGES, {"content": zipped(dict.fromkeys("abcde", b""))}),
        ("MAX_FILES", 413, LOOSE, {"files": [("file", b"x")] * 5}),
        ("MAX_FILES", 422, IMAGES, {"content": zipped({"1": tiny(), "a.csv": "1,a\n" * 6})}),
        ("MAX_CLASSIFY_FILES", 413, "/v1/models/a/classify", {"files": [("file", tiny())] * 3}),
        ("MAX_CLASSES", 413, IMAGES, {"content": zipped({f"{number}/1": tiny(number) for number in range(3)})}),
        ("MAX_TABLE_BYTES", 422, IMAGES, {"content": zipped({"1": tiny(), "a.csv": "1," + "a" * 99})}),
        ("MAX_PICTURE_BYTES", 422, LOOSE, {"content": tiny() + bytes(90_000)}),
        ("MAX_PIXELS", 422, LOOSE, {"content": encode(np.zeros((101, 100), np.uint8))}),
        ("PICTURE_MEMORY_BYTES", 422, LOOSE, {"content": encode(np.zeros((100, 100), np.uint8))}),
    ],
)
def test_each_limit_is_named_when_it_is_passed(strict, limit, status, url, body):
    assert_problem(strict.post(url, **body), status, f"PATCHWOOD_{limit}")
    assert strict.get("/v1/datasets/limited").status_code == 404


def test_the_classes_of_earlier_uploads_count(strict, name):
    def add(label):
        return strict.post(f"/v1/datasets/{name}/images", content=tiny(ord(label)), params={"label": label})

    assert [add(label).status_code for label in "abca"] == [200, 200, 413, 200]


def test_a_body_that_is_declared_too_large_is_not_waited_for(strict):
    with begin_upload(strict, 10**12, Authorization=strict.headers["Authorization"]) as connection:
        assert connection.getresponse().status == 413


def test_overload_gets_503_until_stalled_uploads_lose_their_places(strict):
    with ExitStack() as stack:
        headers = {"Authorization": strict.headers["Authorization"], "Expect": "100-continue"}
        stalled = [stack.enter_context(begin_upload(strict, 10, **headers)) for _ in range(3)]
        for connection in stalled:
            assert b"100 Continue" in connection.sock.recv(100, socket.MSG_PEEK)
        busy = strict.get("/v1/jobs")
        assert_problem(busy, 503, "PATCHWOOD_MAX_QUEUED_REQUESTS")
        assert busy.headers["Retry-After"] == "1"
        assert strict.get("/readyz").is_success

        for connection in stalled:
            assert b"PATCHWOOD_MAX_IDLE_SECONDS" in connection.getresponse().read()
    assert strict.get("/v1/jobs").is_success
