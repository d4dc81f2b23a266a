import io
import tarfile
import time
import zipfile
from functools import cache

from PIL import Image

from patchwood.demo import drawing
from patchwood.model.examples import Example
from patchwood.store.blobs import digest_of

draw = cache(drawing.draw)

# Parameters that make a job on the demo's pictures quick, or keep it running for many seconds.
QUICK = {"size": 64, "trees": 2}
SLOW = {"size": 1024, "trees": 100, "depth": 6, "sample": 500_000, "subset": 1}
QUICK_JOB, SLOW_JOB = ({"method": "forest", "params": params} for params in (QUICK, SLOW))


def example(label, data, **fields):
    return Example(digest_of(data), label, lambda: data, **fields)


def drawn_examples(seeds, **fields):
    return [example(kind, draw(kind, seed), **fields) for kind in drawing.KINDS for seed in seeds]


def encode(pixels, kind="PNG", **options):
    buffer = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(buffer, kind, **options)
    return buffer.getvalue()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def tarred(files, mode="w"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def stored(blobs):
    return {digest for digest, _ in blobs.list()}


def run_job(client, **request):
    job = client.post("/v1/jobs?wait=120", json=request).json()
    assert job["status"] == "succeeded", job
    return job


def classify(client, model, data, **query):
    return client.post(f"/v1/models/{model}/classify", content=data, params=query).raise_for_status().json()


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def wait_until_working(client, job):
    eventually(lambda: client.get(f"/v1/jobs/{job['id']}").json()["progress"] > 0)


def assert_problem(response, status, *words):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    for word in words:
        assert word in response.json()["detail"]
