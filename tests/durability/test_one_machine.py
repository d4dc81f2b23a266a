import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import httpx
import pytest

from patchwood.demo.drawing import draw_archive
from patchwood.demo.local_server import local_server
from tests.api.sockets import begin_upload
from tests.helpers import QUICK_JOB, assert_problem, classify, draw, eventually, run_job
from tests.processes import is_alive, workers

pytestmark = pytest.mark.servers

PICTURE = draw("waves", 100)


@pytest.fixture
def silent_hub(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as hub:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.getsockname()[1]}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE")
        yield


def test_a_cancel_stops_even_work_that_reports_no_progress_and_sigterm_lets_requests_finish(tmp_path, silent_hub):
    with local_server(tmp_path / "store") as server:
        client = server.client
        client.post("/v1/datasets/parts/images", content=draw_archive(range(3))).raise_for_status()
        job = client.post("/v1/jobs", json={"dataset": "parts"}).json()
        eventually(lambda: "weights" in client.get(f"/v1/jobs/{job['id']}").json()["stage"])
        client.post(f"/v1/jobs/{job['id']}/cancel").raise_for_status()
        assert run_job(client, dataset="parts", **QUICK_JOB)["version"] == 1
        assert f"starting afresh, to stop job {job['id']}" in (tmp_path / "store" / "server.log").read_text()

        with local_server(tmp_path / "store", workers=0) as second:
            assert classify(second.client, "parts", PICTURE) == classify(client, "parts", PICTURE)

        (worker,), archive = workers(server), draw_archive(range(2))
        with begin_upload(client, len(archive)) as connection:
            eventually(lambda: "patchwood_requests_under_way 2.0" in client.get("/metrics").text)
            server.process.send_signal(signal.SIGTERM)
            time.sleep(0.5)
            connection.send(archive)
            assert connection.getresponse().status == 200
        server.process.wait()
        assert not is_alive(worker)


@pytest.fixture
def on_small_disk(tmp_path):
    """A client of a server whose store is a file system of 16 MB."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    sandbox = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/", "--size", str(16 * 1024**2), "--tmpfs", tmp_path]
    serve = [sys.executable, "-m", "patchwood", "serve", "--port", str(port), "--store", tmp_path]

    def is_ready():
        with suppress(httpx.TransportError):
            return client.get("/readyz").is_success

    with subprocess.Popen([*sandbox, *serve]) as process:
        try:
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client:
                eventually(is_ready)
                yield client
        finally:
            process.kill()


def test_a_full_disk_is_named_loses_nothing_and_can_be_emptied(on_small_disk):
    client = on_small_disk
    client.post("/v1/datasets/parts/images", content=draw_archive(range(3))).raise_for_status()
    run_job(client, dataset="parts", **QUICK_JOB)
    before = classify(client, "parts", PICTURE)

    for added in range(100):
        reply = client.post("/v1/datasets/filler/images?label=a", content=PICTURE + bytes([added]) * 500_000)
        if reply.is_error:
            break
    assert_problem(reply, 503, "No space left")
    assert client.get("/v1/datasets/filler").json()["classes"] == {"a": added}
    job = client.post("/v1/jobs?wait=60", json={"dataset": "parts", "method": "forest"}).json()
    assert (job["status"], "No space left" in job["error"]) == ("failed", True)
    assert classify(client, "parts", PICTURE) == before

    client.delete("/v1/datasets/filler").raise_for_status()
    assert run_job(client, dataset="parts", **QUICK_JOB)["version"] == 2
