import pytest

from patchwood.store.blobs import digest_of
from tests.helpers import QUICK_JOB, SLOW_JOB, assert_problem, classify, draw, run_job, wait_until_working


def test_a_job_is_accepted_then_followed_to_its_version(client, surfaces, name):
    response = client.post("/v1/jobs", json={"dataset": surfaces, "model": name, **QUICK_JOB})
    assert (response.status_code, response.json()["status"], response.json()["version"]) == (202, "queued", None)

    job = client.get(response.headers["Location"], params={"wait": 120}).json()

    expected = {"status": "succeeded", "progress": 1.0, "stage": "done", "model": name, "version": 1, "error": None}
    assert {key: job[key] for key in expected} == expected
    assert client.get("/v1/jobs").json()["items"][0] == job
    assert_problem(client.post(f"/v1/jobs/{job['id']}/cancel"), 409, "succeeded")


def test_classifying_goes_on_during_a_job_and_cancelling_frees_the_worker(client, surfaces, name):
    running, queued = (
        client.post("/v1/jobs", json={"dataset": surfaces, "model": name, **SLOW_JOB}).json() for _ in range(2)
    )
    wait_until_working(client, running)
    assert classify(client, surfaces, draw("waves", 100))["results"][0]["label"] == "waves"
    assert client.get(f"/v1/jobs/{running['id']}?wait=0.1").json()["status"] == "running"
    assert client.get(f"/v1/jobs/{queued['id']}").json()["status"] == "queued"

    for job in (queued, running, running):
        assert client.post(f"/v1/jobs/{job['id']}/cancel").json()["status"] == "cancelled"

    assert run_job(client, dataset=surfaces, model=name, **QUICK_JOB)["version"] == 1
    assert client.get(f"/v1/jobs/{running['id']}").json()["status"] == "cancelled"


def test_a_job_trains_on_the_pictures_as_they_were_when_it_was_accepted(client, name):
    for kind in ("bricks", "waves"):
        client.post(f"/v1/datasets/{name}/images?label={kind}", content=draw(kind, 0))
    job = client.post("/v1/jobs", json={"dataset": name}).json()
    client.delete(f"/v1/datasets/{name}")
    assert client.get(f"/v1/jobs/{job['id']}?wait=120").json()["status"] == "succeeded"
    assert client.get(f"/v1/models/{name}/versions/1").json()["labels"] == ["bricks", "waves"]


def test_a_job_that_fails_says_why_and_makes_no_model(client, blobs, name):
    for kind in ("bricks", "waves"):
        client.post(f"/v1/datasets/{name}/images?label={kind}", content=draw(kind, 999))
    blobs.remove([digest_of(draw("waves", 999))])
    job = client.post("/v1/jobs?wait=120", json={"dataset": name}).json()
    assert job["status"] == "failed"
    assert "missing from the store" in job["error"]
    assert_problem(client.get(f"/v1/models/{name}"), 404)


@pytest.mark.parametrize(
    ("change", "status", "cause"),
    [
        ({"dataset": "absent"}, 404, "no dataset 'absent'"),
        ({"model": "../x"}, 422, "model: a name is"),
        ({"method": "magic"}, 422, "'auto', 'forest' or 'subcategory'"),
        ({"sede": 1}, 422, "sede: unknown parameter"),
        ({"params": {"treees": 3}}, 422, "params.treees: unknown parameter"),
        ({"params": {"trees": 0}}, 422, "params.trees"),
        ({"params": {"clutter": False}}, 422, "params.clutter"),
        ({"params": {"patch": 18}}, 422, "multiple of 4"),
        ({"params": {"patch": 64, "size": 32}}, 422, "does not fit"),
        ({"params": {"step": 1}}, 422, "patches a picture"),
        ({"params": {"estimator": "ml", "tau": 5}}, 422, "no prior"),
        ({"params": {"trees": 100, "depth": 12}}, 422, "budget"),
        ({"params": {"trees": 101, "depth": 1}}, 413, "PATCHWOOD_MAX_TREES"),
        ({"params": {"trees": 1, "depth": 13}}, 413, "PATCHWOOD_MAX_DEPTH"),
        ({"method": "auto", "params": {"trees": 3}}, 422, "params.trees: unknown parameter"),
        ({"method": "subcategory", "params": {"background": "cats"}}, 422, "no training pictures of 'cats'"),
    ],
)
def test_a_request_that_cannot_succeed_is_refused_at_once(client, surfaces, change, status, cause):
    before = client.get("/v1/jobs").json()
    assert_problem(client.post("/v1/jobs", json={"dataset": surfaces, "method": "forest"} | change), status, cause)
    assert client.get("/v1/jobs").json() == before


def test_one_class_is_refused(client, name):
    client.post(f"/v1/datasets/{name}/images?label=only", content=draw("waves", 0))
    client.post(f"/v1/datasets/{name}/images?label=held&split=test", content=draw("waves", 1))
    assert_problem(client.post("/v1/jobs", json={"dataset": name}), 422, "two classes", "'only'")


def test_a_body_that_is_not_json_is_explained(client):
    assert_problem(client.post("/v1/jobs", data={"dataset": "a"}), 422, "application/json")


def test_an_unknown_job(client):
    assert_problem(client.get("/v1/jobs/7"), 404, "no job")


def test_without_weights_the_job_and_the_version_say_how_to_get_them(client, surfaces, name):
    job = run_job(client, dataset=surfaces, model=name, params={"resolution": 64})
    version = client.get(f"/v1/models/{name}/versions/1").json()
    assert (version["method"], version["features"], version["notice"]) == ("auto", "sift", job["notice"])
    assert "patchwood weights" in job["notice"]

    job = client.post("/v1/jobs?wait=120", json={"dataset": surfaces, "params": {"features": "dinov2"}}).json()
    assert job["status"] == "failed"
    assert "patchwood weights" in job["error"]
