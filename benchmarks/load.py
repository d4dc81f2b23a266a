"""Many clients for a minute, while a job trains and the active version switches: are all answers right?"""

import itertools
import json
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil

from benchmarks import common
from benchmarks.served import upload
from patchwood.demo.local_server import LocalServer, local_server
from patchwood.model.examples import Example
from tests.servers import running_servers

_CLIENTS = 64
_PATH = "/v1/models/served/classify"


def time_health(port: int, until: float) -> list[float]:
    """It runs in a process of its own, where the other clients do not hold it up."""
    connection, times = HTTPConnection("127.0.0.1", port), []
    while time.monotonic() < until:
        start = time.perf_counter()
        connection.request("GET", "/healthz")
        connection.getresponse().read()
        times.append(1000 * (time.perf_counter() - start))
        time.sleep(0.05)
    return times


def ask(port: int, until: float, pictures: list[bytes], right: dict[int, list[Any]], first: int) -> Counter[str]:
    connection, outcomes = HTTPConnection("127.0.0.1", port), Counter[str]()
    for i in itertools.takewhile(lambda _: time.monotonic() < until, itertools.count(first)):
        connection.request("POST", _PATH, pictures[i % len(pictures)])
        reply = connection.getresponse()
        body = json.load(reply)
        if reply.status != 200:
            outcomes[f"status {reply.status}"] += 1
        elif body["results"] == right[body["version"]][i % len(pictures)]:
            outcomes[f"right, version {body['version']}"] += 1
        else:
            outcomes["wrong"] += 1
    return outcomes


def measure(server: LocalServer, method: str, examples: list[Example], seconds: int) -> dict[str, Any]:
    client, port, right = server.client, server.client.base_url.port or 80, {}
    pictures = [example.read() for example in examples[7::100]]
    for version in (1, 2):
        upload(client, "served", examples[version::80])
        client.post("/v1/jobs?wait=600", json={"dataset": "served", "method": method}).raise_for_status()
        right[version] = [client.post(_PATH, content=picture).json()["results"] for picture in pictures]
    upload(client, "large", examples)
    job = client.post("/v1/jobs", json={"dataset": "large"}).raise_for_status().headers["Location"]

    until, memory = time.monotonic() + seconds, []
    with ProcessPoolExecutor(1) as apart, ThreadPoolExecutor(_CLIENTS) as threads:
        health = apart.submit(time_health, port, until)
        clients = [threads.submit(ask, port, until, pictures, right, first) for first in range(_CLIENTS)]
        for version in itertools.takewhile(lambda _: time.monotonic() < until, itertools.cycle(right)):
            client.put("/v1/models/served/aliases/active", json={"version": version}).raise_for_status()
            memory.append(psutil.Process(server.process.pid).memory_info().rss // 10**6)
            time.sleep(1)
    return {
        "answers": sum((own.result() for own in clients), Counter[str]()),
        "switches": len(memory),
        "job": client.get(job).json()["status"],
        "memory_mb_by_quarter": [int(max(part)) for part in np.array_split(memory, 4)],
        "healthz_ms_median_and_worst": np.percentile(health.result(), [50, 100]).round(1).tolist(),
    }


def main() -> None:
    parser = common.arguments(__doc__, "a folder of class folders with some thousand pictures")
    parser.add_argument("--seconds", type=int, default=60)
    arguments, figures = parser.parse_args(), {}
    examples = [example for own in common.read_classes(arguments.data).values() for example in own]
    for method, is_shared in (("forest", False), ("auto", True)):
        with ExitStack() as stack:
            settings = stack.enter_context(running_servers()).new_store() if is_shared else {}
            server = stack.enter_context(local_server(Path(stack.enter_context(TemporaryDirectory())), **settings))
            name = f"{method}, {'Postgres and S3' if is_shared else 'one folder'}"
            figures[name] = measure(server, method, examples, arguments.seconds)
    common.save("load", figures)


if __name__ == "__main__":
    main()
