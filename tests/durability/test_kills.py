"""`kill -9` at seeded moments, while clients upload, train and promote."""

import itertools
import random
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from functools import partial

import httpx
import pytest

from patchwood.demo.drawing import KINDS, draw_archive
from patchwood.demo.local_server import local_server
from patchwood.store.blobs import digest_of
from tests.helpers import QUICK_JOB, classify, draw, eventually, run_job, zipped
from tests.processes import workers

pytestmark = pytest.mark.servers

PICTURE = draw("waves", 100)
# Each round's work, and the processes that die during it.
ROUNDS = [
    ("upload", ["server"]),
    ("train", ["worker"]),
    ("promote", ["server", "worker"]),
    ("train", ["server", "worker"]),
    ("upload", ["server", "worker"]),
    ("train", ["server"]),
]


class User:
    """Works without a pause, and remembers what the server has acknowledged."""

    def __init__(self):
        self.serial = itertools.count()
        self.sent, self.kept, self.jobs, self.may_be_active = {}, set(), [], {2}

    def upload(self, client):
        name = f"upload-{next(self.serial)}"
        files = {f"{kind}/{i}.jpg": draw(kind, i) + name.encode() for kind in KINDS for i in range(5)}
        self.sent[name] = {digest_of(data) for data in files.values()}
        client.post(f"/v1/datasets/{name}/images", content=zipped(files)).raise_for_status()
        self.kept.add(name)

    def train(self, client):
        request = {"dataset": "parts", "model": "trained", "seed": next(self.serial), **QUICK_JOB}
        self.jobs.append(client.post("/v1/jobs", json=request).raise_for_status().json()["id"])
        client.get(f"/v1/jobs/{self.jobs[-1]}?wait=1").raise_for_status()

    def promote(self, client):
        version = 1 + next(self.serial) % 3
        self.may_be_active.add(version)
        client.put("/v1/models/parts/aliases/active", json={"version": version}).raise_for_status()
        self.may_be_active = {version}

    def check(self, client):
        for name, digests in self.sent.items():
            reply = client.get(f"/v1/datasets/{name}/images")
            if name in self.kept or reply.status_code != 404:  # One that was cut off is there whole, or not at all.
                assert {picture["id"] for picture in reply.json()["items"]} == digests
                assert {digest_of(client.get(f"{reply.url}/{own}/content").content) for own in digests} == digests
        self.sent.clear()
        assert self.kept <= {dataset["name"] for dataset in listed(client, "/v1/datasets")}
        assert client.get("/v1/models/parts").json()["active_version"] in self.may_be_active

        jobs = [job["id"] for job in listed(client, "/v1/jobs") if job["model"] == "trained"]
        assert set(self.jobs) <= set(jobs)
        assert {client.get(f"/v1/jobs/{job}?wait=60").json()["status"] for job in jobs} == {"succeeded"}
        assert Counter(version["job"] for version in listed(client, "/v1/models/trained/versions")) == Counter(jobs)


def listed(client, path):
    page = client.get(path, params={"limit": 1000}).json()
    assert page["next"] is None
    return page["items"]


@pytest.mark.parametrize("kind", ["folder", "postgres and s3"])
def test_nothing_acknowledged_is_lost_no_job_is_stuck_and_every_version_loads(request, tmp_path, kind):
    settings = {} if kind == "folder" else request.getfixturevalue("servers").new_store()
    user, chance = User(), random.Random(kind)
    with ExitStack() as running:
        server = running.enter_context(local_server(tmp_path, **settings))
        server.client.post("/v1/datasets/parts/images", content=draw_archive(range(3))).raise_for_status()
        for seed in range(3):
            run_job(server.client, dataset="parts", **QUICK_JOB, seed=seed, activate=seed == 1)

        for work, victims in itertools.islice(itertools.cycle(ROUNDS), request.config.getoption("--kills")):
            # So that the worker is up, and a job's three starts are not spent on the kills of three rounds.
            if work == "train" or not user.jobs:
                user.jobs.append(run_job(server.client, dataset="parts", model="trained", **QUICK_JOB)["id"])
            processes = {"server": server.process, "worker": eventually(partial(workers, server))[0]}
            keep_working_until_killed(getattr(user, work), server.client, [processes[own] for own in victims], chance)
            if "server" in victims:
                running.close()
                server = running.enter_context(local_server(tmp_path, **settings))
            user.check(server.client)

        for model in ("parts", "trained"):
            for version in listed(server.client, f"/v1/models/{model}/versions"):
                assert classify(server.client, model, PICTURE, version=version["version"])["results"][0]["label"]
    assert "Traceback" not in (tmp_path / "server.log").read_text()


def keep_working_until_killed(work, client, victims, chance):
    def kill():
        for process in victims:
            process.kill()

    killer = threading.Timer(chance.uniform(0.05, 1), kill)
    killer.start()
    with suppress(httpx.TransportError):
        while killer.is_alive():
            work(client)
    killer.join()
    time.sleep(0.05)
