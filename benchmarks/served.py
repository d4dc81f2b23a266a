"""Drive a real server, and measure it from outside. Needs Linux, for the processes' peak memory."""

import io
import re
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import httpx
import psutil

from patchwood.demo.local_server import LocalServer, local_server
from patchwood.model.examples import Example


class JobFigures(NamedTuple):
    seconds: float
    worker_peak_mb: int


def zipped(examples: list[Example]) -> bytes:
    """A zip of class folders."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for example in examples:
            archive.writestr(f"{example.label}/{example.digest}", example.read())
    return buffer.getvalue()


def upload(client: httpx.Client, dataset: str, examples: list[Example]) -> float:
    """Return the seconds that it took."""
    archive = io.BytesIO(zipped(examples))  # Given bytes, httpx copies all that is left after each send.
    start = time.perf_counter()
    client.post(f"/v1/datasets/{dataset}/images", content=archive).raise_for_status()
    return time.perf_counter() - start


def run_job(server: LocalServer, dataset: str, **request: Any) -> JobFigures:
    """Time a job from its request to its stored, active version."""
    start = time.perf_counter()
    job = server.client.post("/v1/jobs?wait=60", json={"dataset": dataset, **request}).raise_for_status().json()
    while job["ended_at"] is None:
        job = server.client.get(f"/v1/jobs/{job['id']}?wait=60").raise_for_status().json()
    seconds = time.perf_counter() - start
    if job["status"] != "succeeded":
        raise RuntimeError(job)
    (worker,) = psutil.Process(server.process.pid).children()
    return JobFigures(round(seconds, 3), peak_mb(worker.pid))


@contextmanager
def fresh_server(examples: list[Example], method: str = "forest", **settings: Any) -> Iterator[LocalServer]:
    """A server that has run a tiny job, so that the next one's time does not include the worker's start."""
    with TemporaryDirectory() as store, local_server(Path(store), **settings) as server:
        upload(server.client, "first", [examples[0], examples[-1]])
        run_job(server, "first", method=method)
        yield server


def peak_mb(pid: int) -> int:
    (kibibytes,) = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return round(int(kibibytes) * 1024 / 1e6)
