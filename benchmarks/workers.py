"""One large `auto` job on one and on two one-core workers, which share only Postgres and a bucket."""

import os
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import common
from benchmarks.served import upload
from benchmarks.speed.pictures import unseen
from patchwood.demo.local_server import local_server
from patchwood.features import hub
from patchwood.model.examples import Example
from tests.processes import running_worker
from tests.servers import Servers, running_servers


def time_job(servers: Servers, examples: list[Example], workers: int) -> float:
    """From the request to the stored version, with empty caches. The store already has the weights."""
    settings = servers.new_store() | {"threads": 1, "weights": hub.download().parent}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        client = stack.enter_context(local_server(folder / "server", workers=0, **settings)).client
        for core in sorted(os.sched_getaffinity(0))[:workers]:
            for thread in stack.enter_context(running_worker(folder / str(core), **settings)).threads():
                os.sched_setaffinity(thread.id, {core})
        upload(client, "first", unseen([examples[0], examples[-1]]))
        client.post("/v1/jobs?wait=300", json={"dataset": "first"}).raise_for_status()
        upload(client, "large", examples)
        start = time.perf_counter()
        job = client.post("/v1/jobs", json={"dataset": "large"}).raise_for_status().json()
        while job["ended_at"] is None:
            job = client.get(f"/v1/jobs/{job['id']}?wait=300").raise_for_status().json()
        if job["status"] != "succeeded":
            raise RuntimeError(job)
        return round(time.perf_counter() - start, 1)


def main() -> None:
    parser = common.arguments(__doc__, "a folder of class folders")
    parser.add_argument("--each", type=int, default=160, help="pictures a class")
    arguments = parser.parse_args()
    examples, _ = common.split(common.read_classes(arguments.data), arguments.each, 0, 0)
    with running_servers() as servers:
        two, one = (time_job(servers, examples, workers) for workers in (2, 1))
    common.save("workers", {"pictures": len(examples), "one": one, "two": two, "ratio": round(one / two, 2)})


if __name__ == "__main__":
    main()
