"""The service as a client meets it: small and large datasets, 500 classes, and classifying during a job."""

import io
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import cv2
import httpx
import numpy as np
from PIL import Image

from benchmarks.common import Classes, arguments, in_memory, milliseconds_each, percent_right, read_classes, save, split
from benchmarks.served import fresh_server, peak_mb, run_job, upload
from patchwood.model.examples import Example

_MANY_CLASSES = 500


def classify(client: httpx.Client, *files: bytes) -> list[str]:
    response = client.post("/v1/models/data/classify", files=[("file", data) for data in files])
    return [result["label"] for result in response.raise_for_status().json()["results"]]


def train_and_serve(training: list[Example], test: list[Example]) -> dict[str, Any]:
    files = [example.read() for example in test]
    with fresh_server(training) as server:
        client = server.client
        upload_seconds = upload(client, "data", training)
        job = run_job(server, "data", method="forest")
        version = client.get("/v1/models/data/versions/1").json()
        first_ms = milliseconds_each(partial(classify, client), files[:1])
        one_ms = milliseconds_each(partial(classify, client), files)
        start = time.perf_counter()
        labels = classify(client, *files)
        batch_ms = 1000 * (time.perf_counter() - start) / len(files)
        photo = as_photo(files[0])
        photo_ms = milliseconds_each(partial(classify, client), [photo] * 10)
        server_peak_mb = peak_mb(server.process.pid)
        return {
            "upload_seconds": round(upload_seconds, 2),
            "job_seconds": job.seconds,
            "worker_peak_mb": job.worker_peak_mb,
            "depth": version["params"]["depth"],
            "file_mb": round(version["size"] / 1e6),
            "server_peak_mb": server_peak_mb,
            "accuracy": round(percent_right(labels, test), 1),
            "first_request_ms": round(first_ms),
            "request_ms": round(one_ms, 1),
            "batch_ms_each": round(batch_ms, 1),
            "12_megapixel_ms": round(photo_ms),
            "during_job_ms": during_job(client, files),
        }


def during_job(client: httpx.Client, files: list[bytes]) -> dict[str, float]:
    job = client.post("/v1/jobs", json={"dataset": "data", "method": "forest", "activate": False}).headers["Location"]
    times: list[float] = []
    while client.get(job).json()["ended_at"] is None:
        times.append(milliseconds_each(partial(classify, client), [files[len(times) % len(files)]]))
    return {"median": round(float(np.median(times)), 1), "99th": round(float(np.percentile(times, 99)), 1)}


def as_photo(data: bytes) -> bytes:
    """A 12-megapixel colour JPEG, with a sensor's noise so that it is as large as a camera's."""
    pixels = np.asarray(Image.open(io.BytesIO(data)).convert("RGB").resize((4000, 3000)))
    noisy = (pixels + np.random.default_rng(0).normal(0, 3, pixels.shape)).clip(0, 255).astype(np.uint8)
    return cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def crops(source: Example, label: str, count: int, seed: int) -> list[Example]:
    """Different views of one picture, to make more classes and pictures than the data has."""
    random, image = np.random.default_rng(seed), Image.open(io.BytesIO(source.read()))

    def crop() -> Example:
        left, top, right, bottom = random.integers(0, 30, 4).tolist()
        view = np.asarray(image.convert("L").crop((left, top, image.width - right, image.height - bottom)))
        return in_memory(label, cv2.imencode(".jpg", view)[1].tobytes())

    return [crop() for _ in range(count)]


def cases(classes: Classes) -> Iterator[tuple[str, list[Example], list[Example]]]:
    yield "2 classes, 30 pictures", *split(dict(list(classes.items())[:2]), 15, 50, seed=0)
    training, test = split(classes, 100, 20, seed=0)
    yield f"{len(classes)} classes, {len(training)} pictures", training, test
    more = [view for seed, example in enumerate(training) for view in crops(example, example.label, 4, seed)]
    yield f"{len(classes)} classes, {len(more)} crops", more, test
    views = [crops(example, f"picture {i}", 4, i) for i, example in enumerate(training[::3][:_MANY_CLASSES])]
    yield f"{len(views)} classes, 3 crops each", [v for own in views for v in own[1:]], [own[0] for own in views[::5]]


def main() -> None:
    classes = read_classes(arguments(__doc__, "the Fifteen Scenes folder").parse_args().data)
    save("service", {name: train_and_serve(training, test) for name, training, test in cases(classes)})


if __name__ == "__main__":
    main()
