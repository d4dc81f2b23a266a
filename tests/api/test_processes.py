"""What survives when the server or its worker ends."""

import signal
from concurrent.futures import ThreadPoolExecutor

from patchwood.demo.drawing import draw_archive
from patchwood.demo.local_server import local_server
from tests.helpers import QUICK, SLOW, classify, draw, eventually, run_job, wait_until_working
from tests.processes import is_alive, workers

# Long enough to be interrupted, and short enough to run again.
LASTING = {"size": 640}


def start_job(client, **request):
    client.post("/v1/datasets/parts/images", content=draw_archive(range(3))).raise_for_status()
    return client.post("/v1/jobs", json={"dataset": "parts", "method": "forest", **request}).json()


def stop(server, number):
    """Send the server the signal, and see that its worker ends too."""
    (worker,) = workers(server)
    server.process.send_signal(number)
    server.process.wait()
    eventually(lambda: not is_alive(worker))


def test_models_jobs_and_waiting_clients_survive_each_kind_of_stop_and_no_worker_stays_behind(tmp_path, backend):
    """One test, since each start of a server takes seconds."""
    with local_server(tmp_path, **backend(tmp_path)) as server, ThreadPoolExecutor() as threads:
        client = server.client
        client.get(f"/v1/jobs/{start_job(client, params=QUICK)['id']}?wait=120")
        before = classify(client, "parts", draw("waves", 100))
        waiting = threads.submit(
            client.post, "/v1/jobs?wait=600", json={"dataset": "parts", "method": "forest", "params": LASTING}
        )
        job, _ = eventually(lambda: len(jobs := client.get("/v1/jobs").json()["items"]) == 2 and jobs)
        wait_until_working(client, job)
        stop(server, signal.SIGINT)
        assert waiting.result().status_code == 202
        interrupted = waiting.result().json()
        assert interrupted["status"] == "running"

    with local_server(tmp_path, **backend(tmp_path)) as server:
        eventually(lambda: server.client.get(f"/v1/jobs/{job['id']}").json()["started_at"] != interrupted["started_at"])
        stop(server, signal.SIGKILL)

    with local_server(tmp_path, **backend(tmp_path)) as server:
        client = server.client
        assert len(client.get("/v1/models/parts").json()["versions"]) == 1
        assert classify(client, "parts", draw("waves", 100), version=1) == before
        assert client.get(f"/v1/jobs/{job['id']}?wait=120").json()["version"] == 2
        assert len(client.get("/v1/models/parts").json()["versions"]) == 2
        stop(server, signal.SIGTERM)
    assert "Traceback" not in (tmp_path / "server.log").read_text()


def test_a_job_that_keeps_killing_its_worker_fails_and_the_next_one_runs(tmp_path, backend):
    with local_server(tmp_path, **backend(tmp_path)) as server:
        job = start_job(server.client, params=SLOW)
        url, started = f"/v1/jobs/{job['id']}", None
        for _ in range(3):
            eventually(lambda last=started: server.client.get(url).json()["started_at"] != last)
            started = server.client.get(url).json()["started_at"]
            workers(server)[0].kill()

        assert "died 3 times" in server.client.get(f"{url}?wait=120").json()["error"]
        assert run_job(server.client, dataset="parts", method="forest", params=QUICK)["version"] == 1
