"""Two servers and two workers, each with a folder of its own, that share only Postgres and a bucket."""

from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import safetensors.numpy

from patchwood.demo.drawing import draw_archive
from patchwood.demo.local_server import local_server
from tests.dialects.vision import predictor_of, trainer_of
from tests.helpers import QUICK_JOB, assert_problem, classify, draw, eventually, run_job, wait_until_working
from tests.pretrained import checkpoint
from tests.processes import running_worker

pytestmark = pytest.mark.servers

PICTURE = draw("waves", 100)
LASTING_JOB = {"dataset": "parts", "model": "lasting", "method": "forest", "params": {"size": 512}}


@pytest.fixture(scope="module")
def site(servers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    safetensors.numpy.save_file(checkpoint(), folder / "model.safetensors")
    shared = servers.new_store() | {"threads": 1, "weights": folder}
    with ExitStack() as stack:
        one, other = (stack.enter_context(local_server(folder / name, workers=0, **shared)).client for name in "ab")
        workers = {name: stack.enter_context(running_worker(folder / name, **shared)) for name in "cd"}
        one.post("/v1/datasets/parts/images", content=draw_archive(range(3))).raise_for_status()
        for seed in range(2):
            job = run_job(other, dataset="parts", **QUICK_JOB, seed=seed)
        project = one.get("/v1/datasets/parts").json()["id"]
        trainer_of(one).publish_iteration(project, job["id"], "live", "")
        yield SimpleNamespace(project=project, one=one, other=other, workers=workers, folder=folder)
    assert not [log for log in folder.glob("*/*.log") if "Traceback" in log.read_text()]


def test_the_next_request_to_any_server_sees_a_promotion(site):
    for version in (1, 2):
        site.one.put("/v1/models/parts/aliases/active", json={"version": version}).raise_for_status()
        answer = classify(site.other, "parts", PICTURE)
        assert (answer["version"], answer) == (version, classify(site.one, "parts", PICTURE))


def test_workers_share_the_describing_of_a_large_job_and_the_model_is_the_same(site):
    site.one.post("/v1/datasets/large/images", content=draw_archive(range(60))).raise_for_status()
    run_job(site.one, dataset="large", model="together", params={"resolution": 336})
    # The job's own worker has every picture's descriptors, but fetched only the pictures that it described.
    described = max((site.folder / name / "descriptors" for name in "cd"), key=lambda own: len(list(own.glob("*/*"))))
    assert 0 < len(list(described.glob("*/*-file"))) < 240 == len(list(described.glob("*/*dinov2-336-*")))

    run_job(site.one, dataset="large", model="again", params={"resolution": 336})
    assert len({site.other.get(f"/v1/models/{model}/export").content for model in ("together", "again")}) == 1


@pytest.mark.parametrize("how", ["crashed", "frozen"])
@pytest.mark.parametrize("part", ["postgres", "s3"])
def test_in_an_outage_loaded_models_answer_and_writes_get_503_and_a_job_goes_on(site, servers, name, part, how):
    before = classify(site.one, "parts", PICTURE)
    label = before["results"][0]["label"]
    job = site.one.post("/v1/jobs", json=LASTING_JOB | {"model": name}).json()
    wait_until_working(site.one, job)
    upload = {"url": f"/v1/datasets/{name}/images?label=new", "content": PICTURE + name.encode(), "timeout": 30}

    with getattr(getattr(servers, part), how)():
        assert_problem(site.one.post(**upload), 503, "cannot be reached")
        assert classify(site.one, "parts", PICTURE) == classify(site.other, "parts", PICTURE) == before
        assert predictor_of(site.other).classify_image(site.project, "live", PICTURE).predictions[0].tag_name == label
        assert site.other.get("/v2/models/parts").json()["versions"] == ["1", "2"]
        assert site.one.get("/readyz").status_code == 200
        assert f"patchwood_catalogue_up {float(part == 's3')}" in site.one.get("/metrics").text

    eventually(lambda: site.one.post(**upload).status_code == 200)
    assert site.one.get(f"/v1/jobs/{job['id']}?wait=120").json()["status"] == "succeeded"
    assert len(site.one.get(f"/v1/models/{name}").json()["versions"]) == 1


def test_a_worker_that_falls_silent_loses_its_job_to_another_and_makes_no_version_when_it_returns(site):
    for worker in site.workers.values():
        worker.suspend()
    job = site.one.post("/v1/jobs", json=LASTING_JOB).json()
    url, (first, second) = f"/v1/jobs/{job['id']}", site.workers.values()
    first.resume()
    wait_until_working(site.one, job)
    first.suspend()
    second.resume()
    started = site.one.get(url).json()["started_at"]

    eventually(lambda: site.one.get(url).json()["started_at"] != started)
    first.resume()

    assert site.one.get(f"{url}?wait=120").json()["status"] == "succeeded"
    second.kill()
    assert run_job(site.one, dataset="parts", model="lasting", **QUICK_JOB)["version"] == 2
